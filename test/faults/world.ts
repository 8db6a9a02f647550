import type { Effect } from '../../src/core/values/effect.js';
import type { Settings } from '../../src/core/values/settings.js';
import type { ApiStore } from '../../src/demo/cluster/api-store.js';
import type { Runtime, RuntimeOptions } from '../../src/runtime/runtime.js';
import type { StoreWithClaims } from './claims.js';
import type { Plan } from './plan.js';
import type { PreBind } from './pre-bind.js';
import type { Environment } from './environment.js';

/** Changes the collaborators that each runtime is given. Tests plant faults with it. */
export type Tamper = (options: RuntimeOptions) => Partial<RuntimeOptions>;

/** What the parts of one run share. */
export interface World {
  readonly plan: Plan;
  readonly store: ApiStore;
  /** The store again, if the plan has claims. */
  readonly claims?: StoreWithClaims;
  readonly env: Environment;
  /** The config file as it is now. */
  settings: Settings;
  readonly preBind: PreBind;
  /** Told of all that each core decides, which shows whom an eviction is for. */
  readonly listeners: ((effect: Effect, from: Runtime) => void)[];
  readonly tamper?: Tamper;
  /** Records a broken promise. */
  violated(message: string): void;
}
