import express from 'express';
import type { PodView } from '../../core/views/view.js';
import { quoted } from '../../telemetry/refusal-phrases.js';
import type { PodStatus } from '../../telemetry/status-documents.js';
import { type AppQuery, appQuery, searchApps, searchUsers, userQuery } from './app-search.js';
import { toPodStatus } from './documents.js';
import { BadQuery, parseQuery } from './parameters.js';
import { podQuery, searchPods } from './pod-search.js';
import { listJson, type StatusSource } from './readings.js';
import { reservationQuery, searchReservations, toReservationStatus } from './reservations.js';
import type { View } from './views.js';

function knownQueue(source: StatusSource, name: string | undefined): string | undefined {
  const path = name && source.queuePath(name);
  if (!name || path) return path;
  throw new BadQuery(`no queue is named ${quoted(name)}, or several are: give a path that bobbin queues shows`);
}

/** Serves the lists that are filtered and paged. */
export function listRouter(viewOf: (request: express.Request) => View): express.Router {
  const lists = express.Router({ mergeParams: true });

  lists.get('/pods', async (request, response) => {
    const { source, readings } = viewOf(request);
    const query = parseQuery(podQuery, request.query);
    const { state = 'waiting', queue: name } = query;
    // A page that polls for a queue's pods finds none, and no error, once the queue is gone.
    const queue = name && (source.queuePath(name) ?? name);
    const { asOf, pods, waiting } = await (state === 'waiting' ? readings.waiting : readings.managed).get();
    const { total, page } = await searchPods(pods, { ...query, queue });
    const toStatus = (pod: PodView): PodStatus => ({
      ...toPodStatus(readings.withBlockers(pod)),
      ahead: query.ahead === 'true' ? readings.aheadOf(pod) : undefined,
    });
    response.type('json').send(await listJson({ asOf, total, waiting }, page, toStatus));
  });

  lists.get('/reservations', async (request, response) => {
    const { readings } = viewOf(request);
    const query = parseQuery(reservationQuery, request.query);
    const { asOf, pods } = await readings.waiting.get();
    const { total, page } = await searchReservations(pods, query);
    const json = await listJson({ asOf, total }, page, (each) => toReservationStatus(each, readings.withBlockers));
    response.type('json').send(json);
  });

  for (const [path, schema, search] of [
    ['/apps', appQuery, searchApps],
    ['/users', userQuery, searchUsers],
  ] as const) {
    lists.get(path, async (request, response) => {
      const { source, readings } = viewOf(request);
      const query = parseQuery<AppQuery>(schema, request.query);
      const queue = knownQueue(source, query.queue);
      const { asOf, appsIn } = await readings.managed.get();
      const { total, page } = await search(await appsIn(query.partition), { ...query, queue });
      response.type('json').send(await listJson<{ status: object }>({ asOf, total }, page, ({ status }) => status));
    });
  }
  return lists;
}
