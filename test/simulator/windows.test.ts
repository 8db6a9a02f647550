import { expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { ORIGIN } from '../../src/simulator/engine/agenda.js';
import { firstDrainOf, startingOn } from '../../src/simulator/engine/windows.js';
import { nodes, run } from './scenarios.js';

const HOUR = 3600;
/** From hour 2 to hour 5 of the run. */
const window = { name: 'w', start: '2000-01-01T02:00:00Z', duration: '3h', drain: '1h' };
const job = (name: string, rest: object) => ({ name, resources: { cpu: 1 }, ...rest });

it('keeps nodes busy until a window, counts who outstays, and runs on for the pods that wait for its end', () => {
  const jobs = [
    job('fits', { duration: '1h', timeLimit: '90m' }),
    job('outstays', { duration: '3h' }),
    job('waits', { duration: '1h', timeLimit: '3h' }),
  ];
  const { group, counts, promises } = run({ nodes: nodes(1, 4), jobs }, { windows: [window] });
  expect(['fits', 'outstays', 'waits'].map((name) => group(name)!.wait!.max)).toEqual([0, 0, 5 * HOUR]);
  expect(counts.outstayedWindows).toBe(1);
  expect(promises).toMatchObject({ made: 1, kept: 1 });
});

it('ends although a window repeats for ever, and says why a pod never started', () => {
  const jobs = [job('long', { duration: '1h', timeLimit: '2d' })];
  const result = run({ nodes: nodes(1, 4), jobs }, { windows: [{ ...window, every: '1d' }] });
  expect(result.total.neverStarted).toBe(1);
  expect(JSON.stringify(result)).toContain('would not end between two of its occurrences');
});

it('begins, unless it is given a date, as the first window begins to drain', () => {
  const windows = [{ ...window, start: '2030-01-05T03:00:00Z' }];
  const { settings } = parseConfig(
    JSON.stringify({ apiVersion: 'bobbin.io/v1', queues: [{ name: 'a' }], windows }),
    'f',
  );
  expect(startingOn(settings, firstDrainOf([settings])).windows).toMatchObject([{ start: ORIGIN + HOUR * 1000 }]);
});
