import { KeyRound, Plus } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../lib/api';
import type { Key, List, McpState, Site } from '../lib/types';
import { Badge, Card, Copyable, Empty, Load, Notice, Page, Status, When } from '../ui/basics';
import type { Values } from '../ui/form';
import { Action, ask, show } from '../ui/overlay';
import { rightsColumns, rightsFields, rightsIn } from '../ui/rights';
import { Table } from '../ui/table';
import { Addresses } from './assistants';

interface Request {
  ts: number;
  keyName: string | null;
  method: string;
  path: string;
  status: number;
  ip: string;
}

export async function createKey(): Promise<void> {
  const [{ items }, mcp] = await Promise.all([api<List<Site>>('GET', '/sites'), api<McpState>('GET', '/mcp')]);
  async function create(values: Values): Promise<void> {
    const days = Number(values.text('days'));
    const body = {
      name: values.text('name'),
      ...rightsIn(values),
      expiresAt: days ? Date.now() + days * 86_400_000 : undefined,
    };
    const { token } = await api<{ token: string }>('POST', '/api-keys', body);
    show(
      'Your new key',
      <>
        <Notice>It is shown only this once. Send it as the header Authorization: Bearer.</Notice>
        <Copyable label="Key" text={token} />
        <Addresses of={mcp} />
      </>,
    );
  }
  ask({
    title: 'New key',
    fields: [
      {
        name: 'name',
        label: 'Name',
        hint: 'Of the assistant or program that gets it. Its changes are listed under this.',
      },
      ...rightsFields(items),
      {
        name: 'days',
        label: 'Expires',
        type: 'select',
        options: [
          ['0', 'Never'],
          ['30', 'In 30 days'],
          ['90', 'In 90 days'],
          ['365', 'In a year'],
        ],
      },
    ],
    submit: 'Make the key',
    run: create,
  });
}

const revoke = (key: Key): void =>
  ask({
    title: `Revoke ${key.name}`,
    intro: 'It stops working at once, for good.',
    submit: 'Revoke',
    danger: true,
    run: () => api('DELETE', `/api-keys/${key.id}`),
  });

export function Keys(): JSX.Element {
  return (
    <Page
      title="Keys"
      intro="For scripts, and for assistants that cannot sign in."
      actions={
        <Action kind="primary" icon={Plus} run={createKey}>
          New key
        </Action>
      }
    >
      <Card>
        <Load from={useData<List<Key>>('/api-keys')}>
          {({ items }) => (
            <Table
              rows={items}
              empty={<Empty icon={KeyRound} title="No keys yet" />}
              columns={{
                Key: (key) => <span class="name">{key.name}</span>,
                ...rightsColumns,
                'Last call': (key) => <When time={key.lastUsedAt} />,
                Expires: (key) => (key.state === 'active' ? <When time={key.expiresAt} /> : <Status of={key.state} />),
                Actions: (key) => key.state === 'active' && <Action run={() => revoke(key)}>Revoke</Action>,
              }}
            />
          )}
        </Load>
      </Card>
      <Card title="Latest calls to the panel">
        <Load from={useData<List<Request>>('/api-keys/activity?limit=15', 10)}>
          {({ items }) => (
            <Table
              rows={items}
              empty={<p class="quiet">None yet.</p>}
              columns={{
                Call: (one) => (
                  <code>
                    {one.method} {one.path}
                  </code>
                ),
                By: (one) => one.keyName ?? `A stranger at ${one.ip}`,
                Answer: (one) => <Badge tone={one.status < 400 ? 'good' : 'bad'}>{one.status}</Badge>,
                When: (one) => <When time={one.ts} />,
              }}
            />
          )}
        </Load>
      </Card>
    </Page>
  );
}
