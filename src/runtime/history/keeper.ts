import type { Scheduler } from '../../core/scheduler.js';
import type { SavedHistory } from '../../core/values/history.js';
import type { ObjectName } from '../../kube/api/cluster.js';
import { ConfigMapKeeper } from '../config-map-keeper.js';
import type { Surroundings } from '../surroundings.js';
import { decodeHistory, encodeHistory } from './format.js';

/** Keeps the core's history in a ConfigMap. */
export class HistoryKeeper extends ConfigMapKeeper<SavedHistory> {
  constructor(name: ObjectName, core: Scheduler, surroundings: Surroundings, changed: () => void) {
    const { historyReads: reads, historySaves: saves } = surroundings.metrics;
    const restore = (saved: SavedHistory): void => {
      core.restoreHistory(saved);
      changed();
    };
    const setUnread = (isUnread: boolean): void => {
      core.setHistoryUnread(isUnread);
      changed();
    };
    const format = { encode: encodeHistory, decode: decodeHistory };
    super(
      name,
      { subject: 'history', reads, saves, ...format, current: () => core.history(), restore, setUnread },
      surroundings,
    );
  }
}
