export const ENDED_AT = Date.parse('2026-03-01T11:59:00Z');

/** A pod of one CPU that waited a minute, ran for an hour, and succeeded. */
export function ending(name: string, more: any = {}): any {
  const { endedAt = ENDED_AT } = more;
  const pod = {
    ...{ uid: `uid-${name}`, namespace: 'team', name, queue: 'root.eng.ml', app: `pod/${name}`, user: 'team/default' },
    ...{ class: 'guaranteed', priority: 0, size: { cpu: 1000, pods: 1 }, node: 'node-1' },
    ...{ createdAt: endedAt - 3_660_000, boundAt: endedAt - 3_600_000, endedAt, ...more },
    end: { outcome: 'succeeded', at: new Date(endedAt).toISOString(), ...more.end },
  };
  return { pod, version: 1 };
}
