import { expect, it } from 'vitest';
import { toDeviceClass } from '../../../src/kube/devices/device-class.js';

const read = (...expressions) =>
  toDeviceClass({ spec: { selectors: expressions.map((expression) => ({ cel: { expression } })) } });

it.each([
  [`device.driver == 'd.io'`, 'd.io', {}],
  [`"d.io"==device.driver`, 'd.io', {}],
  [`device.driver == 'd.io' &&\r\n  device.attributes['d.io'].type == 'gpu'\n`, 'd.io', { 'd.io/type': 'gpu' }],
  [`((device.driver == "d.io") && (device.attributes["d.io"]["model"] == "A 100"))`, 'd.io', { 'd.io/model': 'A 100' }],
  [`// one || another\ndevice.driver == 'd.io' && (a == 'x' || b == 'y')`, 'd.io', {}],
  [`device.driver == 'd.io' && device.attributes['d.io'].name == ') || ('`, 'd.io', {}],
  [`device.driver == 'd.io' && device.attributes['d.io'].id == 0`, 'd.io', {}],
  [`device.driver == 'd.io' || device.driver == 'e.io'`, undefined, {}],
  [`device.driver == 'd.io' && a || b`, undefined, {}],
  [`a ? b : c && device.driver == 'd.io'`, undefined, {}],
  [`!(device.driver == 'd.io')`, undefined, {}],
  [`device.driver != 'd.io'`, undefined, {}],
  [`(device.driver == 'd.io') == (a)`, undefined, {}],
  [`device.driver == 'd' + '.io'`, undefined, {}],
  [`cel.bind(x, 1, a && device.driver == 'd.io' && b)`, undefined, {}],
  ['', undefined, {}],
])('reads what all devices have in common from %j', (expression, driver, attributes) => {
  expect(read(expression)).toEqual({ driver, attributes });
});

it('reads all selectors, since a device must meet each', () => {
  expect(read(`device.attributes['d.io'].type == 'mig'`, `device.driver == 'd.io'`)).toEqual({
    driver: 'd.io',
    attributes: { 'd.io/type': 'mig' },
  });
});
