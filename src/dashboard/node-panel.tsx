import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { NodeStatus } from '../telemetry/status-documents.js';
import { go, type Key, oneOf, useView } from './address.js';
import { Legend, Menu, Search } from './controls.js';
import { Chips } from './filters.js';
import { NodeDetail } from './node-detail.js';
import { MANY_NODES, MEASURES, shareOf, titled } from './node-drawing.js';
import { byName, groupsOf, levelName, levelsOf } from './node-groups.js';
import { NodeMap } from './node-map.js';
import { Panel } from './panel.js';
import type { Polled } from './polling.js';

const UNGROUPED = '-';

interface Props {
  readonly nodes: readonly NodeStatus[];
  readonly resource: string;
  readonly source: Polled<unknown>;
  /** The filters that have narrowed `nodes`. */
  readonly chips?: readonly Key[];
}

export function NodePanel({ nodes, resource, source, chips = [] }: Props): JSX.Element {
  const view = useView();
  const [hovered, setHovered] = useState<string>();
  const order = oneOf(MEASURES, view.order);
  const shows =
    oneOf(['all', ...MEASURES], view.measure) ?? (nodes.length > MANY_NODES ? (order ?? 'requested') : 'all');
  const measure = shows === 'all' ? undefined : shows;
  const levels = useMemo(() => levelsOf(nodes), [nodes]);
  // Groups would break an order by a measure, so it has them only if they are asked for.
  const level = oneOf(levels, view.level) ?? (order || view.level === UNGROUPED ? undefined : levels.at(-1));

  const shown = useMemo(() => {
    const wanted = view.findNode?.trim().toLowerCase() ?? '';
    const has = (text: string | undefined): boolean => text?.toLowerCase().includes(wanted) ?? false;
    const share = (node: NodeStatus): number => (order ? (shareOf(node, order, resource) ?? -1) : 0);
    return nodes
      .filter((node) => has(node.name) || node.domains?.some(({ name }) => has(name)))
      .sort((a, b) => share(b) - share(a) || byName(a.name, b.name));
  }, [nodes, view.findNode, order, resource]);
  const groups = useMemo(() => groupsOf(shown, level, order !== undefined), [shown, level]);
  const current = shown.length === 1 ? shown[0] : shown.find((node) => node.name === (hovered ?? view.selected));

  return (
    <Panel
      id="nodes"
      title="Nodes"
      source={source}
      controls={
        <>
          <Chips keys={chips} />
          <Search label="Find a node" name="findNode" />
          <Menu
            label="Measure"
            options={[['all', 'All measures'], ...MEASURES.map((each) => [each, titled(each)] as const)]}
            value={shows}
            onChange={(chosen) => go({ measure: chosen })}
          />
          <Menu
            label="Order"
            options={(['name', ...MEASURES] as const).map((each) => [each, `By ${each}`])}
            value={order ?? 'name'}
            onChange={(chosen) => go({ order: chosen })}
          />
          {levels.length > 0 && (
            <Menu
              label="Grouping"
              options={[...levels.map((each) => [each, `Per ${levelName(each)}`] as const), [UNGROUPED, 'Ungrouped']]}
              value={level ?? UNGROUPED}
              onChange={(chosen) => go({ level: chosen })}
            />
          )}
        </>
      }
    >
      <NodeMap
        groups={groups}
        resource={resource}
        measure={measure}
        groupMeasure={measure ?? order ?? 'requested'}
        current={current?.name}
        onHover={setHovered}
        onSelect={(selected) => go({ selected }, 'selected')}
      />
      {source.data !== undefined && <NodeDetail nodes={shown} node={current} />}
      <Legend
        entries={[
          ...(measure ? [measure] : MEASURES).map((each) => [each, titled(each)] as const),
          ['closed', 'Closed'],
        ]}
      />
    </Panel>
  );
}
