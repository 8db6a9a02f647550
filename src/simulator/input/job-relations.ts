import { shown } from '../../config/problem.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { relationsOf, type Term } from '../../core/values/relations.js';
import type { Job, JobTerm } from './scenario-schema.js';

const KINDS = ['affinity', 'antiAffinity', 'spread'] as const;

/** Turns the terms of a scenario's jobs into their pods' relations, and the labels that those select. */
export class JobRelations {
  readonly #jobs: ReadonlyMap<string, Job>;
  readonly #counted = new Set<string>();

  /** Throws for a term that names a job which it cannot count. */
  constructor(jobs: readonly Job[], faultAt: (path: (string | number)[], cause: string) => Error) {
    this.#jobs = new Map(jobs.map((job) => [job.name, job]));
    jobs.forEach((job, index) => {
      for (const kind of KINDS) {
        job[kind].forEach(({ job: name }, at) => {
          if (name === undefined) return;
          const [other, path] = [this.#jobs.get(name), ['jobs', index, kind, at, 'job']];
          if (!other) throw faultAt(path, `no job is named ${shown(name)}`);
          if (kind === 'spread' && namespaceOf(other) !== namespaceOf(job)) {
            throw faultAt(path, `spread counts pods of its own namespace, and ${shown(name)} is in another`);
          }
          this.#counted.add(name);
        });
      }
    });
  }

  /** For the pods of one submission. They have only the labels that some term selects. */
  of(job: Job, app: string): Pick<PodSpec, 'relations' | 'labels'> {
    const toTerm = ({ topologyKey, job: name }: JobTerm): Term => {
      const labels = [{ key: name === undefined ? 'app' : 'job', operator: 'In' as const, values: [name ?? app] }];
      return { peers: { labels, namespaces: [namespaceOf(this.#jobs.get(name ?? job.name))] }, topologyKey };
    };
    const relations = relationsOf({
      ports: job.hostPorts.map((port) => ({ protocol: 'TCP', ip: '', port })),
      affinity: job.affinity.map(toTerm),
      antiAffinity: job.antiAffinity.map(toTerm),
      spread: job.spread.map(({ maxSkew, minDomains, ...term }) => ({
        ...toTerm(term),
        maxSkew,
        minDomains,
        honorsSelectors: true,
        honorsTaints: false,
      })),
    });
    const byApp = KINDS.some((kind) => job[kind].some((term) => term.job === undefined));
    const byJob = this.#counted.has(job.name);
    return {
      relations,
      labels: byApp || byJob ? { ...(byJob && { job: job.name }), ...(byApp && { app }) } : undefined,
    };
  }
}

function namespaceOf(job: Job | undefined): string {
  return job?.namespace ?? 'default';
}
