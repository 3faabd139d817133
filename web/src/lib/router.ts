import { useEffect, useState } from 'preact/hooks';

/** Asked before the page is left, while something would be lost by that. */
export const leaving: { warning?: string } = {};

export function go(address: string, { replace = false } = {}): void {
  if (leaving.warning && !confirm(leaving.warning)) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
}

export function useAddress(): URL {
  const [href, setHref] = useState(location.href);
  useEffect(() => {
    const update = (): void => setHref(location.href);
    update();
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return new URL(href);
}

/** Has plain clicks on the dashboard's own links change the page in place. */
export function followLinks(): void {
  addEventListener('click', (event) => {
    const link = (event.target as Element).closest('a');
    if (!link || link.origin !== location.origin || link.hash || link.pathname.startsWith('/api/')) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || link.target) return;
    event.preventDefault();
    go(link.pathname + link.search);
  });
  addEventListener('beforeunload', (event) => leaving.warning && event.preventDefault());
}
