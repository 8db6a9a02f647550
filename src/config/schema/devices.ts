import { z } from 'zod';
import { RESOURCE_NAME } from '../../kube/name-forms.js';
import { OBJECT_NAME } from './names.js';
import { text } from './scalars.js';

export const deviceMapping = z.strictObject({
  deviceClass: text('the name of a DeviceClass, such as gpu.nvidia.com', OBJECT_NAME).describe(
    'The class that claims name.',
  ),
  driver: text('the name of a driver, such as gpu.nvidia.com', OBJECT_NAME).describe('As in its ResourceSlices.'),
  resource: text('a resource name such as nvidia.com/gpu', RESOURCE_NAME).describe('What quotas call one such device.'),
});
