import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** A heap is large from this many bytes, which is about 100,000 pods. */
const LARGE = 200e6;
const LOOK_EVERY = 500;

/**
 * Left alone, V8 lets the heap grow to four times what is live, and a busy watch fills that with garbage. A small heap
 * may grow by half. A large one is collected far more often, which costs time and saves a fifth of the memory.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=50');
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE) return;
    clearInterval(timer);
    setFlagsFromString('--heap-growing-percent=5');
    // Pods that come and go leave holes in the heap, which this has V8 close. Given to `node`, it would also cut the young
    // generation to 1 MB, and slow every call.
    setFlagsFromString('--optimize-for-size');
  }, LOOK_EVERY).unref();
}
