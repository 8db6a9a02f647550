import { defineConfig } from 'vitest/config';

/** Needs nothing but Node. vitest would leave one core idle, which is half of a small machine. */
const UNIT = { testTimeout: 60_000, maxWorkers: '100%' };
/** These do I/O or patch globals. The rest share a process, so that the code is loaded and compiled once. */
const ISOLATED = 'test/{cli,http,runtime,kube/api}/**/*.test.ts';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...UNIT,
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{e2e,live}/**', ISOLATED],
          isolate: false,
          restoreMocks: true,
        },
      },
      { test: { ...UNIT, name: 'unit-isolated', include: [ISOLATED] } },
      {
        // Needs the programs that .ci/run installs, and fails without them.
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          // Each file has a control plane of its own, and spends about half of its time waiting.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
