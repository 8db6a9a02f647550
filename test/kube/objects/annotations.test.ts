import { expect, it } from 'vitest';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { rawPod } from './builders.js';

const read = (notes, labels?) => toPodSpec(rawPod({ notes, metadata: { labels } }));

it('reads every annotation, whatever space surrounds it', () => {
  const notes = { queue: ' eng.ml\n', app: 'a ', user: ' ann', 'node-policy': 'none\r\n', 'gang-size': ' 4 ' };
  expect(read({ ...notes, class: '', 'prefer-nodes': 'a, b;c\nd,,a,' })).toMatchObject({
    ...{ queue: 'eng.ml', app: 'a', statedUser: 'ann', nodePolicy: 'none', gangSize: 4, class: 'guaranteed' },
    ...{ preferNodes: ['a', 'b', 'c', 'd'], flaw: undefined },
  });
});

it('takes the queue from a label where no annotation names one', () => {
  const labels = { 'bobbin.io/queue': 'label' };
  const queues = [undefined, { queue: ' ' }, { queue: 'note' }].map((notes) => read(notes, labels).queue);
  expect(queues).toEqual(['label', 'label', 'note']);
});

it.each([
  ...['0', '-1', '1.5', '1e3', '0x10', 'four', '10001'].map((size) => ['gang-size', size, 'from 1 to 10000']),
  ['class', 'Opportunistic', 'guaranteed, opportunistic'],
  ['node-policy', 'constructor', 'least-utilized, least-allocated, most-allocated, none'],
  ['prefer-nodes', 'Node_1', 'node names'],
  ['prefer-nodes', ',', 'node names'],
  ...['rack=a', 'a,b', 'a/b/c', '-rack'].map((key) => ['topology-required', key, 'the key of one node label']),
  ['topology-preferred', 'my rack', 'the key of one node label'],
  ...['gang', 'topology-required', 'topology-preferred'].map((name) => [name, 'a', 'with bobbin.io/gang-size']),
  ...['5', ',', 'cpu', 'cpu=1=2'].map((list) => ['app-minimum', list, 'such as cpu=5,memory=20Gi']),
  ...['gpu=1', 'CPU=1', 'constructor=1', '=1'].map((list) => ['app-minimum', list, 'such as nvidia.com/gpu']),
  ...['memory=20GB', 'memory=', 'memory=2 0Gi'].map((list) => ['app-minimum', list, 'quantity for memory']),
  ['app-minimum', 'cpu=1,cpu=2', 'cpu only once'],
  ['app-minimum', 'cpu=-1', 'negative'],
  ['app-minimum', 'memory=2Pi', 'past 1Pi'],
  ['app-minimum', 'memory=20', 'a unit for memory'],
])('finds %s: %j bad, and says what is valid', (name, value, valid) => {
  expect(read({ [name]: value }).flaw).toEqual({
    kind: 'bad-annotation',
    annotation: `bobbin.io/${name}`,
    value,
    valid: expect.stringContaining(valid),
  });
});

it.each([
  ['queue', 2048],
  ['app', 253],
  ['user', 253],
  ['prefer-nodes', 4096],
])('limits %s to %d characters, and quotes little of a longer one', (name, limit) => {
  const text = 'a,'.repeat(limit);
  expect(read({ [name]: text.slice(0, limit) }).flaw).toBeUndefined();
  expect(read({ [name]: text.slice(0, limit + 1) }).flaw).toMatchObject({
    value: `${text.slice(0, 64)}…`,
    valid: expect.stringContaining(`${limit}`),
  });
});

it('still names a queue when the name is too long, so that the pod is managed', () => {
  expect(read({ queue: 'q'.repeat(9000) }).queue).toHaveLength(65);
});

it('refuses an opportunistic gang, but a gang of one is no gang', () => {
  expect(read({ class: 'opportunistic', 'gang-size': '2' }).flaw).toMatchObject({ annotation: 'bobbin.io/class' });
  expect(read({ class: 'opportunistic', 'gang-size': '1' })).toMatchObject({ flaw: undefined, gangSize: undefined });
});

it('keeps a driver guaranteed and out of the gang', () => {
  const driver = read(
    { class: 'opportunistic', 'gang-size': '4' },
    { 'spark-app-selector': 's', 'spark-role': 'driver' },
  );
  expect(driver).toMatchObject({ class: 'guaranteed', gangSize: undefined, flaw: undefined });
});

it.each([
  'cpu=5,memory=20Gi,nvidia.com/gpu=2',
  ' cpu = 5 , memory = 20 Gi ; nvidia.com/gpu = 2,',
  'cpu=5000m memory=20Gi nvidia.com/gpu=2',
  'cpu: 5\nmemory: 20Gi\nnvidia.com/gpu: 2\n',
])('reads the application minimum %j', (list) => {
  expect(read({ 'app-minimum': list }).appMinimum).toEqual({ cpu: 5000, memory: 20 * 2 ** 30, 'nvidia.com/gpu': 2 });
});

it('limits the length of an application minimum', () => {
  expect(read({ 'app-minimum': 'cpu=1'.padEnd(1025) }).flaw).toMatchObject({ valid: expect.stringContaining('1024') });
});

it('gives a driver and its workers each their part of one template', () => {
  const topology = { 'topology-required': 'example.com/block', 'topology-preferred': ' rack ' };
  const notes = { 'gang-size': '4', gang: 'g', 'app-minimum': 'cpu=4', ...topology };
  const as = (role) => {
    const spec = read(notes, { 'spark-app-selector': 's', 'spark-role': role });
    return [spec.flaw, spec.gang, spec.topologyRequired, spec.topologyPreferred, spec.appMinimum];
  };
  expect(as('driver')).toEqual([undefined, undefined, undefined, undefined, { cpu: 4000 }]);
  expect(as('executor')).toEqual([undefined, 'g', 'example.com/block', 'rack', undefined]);
});

it('keeps a gang of one that has a domain to share', () => {
  expect(read({ 'gang-size': '1', 'topology-required': 'rack' })).toMatchObject({ gangSize: 1, flaw: undefined });
});
