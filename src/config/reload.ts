import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from './limits.js';
import { digestOf, type LoadedConfig } from './load.js';
import { parseAside } from './parse-aside.js';
import { readText } from './text-file.js';

export interface WatchOptions {
  /** The config in force. With it, a change made since it was loaded is not missed. */
  readonly current?: LoadedConfig;
  /** Resolves when it is time to look again. */
  readonly pause?: () => Promise<void>;
}

const LOOK_EVERY = 100;
/** Looks for which the file must stay the same before it is read, since half a file can be a valid config. */
const SETTLED = 2;
/** Looks for which a fault must last before it is reported, since a writer may still be at work. */
const LASTING = 7;

/**
 * Calls `onLoad` when the file's text changes to a valid config, and `onError` once for each change that leaves it
 * bad or missing. Returns the function that stops it.
 *
 * It polls the path. A watch on the file would follow the old inode after a rename, and a watch on its folder misses
 * a swap further along a chain of symlinks and gets no events on some volumes.
 */
export function watchConfig(
  file: string,
  onLoad: (config: LoadedConfig) => void,
  onError: (error: Error) => void,
  { current, pause = () => sleep(LOOK_EVERY, undefined, { ref: false }) }: WatchOptions = {},
): () => void {
  let stopped = false;
  let inForce = current?.digest;
  try {
    inForce ??= digestOf(readText(file, LIMITS.bytes));
  } catch {
    // The first look meets the same fault, and reports it.
  }

  async function watch(): Promise<void> {
    let seen: string | undefined;
    let looks = 0;
    let fault: Error | undefined;
    while (!stopped) {
      const version = await versionOf(file);
      looks = version === seen ? looks + 1 : 0;
      seen = version;
      if (looks === SETTLED) fault = await load(version);
      if (looks === LASTING && fault && !stopped) {
        // Going back to the old text is then a reload too, which clears the alarm.
        inForce = undefined;
        onError(fault);
      }
      await pause();
    }
  }

  async function load(version: string): Promise<Error | undefined> {
    try {
      const text = readText(file, LIMITS.bytes);
      if (digestOf(text) === inForce || (await versionOf(file)) !== version || stopped) return undefined;
      const config = await parseAside(text, file);
      if (stopped) return undefined;
      onLoad(config);
      inForce = config.digest;
      return undefined;
    } catch (error) {
      return error as Error;
    }
  }

  void watch();
  return () => {
    stopped = true;
  };
}

async function versionOf(file: string): Promise<string> {
  try {
    const { dev, ino, size, mtimeNs, ctimeNs } = await stat(file, { bigint: true });
    return [dev, ino, size, mtimeNs, ctimeNs].join();
  } catch (error) {
    return String(error);
  }
}
