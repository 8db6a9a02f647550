import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Drawing, drawNodes, type Measure } from './node-drawing.js';
import type { NodeGroup } from './node-groups.js';
import { NodeLabels, placed } from './node-labels.js';
import { cellAt, cellBeyond, layoutOf } from './node-layout.js';

interface Props extends Omit<Drawing, 'nodes'> {
  readonly groups: readonly NodeGroup[];
  /** The measure whose share stands beside each group's title. */
  readonly groupMeasure: Measure;
  /** The name of the node that is outlined. */
  readonly current: string | undefined;
  readonly onHover: (name: string | undefined) => void;
  readonly onSelect: (name: string | undefined) => void;
}

export function NodeMap({ groups, resource, measure, groupMeasure, current, onHover, onSelect }: Props): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [width, setWidth] = useState(300);
  const [dark, setDark] = useState<boolean>();
  const nodes = useMemo(() => groups.flatMap((group) => group.nodes), [groups]);
  const layout = useMemo(() => {
    const counts = groups.map((group) => group.nodes.length);
    return layoutOf(counts, width, groups[0]?.title !== undefined);
  }, [groups, width]);
  const labels = useMemo(
    () => <NodeLabels groups={groups} layout={layout} resource={resource} measure={groupMeasure} />,
    [layout, resource, groupMeasure],
  );

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (canvas.current) observer.observe(canvas.current);
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    scheme.onchange = () => setDark(scheme.matches);
    return () => {
      observer.disconnect();
      scheme.onchange = null;
    };
  }, []);

  useLayoutEffect(() => {
    if (canvas.current) drawNodes(canvas.current, layout, { nodes, resource, measure });
  }, [layout, resource, measure, dark]);

  const index = nodes.findIndex((node) => node.name === current);
  const cell = layout.cells[index];

  function under({ offsetX, offsetY }: MouseEvent): string | undefined {
    return nodes[cellAt(layout, offsetX, offsetY)]?.name;
  }

  function onKeyDown(event: KeyboardEvent): void {
    const targets: Record<string, number> = {
      ArrowLeft: index - 1,
      ArrowRight: index + 1,
      ArrowUp: cell ? cellBeyond(layout, cell, -1) : 0,
      ArrowDown: cell ? cellBeyond(layout, cell, 1) : 0,
      Home: 0,
      End: nodes.length - 1,
    };
    const target = targets[event.key];
    if (event.altKey || event.metaKey || (target === undefined && event.key !== 'Escape')) return;
    event.preventDefault();
    onHover(undefined);
    onSelect(target === undefined ? undefined : (nodes[target] ?? nodes[Math.max(0, index)])?.name);
  }

  return (
    <div class="map">
      <canvas
        ref={canvas}
        tabIndex={0}
        role="application"
        aria-label="Node map. The arrow keys move from node to node."
        style={{ height: `${layout.height}px` }}
        onMouseMove={(event) => onHover(under(event))}
        onMouseLeave={() => onHover(undefined)}
        onClick={(event) => onSelect(under(event))}
        onKeyDown={onKeyDown}
      />
      {labels}
      {cell && <div class="cursor" style={placed(cell)} />}
    </div>
  );
}
