import type { JSX } from 'preact';
import { useView, type View } from './address.js';
import { Link } from './links.js';

const PAGE_SIZE = 50;
const LAST_PAGE = 20_000;

function pageNumber({ page }: View): number {
  return Math.min(LAST_PAGE, Math.max(1, Math.floor(Number(page)) || 1));
}

/** The parameters that ask for the view's page. */
export function windowOf(view: View): { limit: string; offset: string } {
  return { limit: String(PAGE_SIZE), offset: String((pageNumber(view) - 1) * PAGE_SIZE) };
}

/** The view's page of a list that was read whole. */
export function pageIn<Item>(view: View, items: readonly Item[]): Item[] {
  return items.slice((pageNumber(view) - 1) * PAGE_SIZE, pageNumber(view) * PAGE_SIZE);
}

/** Takes the eye and the keyboard from the foot of a list to the top of its panel. */
function toTop(event: Event): void {
  const panel = (event.currentTarget as Element).closest('section');
  panel?.scrollIntoView();
  panel?.focus({ preventScroll: true });
}

/** Goes below a list. `none` is what to say if the list is empty. */
export function Pager({
  list,
  none,
}: {
  list: { readonly total: number } | undefined;
  none: string;
}): JSX.Element | null {
  const page = pageNumber(useView());
  if (!list) return null;
  if (list.total === 0) return <p class="empty">{none}</p>;
  const pages = Math.ceil(list.total / PAGE_SIZE);
  if (page === 1 && pages === 1) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {page > 1 && (
        <Link to={{ page: String(Math.min(page - 1, pages)) }} onClick={toTop}>
          Previous
        </Link>
      )}
      <span class="quiet">{page > pages ? `The list ends on page ${pages}` : `Page ${page} of ${pages}`}</span>
      {page < pages && (
        <Link to={{ page: String(page + 1) }} onClick={toTop}>
          Next
        </Link>
      )}
    </nav>
  );
}
