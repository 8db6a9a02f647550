import { expect, it } from 'vitest';
import { CHOICES, FAULTS, layOut } from '../kube/api/kubeconfig-cases.js';
import { bobbinMain, run } from './harness/index.js';

it.each(CHOICES)('kubectl too takes %s', async (_, layout, call) => {
  const { env, flags, calls } = await layOut(layout);
  // Fails without a call where kubectl would fall back to its default server.
  await run('kubectl', [...flags, 'config', 'view', '--minify'], { env });
  await run('kubectl', [...flags, 'get', '--raw', '/api/v1/pods'], { env });
  expect(calls).toEqual([call]);
});

it.each(FAULTS)('kubectl too refuses %s', async (_, layout) => {
  const { env, flags } = await layOut(layout);
  await expect(run('kubectl', [...flags, 'config', 'view', '--minify'], { env })).rejects.toMatchObject({ code: 1 });
});

it.each([
  [undefined, 'one'],
  ['b', 'two'],
])('release-all with the context %s names its server first, and calls no other', async (context, server) => {
  const { env, flags, calls, urls } = await layOut({ ...CHOICES[0][1], context });
  const output = await run(process.execPath, [bobbinMain(), 'release-all', ...flags], { env });
  expect(output).toBe(`server: ${urls[server]}\nreleased 0 pods\n`);
  expect(new Set(calls)).toEqual(new Set([`${server} ${server}`]));
});
