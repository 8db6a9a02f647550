import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      {
        // Needs nothing but Node.
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{e2e,live}/**'],
          testTimeout: 60_000,
          // vitest would leave one core idle, which is half of a small machine.
          maxWorkers: '100%',
        },
      },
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
