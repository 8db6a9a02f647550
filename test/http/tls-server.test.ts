import { once } from 'node:events';
import { connect } from 'node:tls';
import express from 'express';
import { expect, it, vi } from 'vitest';
import { createTlsServer } from '../../src/http/tls-server.js';
import { serverPair } from '../certificates.js';
import { listening } from './listening.js';
import { followed } from './tls-files.js';

const [first, second] = [await serverPair('first'), await serverPair('second')];

async function servedName(port) {
  const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const { subject } = socket.getPeerCertificate();
  socket.destroy();
  return subject.CN;
}

it('serves a rotated certificate, and the old one while only half the pair has changed', async () => {
  const log = { info() {}, warn: vi.fn() };
  const { certificate, write } = await followed(first, log);
  const { port } = await listening(undefined, createTlsServer(express(), certificate));
  write({ cert: second.cert });
  await vi.waitFor(() => expect(log.warn).toHaveBeenCalled(), { timeout: 30_000 });
  expect(await servedName(port)).toBe('first');
  write({ key: second.key });
  await vi.waitFor(async () => expect(await servedName(port)).toBe('second'), { timeout: 30_000 });
});

it.each([
  ["another certificate's key", first.cert, second.key, /mismatch/],
  ['an empty file', '', first.key, /a file is empty/],
])('does not start with %s', async (_, cert, key, cause) => {
  await expect(followed({ cert, key })).rejects.toThrow(cause);
});
