import { fileURLToPath } from 'node:url';
import compression from 'compression';
import express from 'express';

/** Where `npm run build` puts the dashboard. The path holds from src and from dist alike. */
const ASSETS = fileURLToPath(new URL('../../dist/dashboard', import.meta.url));

const HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-cache',
};

/** Keeps other sites from framing the page or loading its data, and the page from loading anything of theirs. */
export const pageHeaders: express.RequestHandler = (_, response, next) => {
  response.set(HEADERS);
  next();
};

export function dashboardFiles(): express.Router {
  return express.Router().use(compression({ level: 1 }), pageHeaders, express.static(ASSETS, { cacheControl: false }));
}
