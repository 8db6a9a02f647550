import { execFileSync } from 'node:child_process';
import { program } from './programs.js';

const version = execFileSync(program('kubectl'), ['version', '--client', '--output=json'], { encoding: 'utf8' });
const minor = parseInt(JSON.parse(version).clientVersion.minor);

/** What the version of Kubernetes under test has by default.  test/e2e/versions.test.ts checks what the API server shows of it. */
export const HAS = {
  resize: minor >= 33,
  initContainerResize: minor >= 36,
  podLevelResources: minor >= 34,
  devices: minor >= 34,
  affinityValueChecks: minor >= 33,
  /** kube-scheduler counts a sidecar's host ports. Bobbin does on every version. */
  sidecarPorts: minor >= 34,
  /** The Job controller can be told to leave a Job's pods to a test. */
  jobManagedBy: minor >= 32,
  jobSuccessCriteria: minor >= 31,
};
