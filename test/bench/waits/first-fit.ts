// First fit, the baseline for waits. It shares no code with Bobbin or its simulator.

export type Amounts = Readonly<Record<string, number>>;

/** Pods that start together. Times are milliseconds. */
export interface FirstFitJob {
  readonly arrival: number;
  readonly duration: number;
  readonly pods: readonly Amounts[];
}

interface Running {
  readonly endsAt: number;
  readonly pods: readonly { size: Amounts; room: Record<string, number> }[];
}

/**
 * Each job's wait; `jobs` are in the order of arrival. Whatever fits starts, the oldest first, and nothing is reserved.
 * A pod takes the node with the least left of `packed`, so that the baseline fragments no more than Bobbin does.
 */
export function firstFitWaits(jobs: readonly FirstFitJob[], nodes: readonly Amounts[], packed: string): number[] {
  const rooms = nodes.map((node) => ({ ...node }));
  const waits = new Array<number>(jobs.length);
  let [running, waiting]: [Running[], number[]] = [[], []];
  for (let next = 0; next < jobs.length || waiting.length > 0;) {
    const now = running.reduce((first, { endsAt }) => Math.min(first, endsAt), jobs[next]?.arrival ?? Infinity);
    if (now === Infinity) throw new Error('a job is larger than the cluster');
    for (const { endsAt, pods } of running) if (endsAt <= now) pods.forEach(giveBack);
    running = running.filter(({ endsAt }) => endsAt > now);
    while (jobs[next]?.arrival === now) waiting.push(next++);
    waiting = waiting.filter((index) => {
      const pods = place(jobs[index], rooms, packed);
      if (!pods) return true;
      running.push({ endsAt: now + jobs[index].duration, pods });
      waits[index] = now - jobs[index].arrival;
      return false;
    });
  }
  return waits;
}

function place({ pods }: FirstFitJob, rooms: Record<string, number>[], packed: string): Running['pods'] | undefined {
  const placed: Running['pods'][number][] = [];
  for (const size of pods) {
    let best: Record<string, number> | undefined;
    for (const room of rooms) if ((!best || room[packed] < best[packed]) && holds(room, size)) best = room;
    if (!best) return void placed.forEach(giveBack);
    for (const name in size) best[name] -= size[name];
    placed.push({ size, room: best });
  }
  return placed;
}

function holds(room: Amounts, size: Amounts): boolean {
  for (const name in size) if (!(size[name] <= room[name])) return false;
  return true;
}

function giveBack({ size, room }: Running['pods'][number]): void {
  for (const name in size) room[name] += size[name];
}
