import { isDevice } from '../../../core/values/resources.js';
import type { DeviceMapping } from '../../../core/values/settings.js';
import { toDeviceClass } from '../../../kube/devices/device-class.js';
import { RESOURCE_NAME } from '../../../kube/name-forms.js';
import { readEmbedded } from '../documents.js';
import type { Field, Reasons, Source } from '../field.js';
import { nameObjects, objectsOf } from '../objects.js';

const FILE = 'controller_manager_config.yaml';

/** These say how Kueue's own controller runs. */
const PLUMBING = [
  ...['apiVersion', 'kind', 'metadata', 'namespace', 'webhook', 'leaderElection', 'metrics', 'health', 'controller'],
  ...['pprofBindAddress', 'tls', 'internalCertManagement', 'clientConnection', 'objectRetentionPolicies'],
  'visibilityServer',
];

export const CONFIGURATION_REASONS: Reasons = [
  [
    /^Configuration: manage/,
    'only jobs that name a queue wait in one; a placement rule takes every pod of a namespace',
  ],
  [/^Configuration: waitForPodsReady/, 'a job whose pods do not become ready is not queued again'],
  [/^Configuration: integrations/, 'the queue label is read on pods, and on the kinds of owner that Bobbin knows'],
  [/^Configuration: fairSharing/, 'a cohort shares by weight only if a member has one; set policy: fair on the others'],
  [/^Configuration: admissionFairSharing/, 'past use orders nothing; set historyHalfLife on a fair queue'],
  [/^Configuration: multiKueue/, 'Bobbin schedules one cluster'],
  [
    /^Configuration: resources\.transformations/,
    'quotas count resources under the names that pods request, so a quota on an output limits nothing',
  ],
  [/^Configuration: resources\.(exclude|quotaCheck)/, 'a max limits exactly the resources that it names'],
  [/^Configuration: featureGates/, 'Bobbin has no such switches'],
];

/** Kueue's Configuration, where a ConfigMap holds it. */
export function embeddedConfigurations(documents: readonly Field[], sources: readonly Source[]): Field[] {
  const holders = documents.filter((document) => document.peek('data')?.peek(FILE));
  const embedded = objectsOf(holders, /^v1$/, 'ConfigMap').flatMap(({ field }) =>
    readEmbedded(field.get('data').get(FILE), sources),
  );
  nameObjects(embedded);
  return embedded;
}

/** The config's `devices`, from the Configuration's `deviceClassMappings`. */
export function carryDevices(documents: readonly Field[]): DeviceMapping[] | undefined {
  const configuration = documents.findLast((document) => document.peek('kind')?.raw === 'Configuration');
  if (!configuration) return undefined;
  for (const key of PLUMBING) configuration.get(key).skip();
  const manages = configuration.peek('manageJobsWithoutQueueName');
  if (manages && /^false$/i.test(manages.raw ?? '')) manages.skip();
  const drivers = driversOf(documents);
  const resources = new Map<string, string>();
  const devices = configuration
    .get('resources')
    .get('deviceClassMappings')
    .all()
    .flatMap((mapping) => {
      const resource = mapping.get('name').required("the resource's name");
      if (!RESOURCE_NAME.test(resource) || !isDevice(resource))
        return (
          mapping.leave(
            'its devices have NO LIMIT: name the resource as in nvidia.com/gpu, in devices and in the quotas',
          ) ?? []
        );
      mapping.get('sources').leave('each device counts as one, whatever its counters and capacity');
      return mapping
        .get('deviceClassNames')
        .all()
        .flatMap((field) => {
          const deviceClass = field.required("the class's name");
          const driver = drivers.get(deviceClass);
          const lost = `so the quotas on ${resource} may not count its devices`;
          if (!driver)
            return field.leave(`no DeviceClass in the input gives its driver, ${lost}; import that too`) ?? [];
          const other = resources.get(driver) ?? resource;
          if (other !== resource) return field.leave(`its driver's devices already count as ${other}, ${lost}`) ?? [];
          resources.set(driver, resource);
          return { deviceClass, driver, resource };
        });
    });
  return devices.length > 0 ? devices : undefined;
}

/** By DeviceClass, where its selectors name one. */
function driversOf(documents: readonly Field[]): Map<string, string | undefined> {
  return new Map(
    objectsOf(documents, /^resource\.k8s\.io\//, 'DeviceClass').map(({ name, spec }) => {
      const selectors = spec
        .get('selectors')
        .all()
        .map((each) => ({ cel: { expression: each.get('cel').get('expression').text() ?? '' } }));
      spec.skip();
      return [name, toDeviceClass({ spec: { selectors } }).driver];
    }),
  );
}
