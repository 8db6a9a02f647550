import { expect, it } from 'vitest';
import { reportBudgets } from '../../../src/runtime/events/budget-events.js';
import { Rig } from '../../core/rig.js';
import { VirtualClock } from '../../faults/virtual-clock.js';

const HOUR = 3_600_000;

it('tells once of a budget at 80% and at 100%, in each period, and not while its use is unknown', async () => {
  const budget = { hours: { memory: 2 ** 40, cpu: 10_000 }, period: 'week', whenSpent: 'hold' } as const;
  const [rig, clock, told] = [
    new Rig({ queues: [{ name: 'q', budget }] }, [8]).add('a', 1),
    new VirtualClock(),
    [] as any[],
  ];
  const history = { namespace: 'bobbin', name: 'history' };
  void reportBudgets(rig.core, { record: (notice) => told.push(notice) }, history, {
    clock,
    log: { warn() {} } as any,
  });
  const after = async (hours: number) => {
    rig.run(hours * HOUR);
    await clock.advance(20_000);
    return told.splice(0);
  };
  expect(await after(7.9)).toEqual([]);
  expect(await after(0.1)).toMatchObject([{ reason: 'BudgetLow', owner: { kind: 'ConfigMap', ...history } }]);
  expect(await after(1)).toEqual([]);
  expect((await after(1)).map(({ note }) => note)).toEqual([
    'Queue root.q has used 10 of its budget of cpu 10 hours a week, and starts nothing until it renews at 1970-01-05T00:00:00Z',
  ]);
  rig.core.setHistoryUnread(true);
  expect(await after(86 + 9)).toEqual([]);
  rig.core.setHistoryUnread(false);
  expect(await after(0)).toMatchObject([{ reason: 'BudgetLow' }]);
});
