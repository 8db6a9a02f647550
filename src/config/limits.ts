/** What a config file may hold. docs/queues.md states these. */
export const LIMITS = {
  /** Twice what a ConfigMap holds. */
  bytes: 2 * 2 ** 20,
  /** Bounds the parser's memory, which follows tokens and not bytes. */
  tokens: 750_000,
  /** Counted with every alias expanded. */
  values: 250_000,
  /** A file of more values is checked only up to its first fault. */
  fullyChecked: 20_000,
  /** Of one list or map. */
  entries: 20_000,
  nesting: 64,
  queues: 10_000,
  /** Levels below root. */
  depth: 16,
  placementRules: 5000,
  partitions: 64,
  /** Of one partition. */
  tolerations: 16,
  /** In `countsAs`. */
  countedDevices: 64,
  topologyLevels: 8,
  windows: 100,
  /** Each duration of a window. */
  window: 365 * 86_400_000,
  /** Longer ones overflow a timer. */
  duration: 24 * 86_400_000,
  /** Of a queue. The kubelet times it. */
  timeLimit: 365 * 86_400_000,
  halfLife: 365 * 86_400_000,
  /** Of a capacity-scheduler.xml. */
  xmlBytes: 16 * 2 ** 20,
  xmlTags: 500_000,
} as const;

/** What bounds the reading of one YAML file. */
export interface YamlLimits {
  readonly tokens: number;
  readonly values: number;
  /** The file is read as the list of its documents. Otherwise it may have only one. */
  readonly severalDocuments?: boolean;
}

/** What each YAML or JSON file given to an importer may hold. docs/reliability.md states these. */
export const IMPORT_LIMITS = {
  bytes: 16 * 2 ** 20,
  tokens: 2_000_000,
  values: 500_000,
  severalDocuments: true,
} as const;

export function exceeds(what: string, limit: number): string {
  return `more than ${limit.toLocaleString('en-US')} ${what}, which is the limit`;
}
