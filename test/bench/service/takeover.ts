import { setTimeout as sleep } from 'node:timers/promises';
import { WRITE_DEADLINE } from '../../../src/kube/api/cluster.js';
import { until } from '../../e2e/harness/index.js';
import type { Figure } from '../figures.js';
import type { Run } from '../run.js';
import { Workload } from '../workload.js';
import { Service } from './service.js';

const LOAD = { running: 26, waiting: 4 };

/** From the moment a warm standby's kube-scheduler holds the Lease until Bobbin's metrics say that it leads. */
export async function takeover(run: Run): Promise<Figure[]> {
  const workload = new Workload(run.options.size);
  const measure = async (hasOwnPod: boolean): Promise<number> => {
    const service = await Service.start(run, workload, LOAD, ['--lease=bobbin/bobbin']);
    service.api.hasOwnPod = hasOwnPod;
    await sleep(WRITE_DEADLINE);
    const began = performance.now();
    const leads = async () => {
      await service.api.renewLease();
      return (await service.metrics()).sum('bobbin_leader') === 1;
    };
    await until('Bobbin to lead', leads, { timeout: 120_000, interval: 100 });
    const seconds = (performance.now() - began) / 1000;
    await service.stop();
    return seconds;
  };
  const [marked, listed]: number[][] = [[], []];
  for (let round = 0; round < run.options.rounds; round++) {
    marked.push(await measure(true));
    listed.push(await measure(false));
  }
  return [
    { measure: 'seconds to lead', values: marked },
    { measure: 'seconds to lead, with no pod to mark', values: listed },
  ];
}
