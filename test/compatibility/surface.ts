import { readdirSync, readFileSync } from 'node:fs';
import { parseConfig } from '../../src/config/load.js';
import { statusRouter } from '../../src/http/status/router.js';
import * as keys from '../../src/kube/names.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { REFUSAL_KINDS } from '../../src/telemetry/refusal-kinds.js';
import { StateGauges } from '../../src/telemetry/state-gauges.js';
import { toPodSpec } from '../../src/kube/objects/pod.js';
import { busyScheduler, listen } from '../http/status/fixture.js';

const ROOT = new URL('../../', import.meta.url);
const HERE = new URL('./', import.meta.url);
const json = (url) => JSON.parse(readFileSync(url, 'utf8'));

export const RELEASES = readdirSync(HERE).filter((name) => /^\d/.test(name));
export const fileOf = (release, name) => new URL(`${release}/${name}`, HERE);

/** Every name that users depend on, read off the code as it is now. */
export async function publicNames(): Promise<Record<string, string[]>> {
  const values = json(new URL('helm/values.schema.json', ROOT));
  delete values.properties.config;
  const names = {
    programs: Object.keys(json(new URL('package.json', ROOT)).bin),
    commands: await commands(),
    config: keysOf(json(new URL('config.schema.json', ROOT))),
    values: keysOf(values),
    annotations: Object.values(keys)
      .flat()
      .filter((key) => String(key).startsWith('bobbin.io/')),
    metrics: metrics(),
    alerts: readFileSync(new URL('helm/files/alerts.yaml', ROOT), 'utf8').match(/(?<=alert: )\w+/g),
    reasons: REFUSAL_KINDS,
    api: await apiFields(),
  };
  return Object.fromEntries(Object.entries(names).map(([kind, list]) => [kind, [...new Set<any>(list)].sort()]));
}

const READ_OF_PODS = [
  ...['stamp', 'override', 'queue', 'class', 'size', 'statedUser', 'nodePolicy', 'preferNodes', 'gated'],
  ...['gangSize', 'gang', 'topologyRequired', 'timeLimit', 'hasQueueLimit'],
];

/** What the code as it is now makes of a release's samples. */
export function readings(release) {
  const configs = readdirSync(fileOf(release, 'configs')).map((name) => [
    name,
    parseConfig(readFileSync(fileOf(release, `configs/${name}`), 'utf8'), name).settings,
  ]);
  const pods = json(fileOf(release, 'pods.json')).map((pod) => {
    const spec = toPodSpec(pod);
    const read = Object.fromEntries(READ_OF_PODS.map((field) => [field, spec[field]]));
    return [pod.metadata.name, { ...read, flaw: spec.flaw?.kind ?? 'none' }];
  });
  return JSON.parse(JSON.stringify({ configs: Object.fromEntries(configs), pods: Object.fromEntries(pods) }));
}

async function commands() {
  const folder = new URL('src/cli/', ROOT);
  const files = readdirSync(folder).filter((name) => name.endsWith('.ts') && name !== 'main.ts');
  const modules = await Promise.all(files.map((name) => import(new URL(name, folder).href)));
  const factories = modules
    .flatMap((module) => Object.entries<any>(module))
    .filter(([name, make]) => name.endsWith('Command') && make().name() !== '');
  return factories.flatMap(([, make]) => {
    const command = make();
    const flags = command.options.flatMap(({ short, long, argChoices = [] }) => [
      short,
      long,
      ...argChoices.map((choice) => `${long}=${choice}`),
    ]);
    return [command.name(), ...flags.filter(Boolean).map((flag) => `${command.name()} ${flag}`)];
  });
}

/** The keys and choices of a JSON schema. A definition that holds itself is followed once. */
function keysOf(root, schema = root, path = '', seen: string[] = []): string[] {
  const { $ref, properties = {}, items, additionalProperties, anyOf = [], allOf = [], enum: choices = [] } = schema;
  if ($ref && seen.includes($ref)) return [];
  const target = $ref
    ?.split('/')
    .slice(1)
    .reduce((at, step) => at[step], root);
  return [
    ...choices.map((choice) => `${path.slice(1)}=${choice}`),
    ...Object.entries(properties).flatMap(([key, child]) => [
      `${path}.${key}`.slice(1),
      ...keysOf(root, child, `${path}.${key}`, seen),
    ]),
    ...[target, items, additionalProperties, ...anyOf, ...allOf].flatMap((child) =>
      typeof child === 'object' ? keysOf(root, child, path, child === target ? [...seen, $ref] : seen) : [],
    ),
  ];
}

function metrics() {
  const all = new Metrics();
  new StateGauges(all, { core: busyScheduler(), ready: true, leading: true });
  const ours: any[] = all.registry.getMetricsAsArray().filter(({ name }) => name.startsWith('bobbin_'));
  return ours.flatMap(({ name, type, labelNames }) => [
    `${name} ${type}`,
    ...labelNames.map((label) => `${name}{${label}}`),
  ]);
}

async function apiFields() {
  const fields = (value, path) =>
    typeof value !== 'object' || value === null
      ? [`${path} ${typeof value}`]
      : Object.entries(value).flatMap(([key, child]) =>
          fields(child, Array.isArray(value) ? `${path}[]` : `${path}.${key}`),
        );
  const { url, close } = await listen(statusRouter(busyScheduler()));
  const routes = ['summary', 'queues', 'nodes', 'pods', 'pods/team/train-3'].map((route) => `/api/v1/${route}`);
  const answers = await Promise.all(
    routes.map(async (route) => fields(await (await fetch(url + route)).json(), `${route} `)),
  );
  close();
  return answers.flat();
}
