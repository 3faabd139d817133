import { Download, File, Folder, FolderOpen, Pencil, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { api, send, upload, useData, withQuery } from '../../lib/api';
import { bytes } from '../../lib/format';
import { Empty, Load, Notice, When } from '../../ui/basics';
import { Action, ask } from '../../ui/overlay';
import { Pager, Table, pageSize } from '../../ui/table';
import { FileEditor } from './file-editor';
import type { TabProps } from './site';

interface Entry {
  name: string;
  type: string;
  targetType: string | null;
  size: number;
  mtimeMs: number;
}

const isFolder = (entry: Entry): boolean => (entry.targetType ?? entry.type) === 'dir';

/** `files` is the path of the site's file API and, as it happens, of this page. */
function FolderView({ files, folder }: { files: string; folder: string }): JSX.Element {
  const [offset, setOffset] = useState(0);
  const listing = useData<{ entries: Entry[]; truncated: boolean }>(withQuery(files, { path: folder }));
  const within = (name: string): string => (folder ? `${folder}/${name}` : name);
  const named = (title: string, run: (path: string) => unknown, value = ''): void =>
    ask({
      title,
      fields: [{ name: 'name', label: 'Name', value }],
      submit: 'Save',
      run: (values) => run(within(values.text('name').trim())),
    });
  const newFile = (path: string): unknown =>
    send('PUT', withQuery(`${files}/content`, { path }), new Blob(), { 'If-None-Match': '*' });
  const addFile = (): void =>
    ask({
      title: 'Upload a file',
      fields: [
        { name: 'file', label: 'File', type: 'file' },
        { name: 'overwrite', label: 'Replace one of the same name', type: 'checkbox' },
      ],
      submit: 'Upload',
      run: (values) =>
        upload(`${files}/uploads/${crypto.randomUUID()}`, values.file('file'), {
          path: within(values.file('file').name),
          overwrite: values.flag('overwrite'),
        }),
    });
  const remove = ({ name }: Entry): void =>
    ask({
      title: `Delete ${name}`,
      intro: 'You can undo this under Activity.',
      submit: 'Delete',
      danger: true,
      run: () => api('POST', `${files}/delete`, { paths: [within(name)] }),
    });
  const rename = ({ name }: Entry): void =>
    named(`Rename ${name}`, (to) => api('POST', `${files}/move`, { from: within(name), to }), name);

  return (
    <>
      <div class="row">
        <Action run={() => named('New file', newFile)}>New file</Action>
        <Action run={() => named('New folder', (path) => api('POST', `${files}/mkdir`, { path }))}>New folder</Action>
        <Action run={addFile}>Upload</Action>
      </div>
      <Load from={listing}>
        {({ entries, truncated }) => (
          <>
            {truncated && <Notice>This folder has more entries than can be listed.</Notice>}
            <Table
              rows={entries
                .toSorted((one, other) => Number(isFolder(other)) - Number(isFolder(one)))
                .slice(offset, offset + pageSize)}
              empty={<Empty icon={FolderOpen} title="This folder is empty" />}
              columns={{
                Name: (entry) => (
                  <a
                    class="name"
                    href={withQuery(files, { [isFolder(entry) ? 'folder' : 'file']: within(entry.name) })}
                  >
                    {isFolder(entry) ? <Folder /> : <File />} {entry.name}
                  </a>
                ),
                Size: (entry) => (isFolder(entry) ? '–' : bytes(entry.size)),
                Changed: (entry) => <When time={entry.mtimeMs} />,
                Actions: (entry) => (
                  <>
                    <a
                      class="button icon"
                      aria-label={`Download ${entry.name}`}
                      href={withQuery(`/api${files}/download`, { path: within(entry.name) })}
                    >
                      <Download />
                    </a>
                    <Action kind="icon" icon={Pencil} label={`Rename ${entry.name}`} run={() => rename(entry)} />
                    <Action kind="icon" icon={Trash2} label={`Delete ${entry.name}`} run={() => remove(entry)} />
                  </>
                ),
              }}
            />
            <Pager offset={offset} total={entries.length} onChange={setOffset} />
          </>
        )}
      </Load>
    </>
  );
}

export function Files({ site, query }: TabProps): JSX.Element {
  const files = `/sites/${site.slug}/files`;
  const file = query.get('file');
  const path = file ?? query.get('folder') ?? '';
  const parts = [site.slug, ...path.split('/').filter(Boolean)];
  return (
    <section class="card files">
      <nav class="crumbs" aria-label="Folders">
        {parts.slice(0, -1).map((name, index) => (
          <a key={index} href={withQuery(files, { folder: parts.slice(1, index + 1).join('/') })}>
            {name}
          </a>
        ))}
        <strong>{parts.at(-1)}</strong>
      </nav>
      {file ? (
        <FileEditor key={file} files={files} path={file} />
      ) : (
        <FolderView key={path} files={files} folder={path} />
      )}
    </section>
  );
}
