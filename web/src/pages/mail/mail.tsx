import { Send } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../../lib/api';
import { count } from '../../lib/format';
import { Card, Load, Notice, Page, SiteLink, Status } from '../../ui/basics';
import { Action, ask, tell } from '../../ui/overlay';
import { Table } from '../../ui/table';
import { Domains, publish, type Verdict } from './domains';
import { Messages, Queue } from './messages';

interface Sender {
  serverId: number;
  serverName: string;
  error?: string;
  mode?: string;
  ok?: boolean;
  detail?: string;
  hostname?: string;
  forward?: Verdict;
  reverse?: Verdict;
}

interface State {
  hourlyLimit: number;
  suspended: { siteSlug: string; reason: string }[];
}

function sendTest(servers: Sender[]): void {
  ask({
    title: 'Send a test',
    fields: [
      { name: 'from', label: 'From', type: 'email' },
      { name: 'to', label: 'To', type: 'email' },
      {
        name: 'serverId',
        label: 'Server',
        type: 'select',
        options: servers.map((one) => [String(one.serverId), one.serverName]),
      },
    ],
    submit: 'Send',
    async run(values) {
      await api('POST', '/mail/test', {
        from: values.text('from'),
        to: values.text('to'),
        serverId: values.text('serverId'),
      });
      tell('It is on its way. The log shows what becomes of it.');
    },
  });
}

function rename({ serverId, serverName, hostname }: Sender): void {
  const path = `/mail/servers/${serverId}/hostname`;
  ask({
    title: `The mail name of ${serverName}`,
    fields: [
      { name: 'hostname', label: 'Name', value: hostname, optional: true, hint: 'Its reverse DNS should be the same.' },
    ],
    submit: 'Save',
    async run(values) {
      const given = values.given('hostname');
      tell((await api<{ detail: string }>(given ? 'PUT' : 'DELETE', path, given && { hostname: given })).detail);
    },
  });
}

function nameOf({ mode, hostname, forward, reverse }: Sender): JSX.Element | string {
  if (mode !== 'relay') return '–';
  return (
    <>
      {hostname}
      {[forward, reverse].map((check, index) => check?.verdict !== 'ok' && <small key={index}>{check?.detail}</small>)}
    </>
  );
}

function Senders({ servers, canPublish }: { servers: Sender[]; canPublish: boolean }): JSX.Element {
  const actionsFor = (server: Sender): JSX.Element | false =>
    server.mode === 'relay' && (
      <>
        <Action run={() => rename(server)}>Rename</Action>
        {canPublish && server.forward?.verdict !== 'ok' && (
          <Action run={() => publish(server.hostname ?? '', `/mail/servers/${server.serverId}/publish-hostname`)}>
            Publish the name
          </Action>
        )}
      </>
    );
  return (
    <Card
      title="Servers"
      actions={
        <Action icon={Send} run={() => sendTest(servers)}>
          Send a test
        </Action>
      }
    >
      <Table
        rows={servers}
        columns={{
          Server: (server) => (
            <>
              <span class="name">{server.serverName}</span>{' '}
              <Status of={server.ok ? 'ok' : server.mode === 'none' ? 'off' : 'error'} />
              <small>{server.error ?? server.detail}</small>
            </>
          ),
          Name: nameOf,
          Actions: actionsFor,
        }}
      />
    </Card>
  );
}

export function Mail(): JSX.Element {
  const state = useData<State>('/mail/status').data;
  const intro =
    state && `What your sites send. Through a relay, each may reach ${count(state.hourlyLimit, 'recipient')} an hour.`;
  return (
    <Page title="Mail" intro={intro}>
      {state?.suspended.map(({ siteSlug, reason }) => (
        <Notice key={siteSlug}>
          The mail of <SiteLink slug={siteSlug} /> is suspended. {reason}{' '}
          <Action kind="link" run={() => api('PUT', `/sites/${siteSlug}/mail-suspension`, { suspended: false })}>
            Resume it
          </Action>
        </Notice>
      ))}
      <Load from={useData<{ servers: Sender[]; canPublish: boolean }>('/mail/setup')}>
        {(setup) => (
          <>
            <Senders {...setup} />
            <Domains canPublish={setup.canPublish} />
          </>
        )}
      </Load>
      <Queue />
      <Messages />
    </Page>
  );
}
