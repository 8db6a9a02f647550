import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cpus } from '../builders.js';
import { Rig } from '../rig.js';

const MAXES = { a: 4, b: 5, c: 7 };
const QUEUES = Object.keys(MAXES);
const APPS = [{}, { gangSize: 2 }, { gangSize: 3 }, { role: 'worker' }, { namesApp: true }] as const;
const step = fc.record({
  verb: fc.constantFrom('add', 'add', 'add', 'move', 'move', 'prioritize', 'finish', 'remove', 'stall', 'restart'),
  pick: fc.nat(1000),
  amount: fc.integer({ min: 0, max: 2 }),
  pause: fc.constantFrom(0, 0, 1000, 20_000),
});

it('no order of moves splits an application, passes a max or unbalances the books', () => {
  const run = (steps) => {
    const queues = Object.entries(MAXES).map(([name, max]) => ({ name, capacity: cpus(2), max: cpus(max) }));
    const rig = new Rig({ queues, reclaim: { enabled: true } }, [4, 4]);
    for (const [index, { verb, pick, amount, pause }] of steps.entries()) {
      const name = [...rig.pods.keys()][pick % rig.pods.size];
      const app = pick % APPS.length;
      const own = {
        ...APPS[app],
        app: `app${app}`,
        queue: QUEUES[app % 3],
        controller: 'Job',
        controllerUid: `${app}`,
      };
      if (verb === 'add') for (let n = 0; n <= amount; n++) rig.add(`p${index}-${n}`, 1 + (app % 2), own);
      else if (verb === 'stall') rig.intercept = ({ kind }) => kind === ['none', 'release', 'bind'][amount];
      else if (verb === 'restart') rig.restart();
      else if (verb === 'remove' && name) rig.remove(name);
      else if (verb === 'finish') rig.patch(rig.bound()[0], { finished: 'succeeded' });
      else if (name) {
        const overrideRequests = verb === 'move' ? { move: QUEUES[amount] } : { prioritize: `${amount}` };
        rig.patch(name, { overrideRequests }).core.answerRequests(name);
        // The leader may live to write on one pod only.
        const restamp = rig.core.restampOf(name);
        rig.patch(name, {
          overrideRequests: undefined,
          ...(restamp?.override && { override: restamp.override, stamp: restamp.stamp }),
        });
      }
      rig.run(pause);
      for (const [queue, max] of Object.entries(MAXES))
        expect(rig.queue(queue).allocated.cpu ?? 0).toBeLessThanOrEqual(max * 1000);
      const views = [...rig.pods.keys()].flatMap((uid) => rig.core.brief(uid) ?? []);
      for (const { app, queue, priority } of views)
        expect(views.find((each) => each.app === app)).toMatchObject({ queue, priority });
      for (const uid of amount === 0 ? [] : rig.core.unrecorded()) {
        const restamp = rig.core.restampOf(uid);
        if (restamp) rig.patch(uid, { override: restamp.override, stamp: restamp.stamp });
      }
    }
  };
  fc.assert(fc.property(fc.array(step, { minLength: 10, maxLength: 40 }), run), { seed: 1, numRuns: 60 });
});
