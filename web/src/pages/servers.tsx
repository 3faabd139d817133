import { Plus, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../lib/api';
import { bytes, count } from '../lib/format';
import type { Job, List, Server } from '../lib/types';
import { Badge, Card, Copyable, Facts, Load, Page, Status, When } from '../ui/basics';
import type { Field, Values } from '../ui/form';
import { showJob, startJob } from '../ui/job-log';
import { Action, ask, show } from '../ui/overlay';
import { Table } from '../ui/table';

interface Check {
  name: string;
  ok: boolean;
  detail: string;
}

interface Info {
  os: string;
  cpus: number;
  memTotalBytes: number;
  diskFreeBytes: number;
  platenVersion: string;
  phpVersions: string[];
}

const fields: Field[] = [
  { name: 'name', label: 'Name' },
  { name: 'sshHost', label: 'SSH host' },
  { name: 'sshPort', label: 'SSH port', type: 'number', value: 22 },
  { name: 'sshUser', label: 'SSH user', value: 'root', hint: 'Any other than root needs sudo without a password.' },
  { name: 'devDomain', label: 'Development domain', hint: 'Each site gets a name below it.' },
  { name: 'publicIp', label: 'Public IP address', optional: true },
];

const read = (values: Values): object => Object.fromEntries(fields.map(({ name }) => [name, values.given(name)]));

async function addServer(): Promise<void> {
  const { publicKey } = await api<{ publicKey: string }>('GET', '/servers/ssh-public-key');
  ask({
    title: 'Add a server',
    intro: 'It must be Debian 12, with this key in the authorized_keys of root, or of its SSH user if Platen is there.',
    lead: <Copyable label="The panel’s key" text={publicKey} />,
    fields: [
      ...fields,
      { name: 'provision', label: 'Install Platen and the hosting packages', type: 'checkbox', value: true },
    ],
    submit: 'Add server',
    async run(values) {
      const { job } = await api<{ job?: Job }>('POST', '/servers', {
        ...read(values),
        provision: values.flag('provision'),
      });
      if (job) showJob(job);
    },
  });
}

function edit(server: Server): void {
  const own = fields.filter(({ name }) => server.sshHost || !name.startsWith('ssh'));
  const retrust: Field = {
    name: 'retrust',
    label: 'Trust the host key that answers now',
    type: 'checkbox',
    hint: `The pinned one is ${server.hostKeySha256}.`,
  };
  ask({
    title: `Edit ${server.name}`,
    fields: [
      ...own.map((field) => ({ ...field, value: server[field.name as keyof Server] })),
      ...(server.sshHost ? [retrust] : []),
    ],
    submit: 'Save',
    run: (values) => api('PATCH', `/servers/${server.id}`, { ...read(values), retrustHostKey: values.flag('retrust') }),
  });
}

async function check({ id, name }: Server): Promise<void> {
  const { checks } = await api<{ checks: Check[] }>('POST', `/servers/${id}/test`);
  const verdict = ({ ok }: Check): JSX.Element => <Badge tone={ok ? 'good' : 'bad'}>{ok ? 'Passed' : 'Failed'}</Badge>;
  show(
    `Checks of ${name}`,
    <Table rows={checks} columns={{ Check: (one) => one.name, Result: verdict, Detail: (one) => one.detail }} />,
    true,
  );
}

function relocate({ id, name }: Server): void {
  ask({
    title: `Relocate the backups of ${name}`,
    fields: [{ name: 'to', label: 'Folder', hint: 'An empty one, such as on a disk of its own.' }],
    submit: 'Relocate',
    run: (values) => startJob('POST', `/servers/${id}/backups/relocate`, { to: values.text('to') }),
  });
}

function remove({ id, name }: Server): void {
  ask({
    title: `Remove ${name}`,
    intro: 'Platen stops its services there, and forgets it.',
    fields: [{ name: 'force', label: 'Even if it holds backups, or forwards a moved site', type: 'checkbox' }],
    submit: 'Remove',
    danger: true,
    run: (values) => api('DELETE', `/servers/${id}?force=${values.flag('force')}`),
  });
}

function Machine({ id }: Server): JSX.Element {
  const storage = useData<{ path: string; usedBytes: number }>(`/servers/${id}/storage`).data;
  return (
    <Load from={useData<Info>(`/servers/${id}/info`)}>
      {(info) => (
        <Facts
          of={{
            Machine: `${info.os}, ${count(info.cpus, 'processor')}, ${bytes(info.memTotalBytes)} of memory`,
            'Free disk': bytes(info.diskFreeBytes),
            Software: `Platen ${info.platenVersion}, PHP ${info.phpVersions.join(', ')}`,
            Backups: storage && `${bytes(storage.usedBytes)} in ${storage.path}`,
          }}
        />
      )}
    </Load>
  );
}

function ServerCard({ server }: { server: Server }): JSX.Element {
  const intro = (
    <>
      <Status of={server.status} /> {count(server.sitesCount, 'site')} at *.{server.devDomain}
      {server.publicIp && ` (${server.publicIp})`}
    </>
  );
  const actions = (
    <>
      <Action run={() => check(server)}>Check</Action>
      <Action run={() => edit(server)}>Edit</Action>
      <Action run={() => relocate(server)}>Relocate backups</Action>
      {server.kind === 'ssh' && <Action run={() => startJob('POST', `/servers/${server.id}/update`)}>Update</Action>}
      {server.kind === 'ssh' && (
        <Action kind="icon" icon={Trash2} label={`Remove ${server.name}`} run={() => remove(server)} />
      )}
    </>
  );
  return (
    <Card title={server.name} intro={intro} actions={actions}>
      {server.status === 'ok' ? (
        <Machine {...server} />
      ) : (
        <Facts of={{ 'Last seen': <When time={server.lastSeenAt} />, Cause: server.lastError ?? '–' }} />
      )}
    </Card>
  );
}

export function Servers(): JSX.Element {
  const add = (
    <Action kind="primary" icon={Plus} run={addServer}>
      Add a server
    </Action>
  );
  return (
    <Page title="Servers" intro="The machines that run your sites." actions={add}>
      <Load from={useData<List<Server>>('/servers', 10)}>
        {({ items }) => items.map((server) => <ServerCard key={server.id} server={server} />)}
      </Load>
    </Page>
  );
}
