export function storageClass(name: string, more: object = {}): any {
  const local = { provisioner: 'kubernetes.io/no-provisioner', volumeBindingMode: 'WaitForFirstConsumer' };
  return { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: { name }, ...local, ...more };
}

/** A volume of 1Gi, which only the nodes that have one of `values` for the label `key` can reach. */
export function volume(name: string, reach?: { key: string; values: string[] }, spec: object = {}): any {
  const nodeSelectorTerms = [{ matchExpressions: [{ ...reach, operator: 'In' }] }];
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: {
      capacity: { storage: '1Gi' },
      accessModes: ['ReadWriteOnce'],
      hostPath: { path: '/data' },
      nodeAffinity: reach && { required: { nodeSelectorTerms } },
      ...spec,
    },
  };
}

export function claim(name: string, namespace: string, spec: object): any {
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, namespace },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
  };
}

/** Gives the pod a disk that two pods of one node cannot share, which only kube-scheduler knows. */
export function withDisk(pod: any): any {
  const iscsi = { targetPortal: 'storage.example', iqn: 'iqn.2001-04.com.example:data', lun: 0 };
  pod.spec.volumes = [{ name: 'data', iscsi }];
  return pod;
}
