import type { JSX } from 'preact';
import { amountText, counted } from '../telemetry/amount-text.js';
import type { NodeStatus, QueueStatus, WaitStatus } from '../telemetry/status-documents.js';

/** Each list is of one partition, and absent until it has been read. */
interface Props {
  readonly waits: readonly WaitStatus[] | undefined;
  readonly nodes: readonly NodeStatus[] | undefined;
  /** From the same reading as the nodes. */
  readonly root: QueueStatus | undefined;
  readonly resource: string;
  /** The nodes are only those that hold one namespace's pods. */
  readonly isOwn: boolean;
}

const UNKNOWN = ['–', 'not read yet'];

function total<Item>(items: readonly Item[], amount: (item: Item) => number | undefined): number {
  return items.reduce((sum, item) => sum + (amount(item) ?? 0), 0);
}

function nodeCounts(nodes: readonly NodeStatus[]): [string, string] {
  const closed = nodes.filter((node) => node.closed).length;
  const unmeasured = nodes.filter((node) => !node.measured).length;
  return [nodes.length.toLocaleString('en'), `${closed} closed, ${unmeasured} unmeasured`];
}

function waitCounts(waits: readonly WaitStatus[]): [string, string] {
  const starved = total(waits, (wait) => (wait.starved ? wait.pods : 0));
  return [total(waits, (wait) => wait.pods).toLocaleString('en'), `${counted(starved, 'pod')} starved`];
}

export function Tiles({ waits, nodes, root, resource, isOwn }: Props): JSX.Element {
  function share(of: readonly NodeStatus[], measure: 'requested' | 'measured' | 'opportunistic'): [string, string] {
    const used = total(of, (node) => node[measure]?.[resource]);
    const whole = total(of, (node) => node.allocatable[resource]);
    if (whole === 0) return ['–', measure === 'measured' ? 'no usage samples' : `no ${resource}`];
    const rounded = used >= 100 ? Math.round(used) : Math.round(used * 10) / 10;
    const figure = amountText(resource, measure === 'measured' ? rounded : used);
    return [
      `${Math.round((used / whole) * 100)}%`,
      `${resource} ${figure} of ${amountText(resource, whole)}${isOwn ? ' on those nodes' : ''}`,
    ];
  }

  /** Nodes count the pods outside the queues too, such as a DaemonSet's, so root's figure is given where it differs. */
  function rootNote(of: readonly NodeStatus[]): string[] {
    const allocated = amountText(resource, root?.allocated[resource] ?? 0);
    const requested = amountText(
      resource,
      total(of, (node) => node.requested[resource]),
    );
    return isOwn || allocated === requested ? [] : [`${allocated} allocated to queues`];
  }

  const sampled = nodes?.filter((node) => node.measured?.[resource] !== undefined);
  const tiles = [
    ['', isOwn ? 'Nodes with your pods' : 'Nodes', ...(nodes ? nodeCounts(nodes) : UNKNOWN)],
    ['requested', 'Requested', ...(nodes ? [...share(nodes, 'requested'), ...rootNote(nodes)] : UNKNOWN)],
    ['measured', 'Measured', ...(sampled ? share(sampled, 'measured') : UNKNOWN)],
    ['opportunistic', 'Opportunistic', ...(nodes ? share(nodes, 'opportunistic') : UNKNOWN)],
    ['', 'Waiting pods', ...(waits ? waitCounts(waits) : UNKNOWN)],
  ];
  return (
    <dl class="tiles">
      {tiles.map(([swatch, label, figure, ...notes]) => (
        <div key={label}>
          <dt>
            {swatch && <i class={swatch} />}
            {label}
          </dt>
          <dd class="figure">{figure}</dd>
          {notes.map((note, at) => (
            <dd key={at}>{note}</dd>
          ))}
        </div>
      ))}
    </dl>
  );
}
