import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';

const [HOUR, DAY] = [3_600_000, 86_400_000];
const START = Date.UTC(2030, 0, 5, 3);
const HEAD = 'apiVersion: bobbin.io/v1\nqueues: [{ name: a }, { name: p, queues: [{ name: x }] }]\nwindows:\n';

const load = (...windows: string[]) =>
  parseConfig(HEAD + windows.map((keys) => `  - { ${keys} }\n`).join(''), 'f.yaml');
const at = (name: string, day: number, rest = '') =>
  `name: ${name}, start: 2030-01-0${day}T03:00:00Z, duration: 1d, ${rest}`;
const starting = (start: string) => load(`name: w, duration: 2h, start: ${start}`).settings.windows![0].start;

describe('windows in the config', () => {
  it('reads every key, and gives the queue its full path', () => {
    const keys =
      'nodeSelector: { gpu: true, rack: 7 }, start: 2030-01-05T03:00:00Z, duration: 2h, every: 365d, drain: 30d';
    const window = { name: 'w', start: START, duration: 2 * HOUR, every: 365 * DAY, drain: 30 * DAY };
    expect(load(`name: w, ${keys}, queue: x`)).toMatchObject({
      warnings: [],
      settings: { windows: [{ ...window, nodeSelector: { gpu: 'true', rack: '7' }, queue: 'root.p.x' }] },
    });
    expect(load().settings.windows).toBeUndefined();
  });

  it('drains for a day, or for half the time between two occurrences', () => {
    expect(load(at('w', 5)).settings.windows).toMatchObject([{ drain: DAY, nodeSelector: {} }]);
    expect(load(at('w', 5, 'every: 36h')).settings.windows).toMatchObject([{ drain: 6 * HOUR }]);
  });

  it.each(['2030-01-05T03:00:00Z', '2030-01-05 03:00z', '2030-01-05T04:00:00.000+01:00', '2030-01-04 21:30:00 -0530'])(
    'reads %s, bare or quoted',
    (typed) => expect([starting(typed), starting(`"${typed}"`)]).toEqual([START, START]),
  );

  it.each([
    ['2030-01-05T03:00:00', /f.yaml:4:\d+: .*has no time zone; write 2030-01-05T03:00:00Z for UTC/],
    ['2030-01-05 03:00', /has no time zone; write 2030-01-05T03:00:00Z/],
    ['2030-01-05', /has no time of day and no time zone; write 2030-01-05T00:00:00Z/],
    ['2030-02-30T03:00:00Z', /is not on the calendar/],
    ['2030-13-01T25:00:00Z', /is not on the calendar/],
    ['1893812400', /expected a date with a time zone/],
  ])('refuses %s, bare or quoted', (typed, cause) => {
    for (const each of [typed, `'${typed}'`]) expect(() => starting(each)).toThrow(cause);
  });

  it.each([
    [[at('w', 5, 'queue: aa')], /unknown queue "aa"/],
    [[at('w', 5, 'every: 1d')], /every \(1d\) is not over duration \(1d\)/],
    [[at('w', 5, 'drain: 366d')], /must be from 0s to 365d/],
    [[at('w', 5), at('w', 7)], /two windows are named "w"/],
    [
      [at('v', 5, 'queue: a'), at('w', 5, 'queue: x, nodeSelector: { k: v }')],
      /"v" and "w" overlap, so neither root.a/,
    ],
    // They first meet after twelve days.
    [[at('v', 1, 'queue: a, every: 4d'), at('w', 3, 'queue: x, every: 5d')], /overlap/],
    [[at('v', 1, 'queue: a, every: 4d'), at('w', 9, 'queue: x')], /overlap/],
  ])('refuses %j', (windows, cause) => expect(() => load(...windows)).toThrow(cause));

  it.each([
    [[at('v', 5), at('w', 5, 'queue: a')], /the nodes are closed to root.a too/],
    [
      [at('v', 5, 'queue: a, nodeSelector: { j: v }'), at('w', 5, 'queue: x, nodeSelector: { k: v }')],
      /any node that both/,
    ],
    [[at('w', 5, 'every: 2d, drain: 1d')], /no service would start/],
  ])('warns of %j', (windows, cause) => expect(load(...windows).warnings).toEqual([expect.stringMatching(cause)]));

  it.each([
    [[at('v', 5), at('w', 5)]],
    [[at('v', 5, 'queue: p'), at('w', 5, 'queue: x')]],
    [[at('v', 1, 'queue: a, every: 2d'), at('w', 2, 'queue: x, every: 4d')]],
    [[at('v', 5, 'queue: a, nodeSelector: { k: u }'), at('w', 5, 'queue: x, nodeSelector: { k: v }')]],
  ])('takes %j as it is', (windows) => expect(load(...windows).warnings).toEqual([]));
});
