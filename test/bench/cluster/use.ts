import { type Cluster, holdsRoom } from '../../e2e/harness/index.js';
import { coresOf } from './burst.js';
import { MAX, queueOf } from './tenants.js';

export const NODE_CPU = 8;

/** What the pods hold at each revision, by the API server's account alone. */
export class Use {
  bound = 0;
  breach?: string;
  stop = (): void => undefined;
  readonly #holders = new Map<string, any>();

  static async watch({ api }: Cluster): Promise<Use> {
    const use = new Use();
    use.stop = await api.watch('/api/v1/namespaces/default/pods', (type, pod) => use.#see(type, pod));
    return use;
  }

  #see(type: string, pod: any): void {
    const { uid } = pod.metadata;
    if (type === 'DELETED' || !holdsRoom(pod)) return void this.#holders.delete(uid);
    if (this.#holders.has(uid)) return;
    this.#holders.set(uid, pod);
    this.bound += 1;
    const cores = (of: (pod: any) => string) =>
      coresOf([...this.#holders.values()].filter((each) => of(each) === of(pod)));
    if (cores(queueOf) > MAX[queueOf(pod)]) this.breach ??= `${pod.metadata.name} took ${queueOf(pod)} past its max`;
    if (cores(({ spec }) => spec.nodeName) > NODE_CPU) this.breach ??= `${pod.metadata.name} overfilled its node`;
  }
}
