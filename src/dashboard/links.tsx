import type { ComponentChildren, JSX } from 'preact';
import { hrefOf, useView, type View } from './address.js';

interface Props extends Pick<
  JSX.HTMLAttributes<HTMLAnchorElement>,
  'title' | 'aria-current' | 'aria-label' | 'onClick'
> {
  readonly to: View;
  readonly children: ComponentChildren;
}

/** To the present view, with that change. */
export function Link({ to, ...rest }: Props): JSX.Element {
  return <a href={hrefOf(useView(), to)} onClick={() => 'tab' in to && scrollTo(0, 0)} {...rest} />;
}

/** Opens the explanation of `namespace/name`. */
export function PodLink({ pod, children = pod }: { pod: string; children?: string }): JSX.Element {
  return <Link to={{ pod }}>{children}</Link>;
}

/** A count that leads to what it counts, if there is any. */
export function Count({ count, ...link }: Omit<Props, 'children'> & { count: number }): JSX.Element {
  return count > 0 ? <Link {...link}>{count.toLocaleString('en')}</Link> : <span class="quiet">0</span>;
}

/** Root is no filter, so that pods which resolve to no queue are included. */
export function inQueue(path: string | undefined): View {
  return { queue: path === 'root' ? undefined : path };
}
