import { FolderKey, Plus, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../../lib/api';
import { Badge, Card, Copyable, Empty, Facts, Load, Notice, When } from '../../ui/basics';
import type { Field, Values } from '../../ui/form';
import { Action, ask, show } from '../../ui/overlay';
import { Table } from '../../ui/table';
import type { TabProps } from './site';

interface Login {
  id: number;
  username: string;
  folder: string;
  expiresAt: number | null;
  expired: boolean;
}

interface Access {
  enabled: boolean;
  detail: string | null;
  applied: boolean;
  paused: boolean;
  endpoint: { host: string; sftpPort: number; ftpsPort: number; hostKeys: string[] };
  users: Login[];
}

/** As a datetime-local input has it. */
const localTime = (time: number): string =>
  new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

const limitFields = (login?: Login): Field[] => [
  {
    name: 'folder',
    label: 'Folder',
    optional: true,
    value: login?.folder,
    hint: 'Such as wp-content/uploads. Empty for the whole site.',
  },
  {
    name: 'ends',
    label: 'Ends',
    type: 'datetime-local',
    optional: true,
    value: login?.expiresAt && localTime(login.expiresAt),
  },
];

const limitsIn = (values: Values): object => ({
  folder: values.text('folder'),
  expiresAt: values.given('ends') ? new Date(values.text('ends')).getTime() : null,
});

async function showPassword(path: string, body?: object): Promise<void> {
  const { user, password } = await api<{ user: Login; password: string }>('POST', path, body);
  show(`The password of ${user.username}`, <Copyable label="It is shown only now" text={password} />);
}

function actionsFor(users: string, login: Login): JSX.Element {
  const [path, name, intro] = [`${users}/${login.id}`, login.username, 'The site’s open sessions are ended.'];
  const edit = (): void =>
    ask({
      title: `Edit ${name}`,
      intro,
      fields: limitFields(login),
      submit: 'Save',
      run: (values) => api('PATCH', path, limitsIn(values)),
    });
  const renew = (): void =>
    ask({ title: `A new password for ${name}`, intro, submit: 'Replace', run: () => showPassword(`${path}/password`) });
  const remove = (): void =>
    ask({ title: `Remove ${name}`, intro, submit: 'Remove', danger: true, run: () => api('DELETE', path) });
  return (
    <>
      <Action run={edit}>Edit</Action>
      <Action run={renew}>New password</Action>
      <Action kind="icon" icon={Trash2} label={`Remove ${name}`} run={remove} />
    </>
  );
}

export function Logins({ site }: TabProps): JSX.Element {
  const users = `/sites/${site.slug}/ftp/users`;
  const add = (): void =>
    ask({
      title: 'New login',
      fields: [
        { name: 'username', label: 'User name', hint: 'Lower-case letters, digits, dots and dashes.' },
        ...limitFields(),
      ],
      submit: 'Create login',
      run: (values) => showPassword(users, { username: values.text('username').trim(), ...limitsIn(values) }),
    });
  return (
    <Load from={useData<Access>(`/sites/${site.slug}/ftp`, 15)}>
      {({ endpoint, ...access }) => (
        <>
          {access.detail && <Notice>{access.detail}</Notice>}
          {access.paused && <Notice>The logins are paused while a job replaces the site’s files.</Notice>}
          {!access.applied && <Notice>The server does not have the last change yet.</Notice>}
          <Card
            title="Logins"
            intro="Each reaches this site, or one of its folders, over SFTP and FTPS."
            actions={
              access.enabled && (
                <Action kind="primary" icon={Plus} run={add}>
                  New login
                </Action>
              )
            }
          >
            <Table
              rows={access.users}
              empty={<Empty icon={FolderKey} title="No logins yet" />}
              columns={{
                User: (login) => <span class="name">{login.username}</span>,
                Folder: (login) => login.folder || 'The whole site',
                Ends: (login) => (login.expired ? <Badge>Ended</Badge> : <When time={login.expiresAt} />),
                Actions: (login) => actionsFor(users, login),
              }}
            />
          </Card>
          {access.users.length > 0 && (
            <Card title="Where to connect">
              <Facts
                of={{
                  Host: endpoint.host,
                  'SFTP port': endpoint.sftpPort,
                  'FTPS port': `${endpoint.ftpsPort}, with explicit TLS`,
                  'Host keys': endpoint.hostKeys.map((key) => (
                    <div key={key}>
                      <code>{key}</code>
                    </div>
                  )),
                }}
              />
            </Card>
          )}
        </>
      )}
    </Load>
  );
}
