import { describe, expect, it } from 'vitest';
import { firstFitWaits } from './first-fit.js';

const job = (arrival: number, duration: number, ...cpus: number[]) => ({
  arrival,
  duration,
  pods: cpus.map((cpu) => ({ cpu })),
});

describe('the first-fit baseline', () => {
  it('lets small jobs pass a large one for as long as they come', () => {
    const jobs = [job(0, 10, 1), job(1, 10, 2), job(2, 10, 1), job(11, 10, 1)];
    expect(firstFitWaits(jobs, [{ cpu: 2 }], 'cpu')).toEqual([0, 20, 0, 0]);
  });

  it('packs pods, and starts a gang whole or not at all', () => {
    const jobs = [job(0, 10, 1), job(0, 20, 1), job(1, 5, 2, 2), job(2, 5, 2)];
    expect(firstFitWaits(jobs, [{ cpu: 2 }, { cpu: 2 }], 'cpu')).toEqual([0, 0, 19, 0]);
  });

  it('refuses a job that no node holds', () => {
    expect(() => firstFitWaits([job(0, 1, 3)], [{ cpu: 2 }], 'cpu')).toThrow('larger than the cluster');
  });
});
