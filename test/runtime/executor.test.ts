import { expect, it, vi } from 'vitest';
import { ApiError } from '../../src/kube/api/api-error.js';
import { Executor } from '../../src/runtime/executor.js';
import { createLog } from '../../src/telemetry/log.js';
import { Metrics } from '../../src/telemetry/metrics.js';

const pod = { namespace: 'ns', name: 'p', uid: 'u' };
const victim = { pod, queue: 'root.a', reason: 'guarantee', preemptor: { namespace: 'ns', name: 'c', uid: 'c' } };
const refused = (status) => ({ outcome: 'refused', error: new ApiError(status, `${status}`) });

/** Gives, in order, the writes made, the Events recorded and what the core was told. */
async function run(command, outcomes = {}, held = true) {
  const calls: string[] = [];
  const noting = (answer) => new Proxy({}, { get: (_, name: string) => (_pod, argument) => answer(name, argument) });
  const writes = noting(async (name) => (calls.push(name), outcomes[name] ?? { outcome: 'done' }));
  const core = noting((name, outcome) => calls.push(`${name} ${outcome}`));
  const recorder = { record: ({ reason }) => calls.push(reason) };
  const parts = { core, writes, recorder, records: noting(() => {}), held: () => held, changed: vi.fn() };
  await new Executor({ ...parts, metrics: new Metrics(), log: createLog('silent') }).run(command);
  return calls.join(', ');
}

it.each([
  [{ kind: 'release', pod, gated: true }, {}, 'ungate, released done'],
  [{ kind: 'release', pod, gated: false }, { wake: { outcome: 'gone' } }, 'wake, released gone'],
  [{ kind: 'release', pod, gated: true, hint: 'n1' }, { nominate: refused(403) }, 'nominate, ungate, released done'],
  [{ kind: 'check-eviction', ...victim }, { checkEviction: refused(429) }, 'checkEviction, evictionChecked refused'],
  [{ kind: 'warn', deadline: 0, ...victim }, {}, 'EvictionWarning, warn'],
  [{ kind: 'spare', pod }, {}, 'Spared, spare'],
  [{ kind: 'evict', ...victim, grounds: { node: 'n1', age: 0 } }, {}, 'evict, Evicted, evictionSettled done'],
  [{ kind: 'evict', ...victim }, { evict: refused(429) }, 'evict, evictionSettled refused'],
  [{ kind: 'promote', pod }, {}, 'promote, Promoted, promotionSettled done'],
  [{ kind: 'promote', pod }, { promote: refused(404) }, 'promote, promotionSettled unsupported'],
  [{ kind: 'promote', pod }, { promote: refused(422) }, 'promote, promotionSettled refused'],
])('carries out command %#', async (command, outcomes, calls) => {
  expect(await run(command, outcomes)).toBe(calls);
});

it('tells the core nothing once the term has ended', async () => {
  expect(await run({ kind: 'release', pod, gated: true }, {}, false)).toBe('ungate');
});
