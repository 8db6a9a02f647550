import express from 'express';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { localDashboard } from '../../../src/cli/status/local-dashboard.js';
import { getJson } from '../../../src/cli/status/request.js';
import { statusRouter } from '../../../src/http/status/router.js';
import { RecordBook } from '../../../src/runtime/records/book.js';
import { busyScheduler, listen, NOW } from '../../http/status/fixture.js';
import { program } from './programs.js';

const PROXY = '/api/v1/namespaces/bobbin-system/services/bobbin:status/proxy/';

/** The status port of a scheduler, with what can go wrong in front of it. */
class Service {
  ready = true;
  reachable = true;
  /** Added to the clock that times how long a reading is kept. */
  elapsed = 0;
  /** Called for each request of the API, which waits for it. */
  before: () => unknown = () => undefined;
  readonly book = new RecordBook();
  readonly #router: express.Router;

  constructor(scheduler) {
    const monotonic = () => performance.now() + this.elapsed;
    const records = { book: this.book, storage: 'saved' } as const;
    this.#router = statusRouter(scheduler, { ready: () => this.ready, now: () => NOW, monotonic, records });
  }

  /** The API answers nothing until the result is called. */
  pause(): () => void {
    let resume;
    const resumed = new Promise((resolve) => (resume = resolve));
    this.before = () => resumed;
    return resume;
  }

  async serve(request, response, next) {
    if (!this.reachable) return request.socket.destroy();
    if (request.url.startsWith('/api/')) await this.before();
    this.#router(request, response, next);
  }
}

/** The address at which `bobbin dashboard` would serve a namespace's view of that service. */
async function tenantAddress(service: string, namespace: string): Promise<string> {
  const { app, path } = localDashboard((asked) => getJson(new URL(`${service}api/v1/${asked}`), {}, 30_000), namespace);
  const { url, close } = await listen(app);
  onTestFinished(close);
  return url + path;
}

/**
 * One browser and one server for a file's tests. The result opens a scheduler's dashboard below the service proxy's
 * path, where only relative URLs work; or with `namespace`, as a tenant gets it.
 */
export function dashboards() {
  let browser: Browser;
  let server: Awaited<ReturnType<typeof listen>>;
  let service: Service;

  beforeAll(async () => {
    server = await listen(express.Router().use(PROXY.replace(':', '\\:'), (...call) => service.serve(...call)));
    browser = await chromium.launch({ executablePath: program('chromium'), args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser?.close().finally(server.close));

  return async (scheduler = busyScheduler(), { at = '', width = 1440, timezoneId = 'UTC', namespace = '' } = {}) => {
    service = new Service(scheduler);
    const address = namespace ? await tenantAddress(server.url + PROXY, namespace) : server.url + PROXY;
    const page = await browser.newPage({ viewport: { width, height: 1000 }, locale: 'en-US', timezoneId });
    onTestFinished(() => page.close());
    const problems: string[] = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
    page.on('request', (request) => request.url().startsWith(address) || problems.push(request.url()));
    await page.goto(address + at);
    await page.locator('main:not(:has([aria-busy=true]))').waitFor();
    const [queues, nodes, pods, apps] = ['queues', 'nodes', 'pods', 'applications'].map((name) =>
      page.getByRole('region', { name }),
    );
    return { page, scheduler, service, problems, queues: queues!, nodes: nodes!, pods: pods!, apps: apps! };
  };
}
