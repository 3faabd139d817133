import { CloudUpload, Plus, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../lib/api';
import { bytes, count } from '../lib/format';
import type { Destination, List } from '../lib/types';
import { Badge, Card, Copyable, Empty, Load, Notice, Page, When } from '../ui/basics';
import type { Field, Values } from '../ui/form';
import { Action, ask, tell } from '../ui/overlay';
import { Table } from '../ui/table';

const s3 = ['s3', 's3-compatible'];
const inputs: (Field & { of: string[]; isSecret?: boolean })[] = [
  { name: 'endpoint', label: 'Endpoint', of: ['s3-compatible'] },
  { name: 'region', label: 'Region', of: s3, optional: true, hint: 'Amazon needs it.' },
  { name: 'bucket', label: 'Bucket', of: s3 },
  { name: 'prefix', label: 'Folder', of: s3, optional: true },
  { name: 'accessKeyId', label: 'Access key ID', of: s3 },
  { name: 'secretAccessKey', label: 'Secret access key', type: 'password', of: s3, isSecret: true },
  { name: 'url', label: 'Address', of: ['webdav'] },
  { name: 'host', label: 'Host', of: ['sftp', 'ftp'] },
  { name: 'port', label: 'Port', of: ['sftp', 'ftp'], optional: true },
  { name: 'user', label: 'User name', of: ['sftp', 'ftp', 'webdav'] },
  { name: 'pass', label: 'Password', type: 'password', of: ['sftp', 'ftp', 'webdav'], isSecret: true, optional: true },
  { name: 'keyPem', label: 'Private key', type: 'lines', of: ['sftp'], isSecret: true, optional: true },
  { name: 'path', label: 'Folder', of: ['sftp', 'ftp', 'webdav'], optional: true },
];

async function test(path: string, body?: object): Promise<void> {
  const { checks } = await api<{ checks: { name: string; ok: boolean; detail: string }[] }>(
    'POST',
    `/backup-destinations${path}/test`,
    body,
  );
  const failed = checks.find(({ ok }) => !ok);
  if (failed) throw new Error(`The check “${failed.name}” failed. ${failed.detail}`);
}

async function showPassphrase({ id, name }: Destination): Promise<void> {
  const { password } = await api<{ password: string }>('POST', `/backup-destinations/${id}/passphrase`);
  ask({
    title: `The passphrase of ${name}`,
    lead: <Copyable label="Passphrase" text={password} />,
    intro:
      'Keep it away from this server, such as in a password manager. If the server is lost, nothing can be recovered without it.',
    submit: 'I have stored it',
    run: () => api('PATCH', `/backup-destinations/${id}`, { passphraseStored: true }),
  });
}

export const PassphraseReminder = ({ of }: { of: Destination }): JSX.Element => (
  <Notice>
    The backups at {of.name} cannot be recovered without their passphrase.{' '}
    <Action kind="link" run={() => showPassphrase(of)}>
      Store it now
    </Action>
  </Notice>
);

function addDestination(): void {
  async function add(values: Values): Promise<void> {
    const part = (secret: boolean): object =>
      Object.fromEntries(
        inputs.filter(({ isSecret = false }) => isSecret === secret).map(({ name }) => [name, values.given(name)]),
      );
    const body = {
      name: values.text('name'),
      provider: values.text('provider'),
      config: part(false),
      secrets: part(true),
    };
    await test('', body);
    await showPassphrase(await api('POST', '/backup-destinations', body));
  }
  ask({
    title: 'Add a destination',
    fields: [
      { name: 'name', label: 'Name' },
      {
        ...{ name: 'provider', label: 'Provider', type: 'select', value: 's3' },
        options: [
          ['s3', 'Amazon S3'],
          ['s3-compatible', 'S3-compatible storage'],
          ['sftp', 'SFTP'],
          ['ftp', 'FTP over TLS'],
          ['webdav', 'WebDAV'],
        ],
      },
      ...inputs.map((field) => ({ ...field, when: (values: Values) => field.of.includes(values.text('provider')) })),
    ],
    submit: 'Test and add',
    run: add,
  });
}

function actionsFor(destination: Destination): JSX.Element {
  const { id, name, enabled } = destination;
  const path = `/backup-destinations/${id}`;
  const intro = 'No more copies go there. Those that are there stay, but Platen no longer lists them.';
  return (
    <>
      <Action run={() => test(`/${id}`).then(() => tell(`${name} works.`))}>Test</Action>
      <Action run={() => api('PATCH', path, { enabled: !enabled })}>{enabled ? 'Pause' : 'Resume'}</Action>
      <Action run={() => showPassphrase(destination)}>Passphrase</Action>
      <Action
        kind="icon"
        icon={Trash2}
        label={`Remove ${name}`}
        run={() =>
          ask({ title: `Remove ${name}`, intro, submit: 'Remove', danger: true, run: () => api('DELETE', path) })
        }
      />
    </>
  );
}

export function Destinations(): JSX.Element {
  const add = (
    <Action kind="primary" icon={Plus} run={addDestination}>
      Add a destination
    </Action>
  );
  return (
    <Page title="Off-site backups" intro="Each backup is encrypted and copied to every destination." actions={add}>
      <Card>
        <Load from={useData<List<Destination>>('/backup-destinations', 10)}>
          {({ items }) => (
            <Table
              rows={items}
              empty={
                <Empty icon={CloudUpload} title="Backups are only on this server">
                  Add a destination, so that they outlive it.
                </Empty>
              }
              columns={{
                Destination: (one) => (
                  <>
                    <span class="name">{one.name}</span> {!one.enabled && <Badge tone="warn">Paused</Badge>}
                    <small>{one.providerLabel}</small>
                  </>
                ),
                Holds: ({ stats, lastError }) => (
                  <>
                    {count(stats.complete, 'backup')}, {bytes(stats.bytes)}{' '}
                    {stats.failed > 0 && <Badge tone="bad">{stats.failed} failed</Badge>}
                    {lastError && <small>{lastError}</small>}
                  </>
                ),
                'Last copy': (one) => <When time={one.lastSuccessAt} />,
                'Last drill': ({ lastDrill }) => (
                  <>
                    <When time={lastDrill?.at ?? null} /> {lastDrill?.ok === false && <Badge tone="bad">Failed</Badge>}
                  </>
                ),
                Actions: actionsFor,
              }}
            />
          )}
        </Load>
      </Card>
    </Page>
  );
}
