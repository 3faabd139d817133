// The panel's public API, which is all that the dashboard uses.
import { useEffect, useState } from 'preact/hooks';

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

type Query = Record<string, string | number | boolean | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : path;
}

/** Sends a Blob as it is, and anything else as JSON. Throws an ApiError unless the call succeeds. */
export async function send(method: string, path: string, body?: unknown, headers = {}): Promise<Response> {
  const response = await fetch(`/api${path}`, {
    method,
    headers: { 'X-CSRF': '1', ...headers },
    body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError('Platen does not answer. Check your connection, and that it is running.', 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && !path.startsWith('/auth/login')) dispatchEvent(new Event('signed-out'));
  const answer = await response.json().catch(() => null);
  throw new ApiError(answer?.error?.message ?? `Platen answered ${response.status}.`, response.status);
}

export async function api<Answer = unknown>(method: string, path: string, body?: unknown): Promise<Answer> {
  const response = await send(method, path, body);
  return response.status === 204 ? (undefined as Answer) : response.json();
}

/** Sends a file in pieces, to an endpoint that takes `offset` and `size`. */
export async function upload(path: string, file: Blob, query: Query = {}): Promise<void> {
  const piece = 4 << 20;
  for (let offset = 0; offset === 0 || offset < file.size; offset += piece) {
    await send('PUT', withQuery(path, { ...query, offset, size: file.size }), file.slice(offset, offset + piece));
  }
}

/** Has everything on the page read its data again. */
export const refresh = (): boolean => dispatchEvent(new Event('refresh'));

export interface Loaded<Data> {
  data?: Data;
  error?: Error;
}

/** Reads a path now, on refresh(), and every so many seconds while the page is seen. */
export function useData<Data>(path: string, seconds = 0): Loaded<Data> {
  const [state, setState] = useState<Loaded<Data> & { path?: string }>({});
  useEffect(() => {
    let latest = 0;
    async function load(): Promise<void> {
      const mine = ++latest;
      const next = await api<Data>('GET', path).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (mine === latest) setState((last) => ({ ...(last.path === path && last), ...next, path }));
    }
    load();
    const timer = seconds ? setInterval(() => document.hidden || load(), seconds * 1000) : undefined;
    addEventListener('refresh', load);
    return () => {
      ++latest;
      clearInterval(timer);
      removeEventListener('refresh', load);
    };
  }, [path, seconds]);
  return state.path === path ? state : {};
}
