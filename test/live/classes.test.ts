import { expect, it, onTestFinished } from 'vitest';
import { useNode } from './fixture.js';
import { api, eventually, shell } from './harness/access.js';
import { metric } from './harness/release.js';
import { relayUsage } from './harness/usage-relay.js';
import { containerOf, IDLE, once, scriptPod, start } from './harness/workloads.js';

useNode();

const weightOf = async (pod) => Number(await shell(pod, 'cat /sys/fs/cgroup/cpu.weight'));

it('runs an opportunistic pod on a full node, then promotes it in place, which raises its CPU weight', async () => {
  await relayUsage();
  const size = { cpu: '500m', memory: '64Mi' };
  const peer = await start(scriptPod('peer', IDLE, { queue: 'owner', ...size }));
  const filler = await start(scriptPod('filler', IDLE, { queue: 'borrower', cpu: '2500m' }));
  const unmanaged = await api.create(scriptPod('unmanaged', IDLE, { cpu: '1m' }));
  await once(unmanaged, 'to find the node full', ({ status }) => /Insufficient cpu/.test(status.conditions[0].message));
  await api.delete(unmanaged);

  const lodger = await start(scriptPod('lodger', IDLE, { queue: 'owner', class: 'opportunistic', ...size }));
  expect(lodger.status.qosClass).toBe('Burstable');
  expect(await weightOf(lodger)).toBe(1);
  expect(await shell(lodger, 'cat /sys/fs/cgroup/memory.max')).toBe(`${64 * 2 ** 20}`);
  expect(await shell(lodger, 'cat /proc/1/oom_score_adj')).toBe('999');

  await api.delete(filler);
  const promoted = await once(lodger, 'to be resized', (pod) => containerOf(pod).resources.requests.cpu === size.cpu);
  const { containerID, state } = containerOf(lodger);
  expect(containerOf(promoted)).toMatchObject({ containerID, state, restartCount: 0 });
  expect(await weightOf(lodger)).toBeGreaterThan(1);
  expect(await weightOf(lodger)).toBe(await weightOf(peer));
  expect(await shell(lodger, 'cat /proc/1/oom_score_adj')).toBe('999');
  const held = { queue: 'root.owner', resource: 'cpu', class: 'guaranteed' };
  await eventually('it to count as guaranteed', async () => (await metric('bobbin_queue_allocated', held)) === 1);
});

/** Takes ten seconds to stop, and then reports when it was told to, and the deadline that it had read by then. */
const CHECKPOINTING = `
  stop() {
    report="$(date -u +%FT%TZ) $(cat /warning/evict-at)"
    sleep 10
    echo "$report" >/dev/termination-log
    exit 0
  }
  trap stop TERM
  sleep 1d & wait`;

it("warns reclaim's victim, signals it no sooner than it said, and lets it finish before its room is used", async () => {
  const items = [{ path: 'evict-at', fieldRef: { fieldPath: "metadata.annotations['bobbin.io/evict-at']" } }];
  const options = {
    spec: { volumes: [{ name: 'warning', downwardAPI: { items } }] },
    container: { volumeMounts: [{ name: 'warning', mountPath: '/warning' }] },
  };
  let victim = await start(scriptPod('victim', CHECKPOINTING, { queue: 'borrower', cpu: 3, ...options }));
  const changes = '/api/v1/namespaces/default/pods?fieldSelector=metadata.name=victim';
  onTestFinished(await api.watch(changes, (_, pod) => (victim = pod)));

  const asked = Date.now();
  const owed = await start(scriptPod('owed', IDLE, { queue: 'owner', cpu: 1 }));

  const evictAt = victim.metadata.annotations['bobbin.io/evict-at'];
  const { exitCode, message, finishedAt } = containerOf(victim).state.terminated;
  expect(exitCode).toBe(0);
  const [signalled, read] = message.trim().split(' ');
  expect(read).toBe(evictAt);
  // The guest's clock is set to the whole second at boot, so it is up to a second behind this one.
  expect(Date.parse(evictAt) + 1000 - asked).toBeGreaterThanOrEqual(15_000);
  // `date` drops the fraction again.
  expect(Date.parse(signalled) + 2000).toBeGreaterThanOrEqual(Date.parse(evictAt));
  expect(Date.parse(owed.status.startTime)).toBeGreaterThanOrEqual(Date.parse(finishedAt));
});
