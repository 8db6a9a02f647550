import type { Extender } from '../../src/demo/cluster/kube-scheduler.js';
import type { Pod } from '../../src/demo/cluster/objects.js';
import { jsonPatched } from '../../src/demo/cluster/patch.js';
import { reasonOf } from '../../src/http/extender/results.js';
import { decideCreation } from '../../src/http/webhook/creation.js';
import type { Clock } from '../../src/kube/api/clock.js';
import { SIGNATURE } from '../../src/kube/objects/pod-status.js';
import { Runtime, type RuntimeOptions } from '../../src/runtime/runtime.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { FaultyCluster } from './faulty-cluster.js';
import { ProcessClock } from './virtual-clock.js';
import type { World } from './world.js';

export const LEASE = { namespace: 'bobbin', name: 'bobbin' };
const HTTP_TIMEOUT = 30_000;

/** Nothing reads it, so one serves every run. */
const metrics = new Metrics();

/** One life of the real runtime and core, from its start to its crash. */
export class BobbinProcess {
  readonly runtime: Runtime;
  readonly clock: ProcessClock;
  readonly #world: World;
  readonly #host: string;
  readonly #openCalls = new Set<(error: Error) => void>();

  constructor(world: World, host: string) {
    const { env, store, plan, settings } = world;
    this.#world = world;
    this.#host = host;
    this.clock = new ProcessClock(env.clock);
    const note = (fields: object, message: string) => env.trace?.(`${host} logs ${message} ${JSON.stringify(fields)}`);
    const error = ({ err, ...fields }: { err?: Error }, message: string) =>
      world.violated(`${host} logged an error: ${message} ${JSON.stringify(fields)} ${err?.stack ?? ''}`);
    const options: RuntimeOptions = {
      settings,
      cluster: new FaultyCluster(store, env, this.clock, host),
      clock: this.clock,
      random: env.dice.next,
      log: { debug: () => {}, info: note, warn: note, error },
      metrics,
      namespace: LEASE.namespace,
      lease: plan.replicas > 1 ? { ...LEASE, identity: host } : undefined,
    };
    this.runtime = new Runtime({ ...options, ...world.tamper?.(options) });
    const { core } = this.runtime;
    const takeEffects = core.takeEffects.bind(core);
    core.takeEffects = () => {
      const effects = takeEffects();
      for (const effect of effects) for (const listener of world.listeners) listener(effect, this.runtime);
      return effects;
    };
    this.runtime.start();
  }

  get responsive(): boolean {
    return !this.clock.dead && !this.clock.frozen;
  }

  /** No code runs for a crash. Writes that it has sent may still land. */
  crash(): void {
    this.clock.kill();
    for (const fail of this.#openCalls) fail(new Error('connection reset'));
  }

  /** The pod as the real webhook admits it. */
  admit(pod: Pod): Pod {
    const { runtime } = this;
    const { core } = runtime;
    const decision = decideCreation(pod as any, false, {
      scheduler: {
        settings: core.settings,
        manages: (spec) => core.manages(spec),
        admit: (spec, dryRun) => runtime.admit(spec, dryRun),
        admitResize: (spec, dryRun) => runtime.admitResize(spec, dryRun),
      },
      ready: () => runtime.ready,
      limitRanges: (namespace) => runtime.limitRanges(namespace),
      now: () => this.clock.now(),
    });
    if (!('refusal' in decision)) return jsonPatched(pod, decision.patch ?? []);
    this.#world.violated(`the webhook refused ${pod.metadata.name}: ${describeRefusal(decision.refusal)}`);
    return pod;
  }

  /** The verbs, as a kube-scheduler that runs on `caller` reaches them over loopback. */
  extenderFor(caller: Clock): Extender {
    const { verbs } = this.runtime;
    return {
      filter: (pod, offered) =>
        this.#serve(caller, `/filter ${pod.metadata.name} ${offered}`, async () => {
          const answer = verbs.filter(pod as any, offered);
          if (answer.kind === 'refused') return { nodes: [], reason: reasonOf(answer) };
          return { nodes: answer.kind === 'nodes' ? answer.nodes : offered };
        }),
      prioritize: (pod, offered) =>
        this.#serve(caller, `/prioritize ${pod.metadata.name}`, async () => verbs.prioritize(pod as any, offered)),
      bind: async ({ metadata }, node) => {
        const { uid = '', namespace = '', name } = metadata;
        const error = await this.#serve(caller, `/bind ${name} ${node}`, () =>
          verbs.bind({ uid, namespace, name }, node),
        );
        if (error !== undefined) throw new Error(SIGNATURE + error);
      },
    };
  }

  #serve<T>(caller: Clock, what: string, handle: () => Promise<T>): Promise<T> {
    const { env } = this.#world;
    return new Promise((resolve, reject) => {
      const end = (settle: () => void) => {
        if (!this.#openCalls.delete(fail)) return;
        cancelTimeout();
        caller.after(1, settle);
      };
      const url = `http://127.0.0.1:8888${what.split(' ')[0]}`;
      const fail = ({ message }: Error) => end(() => reject(new Error(`Post "${url}": ${message}`)));
      const cancelTimeout = caller.after(HTTP_TIMEOUT, () => fail(new Error('timeout')));
      this.#openCalls.add(fail);
      if (this.clock.dead) return fail(new Error('connection refused'));
      const delay = env.inject(['slow verb'], 0.3) ? env.dice.between(100, 4000) : 1;
      this.clock.after(delay, () =>
        handle().then(
          (answer) => {
            env.trace?.(`${this.#host} answers ${what}: ${JSON.stringify(answer) ?? 'ok'}`);
            end(() => resolve(answer));
          },
          (error: Error) => this.#world.violated(`${what} threw ${error.stack}`),
        ),
      );
    });
  }
}
