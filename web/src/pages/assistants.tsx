// Apps that connect by OAuth.
import { Bot, Plus } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../lib/api';
import { clock } from '../lib/format';
import type { Key, List, McpState, Site } from '../lib/types';
import { Card, Copyable, Empty, Load, Notice, Page, When } from '../ui/basics';
import { Action, ask, close, show } from '../ui/overlay';
import { rightsColumns, rightsFields, rightsIn } from '../ui/rights';
import { Table } from '../ui/table';

export const Addresses = ({ of }: { of: McpState }): JSX.Element => (
  <>
    <Copyable label="Address for WordPress: content, media and shops" text={of.gatewayUrl} />
    <Copyable label="Address for hosting: sites, files, updates and backups" text={of.url} />
  </>
);

function Window({ of: waiting }: { of: NonNullable<McpState['window']> }): JSX.Element {
  const { registration, expiresAt } = waiting;
  if (!registration) {
    return (
      <Notice tone="busy">
        Waiting for one app until {clock(expiresAt)}.{' '}
        <Action kind="link" run={() => api('DELETE', '/mcp/connect-window').then(close)}>
          Stop waiting
        </Action>
      </Notice>
    );
  }
  return (
    <Notice tone="busy">
      <strong>{registration.name}</strong> ({registration.redirectHosts.join(', ')}) has come. Approve it on the page
      that it opens.{' '}
      <Action kind="link" run={() => api('DELETE', '/mcp/connect-window/registration')}>
        That is not my app
      </Action>
    </Notice>
  );
}

function Connecting(): JSX.Element {
  return (
    <Load from={useData<McpState>('/mcp', 2)}>
      {(state) => (
        <>
          <p class="quiet">
            In your assistant, add a connector or MCP server with one of these. It then sends you here to choose what it
            may do.
          </p>
          <Addresses of={state} />
          {state.unavailable && <Notice>{state.unavailable} Apps on this machine can.</Notice>}
          {state.window ? <Window of={state.window} /> : <Action run={connectApp}>Wait for another app</Action>}
        </>
      )}
    </Load>
  );
}

export async function connectApp(): Promise<void> {
  await api('POST', '/mcp/connect-window');
  show('Connect an app', <Connecting />);
}

async function edit(app: Key): Promise<void> {
  const { items } = await api<List<Site>>('GET', '/sites');
  ask({
    title: `What ${app.name} may do`,
    fields: rightsFields(items, app),
    submit: 'Save',
    run: (values) => api('PATCH', `/mcp/connections/${app.id}`, rightsIn(values)),
  });
}

const revoke = (app: Key): void =>
  ask({
    title: `Disconnect ${app.name}`,
    intro: 'It is cut off at once. Its changes stay, and can still be undone.',
    submit: 'Disconnect',
    danger: true,
    run: () => api('DELETE', `/mcp/connections/${app.id}`),
  });

export function Assistants(): JSX.Element {
  const connect = (
    <Action kind="primary" icon={Plus} run={connectApp}>
      Connect an app
    </Action>
  );
  return (
    <Page
      title="Assistants"
      intro={
        <>
          Apps that you have let in. Programs that cannot sign in use <a href="/keys">keys</a>.
        </>
      }
      actions={connect}
    >
      <Load from={useData<McpState>('/mcp', 3)}>
        {(state) => (
          <>
            {!state.enabled && (
              <Notice>
                MCP is switched off in the <a href="/settings">settings</a>, so no app can connect.
              </Notice>
            )}
            {state.window && <Window of={state.window} />}
            <Card>
              <Table
                rows={state.connections}
                empty={
                  <Empty icon={Bot} title="No app is connected">
                    Connect Claude, ChatGPT, Cursor or any other MCP client.
                  </Empty>
                }
                columns={{
                  App: (app) => (
                    <>
                      <span class="name">{app.name}</span>
                      <small>
                        {new URL(app.resource).pathname === '/mcp' ? 'Hosting' : 'WordPress'} · {app.redirectHost}
                      </small>
                    </>
                  ),
                  ...rightsColumns,
                  'Last call': (app) => <When time={app.lastUsedAt} />,
                  Actions: (app) => (
                    <>
                      <Action run={() => edit(app)}>Change</Action>
                      <Action run={() => revoke(app)}>Disconnect</Action>
                    </>
                  ),
                }}
              />
            </Card>
          </>
        )}
      </Load>
    </Page>
  );
}
