const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const named = (count, value) => Object.fromEntries(times(count, (index) => [`k${index}`, value]));
const metadata = { namespace: 'ns', name: 'p', uid: 'u' };
const pod = (spec, more = {}) => JSON.stringify({ metadata, spec, ...more });
const withText = (field, text) => pod({ [field]: 0 }).replace(':0', `:${text}`);

/** The JSON of pods that would cost far more to read than to send, each with what its refusal says. */
export const UNFIT_PODS: [string, () => string, RegExp][] = [
  [
    '8 MB of numbers for containers',
    () => withText('containers', `[${'1,'.repeat(4e6)}1]`),
    /spec\.containers has more than 100,000 entries/,
  ],
  [
    'millions of maps in short lists',
    () => pod({ x: times(40, () => Array(50_000).fill({})) }),
    /more than \d00,000 values/,
  ],
  ['a million levels', () => withText('x', '['.repeat(1e6) + ']'.repeat(1e6)), /more than 100 levels/],
  ['a huge key', () => pod({ nodeSelector: { ['k'.repeat(1e6)]: 1 } }), /nodeSelector has more than 16,000 characters/],
  ['a fault below a long key', () => pod({ nodeSelector: { ['k'.repeat(15_000)]: 1 } }), /nodeSelector\.k+: .*string/],
  ['a fault in every toleration', () => pod({ tolerations: Array(90_000).fill(1) }), /spec\.tolerations\.0: /],
  ['a fault in every label', () => pod({ nodeSelector: named(90_000, 1) }), /spec\.nodeSelector\.k0: /],
  ['too many containers', () => pod({ containers: Array(5001).fill({ name: 'c' }) }), /more than 5,000 entries/],
  ['a huge name', () => pod({ containers: [{ name: 'c'.repeat(1e6) }] }), /containers\.0\.name: .*253/],
  ['too many resources', () => pod({ overhead: named(257, '1') }), /more than 256 resource names/],
  [
    'a huge record of requests',
    () => pod({}, { metadata: { ...metadata, annotations: { 'bobbin.io/requests': '['.repeat(1e6) } } }),
    /requests: has more than 262,144 characters/,
  ],
];
