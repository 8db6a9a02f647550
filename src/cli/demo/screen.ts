import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { ApiStore } from '../../demo/cluster/api-store.js';
import { holdsRoom } from '../../demo/cluster/objects.js';
import { SAMPLE_JOBS, type SampleJob } from '../../demo/sample.js';
import type { Workload } from '../../demo/workload.js';
import { toQueueStatus } from '../../http/status/documents.js';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import { queueTable } from '../status/queue-table.js';
import { paintFor, tableText } from '../status/terminal.js';

/** Shows the demo. A terminal is redrawn in place; a pipe gets one picture after another, less often. */
export class Screen {
  /** Milliseconds between two pictures. */
  readonly interval = process.stdout.isTTY ? 500 : 2000;
  readonly #paint = paintFor(process.stdout);
  readonly #core: SchedulerViews;
  readonly #store: ApiStore;
  readonly #workload: Workload;
  readonly #url: string;

  constructor(core: SchedulerViews, store: ApiStore, workload: Workload, url: string) {
    this.#core = core;
    this.#store = store;
    this.#workload = workload;
    this.#url = url;
  }

  introduce(): void {
    console.log(`Bobbin is scheduling a model cluster of ${this.#store.nodes.size} nodes. Ctrl-C ends the demo.`);
    console.log(this.#links());
  }

  draw(elapsed: number): void {
    const title = this.#paint('bold', `After ${Math.floor(elapsed / 1000)} s`);
    const queues = queueTable(this.#core.queues().map(toQueueStatus), this.#paint, ['cpu']);
    const header = ['JOB', 'QUEUE', 'SHOWS', 'RUNNING', 'EVICTED', 'WAITING'];
    const jobs = tableText([header, ...SAMPLE_JOBS.map((job) => this.#rowOf(job))]);
    if (!process.stdout.isTTY) return console.log(`\n${title}\n${queues}\n\n${jobs}`);
    const fitted = jobs.split('\n').map((line) => line.slice(0, process.stdout.columns || undefined));
    console.clear();
    console.log(`${title} (Ctrl-C ends the demo)\n${queues}\n\n${fitted.join('\n')}\n\n${this.#links()}`);
  }

  #links(): string {
    const url = this.#url;
    return `Dashboard  ${url}/\nMetrics    ${url}/metrics\nTry        bobbin queues --server ${url}`;
  }

  #rowOf(job: SampleJob): string[] {
    const pods = this.#store.pods.all().filter(({ metadata }) => metadata.labels?.job === job.name);
    const waiting = pods.filter(({ spec }) => !spec.nodeName);
    const refusal = this.#core.pod(waiting[0]?.metadata.uid ?? '')?.refusal;
    return [
      job.name,
      job.queue,
      job.shows,
      String(pods.filter(holdsRoom).length),
      String(this.#workload.evictionsOf(job)),
      refusal ? `${waiting.length}: ${describeRefusal(refusal)}` : String(waiting.length),
    ];
  }
}
