import type { z } from 'zod';
import { APP_SORTS, type AppSort, MAX_APPS, USER_SORTS } from '../../telemetry/app-lists.js';
import { type App, User } from './apps.js';
import { FILTERS, isAnyOr, isWithin, wordMatcher } from './filters.js';
import { byText, MAX_OFFSET, pageOf } from './paging.js';
import { choice, parameters, text, wholeNumber } from './parameters.js';
import { visitInSlices } from '../../telemetry/slices.js';
import type { Totals } from './totals.js';

export const appQuery = parameters({
  ...FILTERS,
  partition: text('partition'),
  state: choice('state', ['waiting', 'running', 'all']),
  sort: choice('sort', APP_SORTS),
  resource: text('resource'),
  reverse: choice('reverse', ['true', 'false']),
  limit: wholeNumber('limit', 100, MAX_APPS),
  offset: wholeNumber('offset', 0, MAX_OFFSET),
});

export const userQuery = appQuery.extend({ sort: choice('sort', USER_SORTS) });

export type AppQuery = z.output<typeof appQuery>;
type Row = Totals & { readonly key: string; readonly user: string; readonly queue?: string | undefined };

/** Amounts and counts sort largest first, times soonest first. */
const ORDERS: Record<AppSort, (a: Row, b: Row, resource: string) => number> = {
  allocated: (a, b, resource) => (b.allocated[resource] ?? 0) - (a.allocated[resource] ?? 0),
  opportunistic: (a, b, resource) => (b.opportunistic[resource] ?? 0) - (a.opportunistic[resource] ?? 0),
  pending: (a, b, resource) => (b.pending[resource] ?? 0) - (a.pending[resource] ?? 0),
  running: (a, b) => b.runningPods - a.runningPods,
  waiting: (a, b) => b.waitingPods - a.waitingPods,
  age: (a, b) => a.createdAt - b.createdAt,
  startsBy: (a, b) => (a.startsBy === b.startsBy ? 0 : a.startsBy - b.startsBy),
  user: (a, b) => byText(a.user, b.user),
  name: (a, b) => byText(a.key, b.key),
  queue: (a, b) => byText(a.queue ?? '', b.queue ?? ''),
};

function orderOf({ sort = 'allocated', resource, reverse }: AppQuery): (a: Row, b: Row) => number {
  const [order, sign] = [ORDERS[sort], reverse === 'true' ? -1 : 1];
  return (a, b) => sign * (order(a, b, resource || 'cpu') || a.createdAt - b.createdAt || byText(a.key, b.key));
}

/** Whether the application matches, by these of its pods and their users. */
function matcherOf(query: AppQuery): (app: App, part: Totals, users: readonly string[]) => boolean {
  const hasWords = wordMatcher(query.search, ({ app, users }: { app: App; users: readonly string[] }) => [
    `${app.oldest.namespace}/${app.oldest.app}`,
    app.queue,
    ...users,
  ]);
  return (app, { runningPods, waitingPods }, users) =>
    (query.state !== 'running' || runningPods > 0) &&
    (query.state !== 'waiting' || waitingPods > 0) &&
    isAnyOr(query.namespace, app.oldest.namespace) &&
    (!query.user || users.includes(query.user)) &&
    isWithin(query.queue, app.queue) &&
    hasWords({ app, users });
}

export function searchApps(apps: readonly App[], query: AppQuery): Promise<{ total: number; page: App[] }> {
  const matches = matcherOf(query);
  return pageOf<App>(apps, (app) => matches(app, app, [...app.byUser.keys()]), orderOf(query), query);
}

/** The users of the applications that match, each with its own pods in those. */
export async function searchUsers(apps: readonly App[], query: AppQuery): Promise<{ total: number; page: User[] }> {
  const [matches, users] = [matcherOf(query), new Map<string, User>()];
  await visitInSlices(apps, (app) => {
    for (const [name, part] of app.byUser) {
      if (!matches(app, part, [name])) continue;
      const user = users.get(name) ?? new User(name);
      users.set(name, user);
      user.addPart(app, part);
    }
  });
  return pageOf<User>(users.values(), () => true, orderOf(query), query);
}
