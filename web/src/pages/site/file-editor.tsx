import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

import { send, withQuery } from '../../lib/api';
import { leaving } from '../../lib/router';
import { Loading, Notice } from '../../ui/basics';
import { Form } from '../../ui/form';
import { tell } from '../../ui/overlay';

const byteOrderMark = '\uFEFF';

function textIn(bytes: ArrayBuffer): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // The same is said of both.
  }
  throw new Error('This file is not UTF-8 text, so it can only be downloaded.');
}

export function FileEditor({ files, path }: { files: string; path: string }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const file = useRef({ etag: '', read: (): string => '' });
  const [state, setState] = useState<'loading' | 'saved' | 'changed' | Error>('loading');
  leaving.warning = state === 'changed' ? 'Leave without saving your changes?' : undefined;

  useEffect(() => {
    const opened = Promise.all([send('GET', withQuery(`${files}/content`, { path })), import('../../ui/code-editor')])
      .then(async ([response, { openEditor }]) => {
        const text = textIn(await response.arrayBuffer());
        const mark = text.startsWith(byteOrderMark) ? byteOrderMark : '';
        file.current = { etag: response.headers.get('ETag') ?? '', read: () => text };
        setState('saved');
        const onChange = (read: () => string): void => {
          file.current.read = () => mark + read();
          setState('changed');
        };
        return box.current && openEditor(box.current, path, text.slice(mark.length), onChange);
      })
      .catch(setState);
    return () => {
      leaving.warning = undefined;
      opened.then((editor) => editor?.destroy());
    };
  }, []);

  async function save(): Promise<void> {
    const { etag, read } = file.current;
    const address = withQuery(`${files}/content`, { path, lint: path.endsWith('.php') ? 'php' : undefined });
    file.current.etag = (await (await send('PUT', address, new Blob([read()]), { 'If-Match': etag })).json()).etag;
    if (file.current.read === read) setState('saved');
    tell('Saved. You can undo this under Activity.');
  }

  if (state instanceof Error) {
    return (
      <Notice>
        {state.message} <a href={withQuery(`/api${files}/download`, { path })}>Download it</a>
      </Notice>
    );
  }
  return (
    <>
      {state === 'loading' && <Loading />}
      <div class="editor" ref={box} />
      {state !== 'loading' && (
        <Form submit="Save" run={save}>
          <span class="quiet">{state === 'changed' && 'Not saved yet'}</span>
        </Form>
      )}
    </>
  );
}
