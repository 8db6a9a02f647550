import { expect, it } from 'vitest';
import { formatAddress, isLoopback, parseAddress } from '../../src/http/address.js';

it.each([
  ['127.0.0.1:8888', true],
  ['127.9.0.1:0', true],
  ['localhost:80', true],
  ['[::1]:80', true],
  ['0.0.0.0:80', false],
  ['[::]:80', false],
  ['[fd00::7]:9080', false],
  [':80', false],
  ['127.example.com:80', false],
])('reads %s, which is loopback: %s', (text, loopback) => {
  const address = parseAddress(text);
  expect([formatAddress(address), isLoopback(address)]).toEqual([text, loopback]);
});

it.each(['8888', 'localhost', 'localhost:65536', '::1:80', '[nope]:80', 'http://localhost:80'])(
  'refuses %s',
  (text) => {
    expect(parseAddress(text)).toBeUndefined();
  },
);

it("reads a pod's IPv4 address in brackets, as the chart writes it", () => {
  expect(parseAddress('[10.244.0.7]:9080')).toEqual({ host: '10.244.0.7', port: 9080 });
});
