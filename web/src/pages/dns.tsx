import type { JSX } from 'preact';

import { api, useData } from '../lib/api';
import { count } from '../lib/format';
import type { Job } from '../lib/types';
import { Card, Load, Page, Status, When } from '../ui/basics';
import { showJob } from '../ui/job-log';
import { Action, ask, tell } from '../ui/overlay';
import { Table } from '../ui/table';

interface Names {
  serverId: number;
  name: string;
  devDomain: string;
  wildcard: { on: boolean; state: string; expiresAt: number | null; error: string | null };
}

async function tryToken(method: string, path: string, body?: object): Promise<void> {
  const { error, zoneCount } = await api<{ error: string | null; zoneCount: number }>(method, path, body);
  if (error) throw new Error(error);
  tell(`The token works, and reaches ${count(zoneCount, 'zone')}.`);
}

function storeToken(): void {
  ask({
    title: 'Cloudflare token',
    intro: 'Make one in Cloudflare, from the template “Edit zone DNS”. It is never shown again.',
    fields: [{ name: 'token', label: 'Token', type: 'password' }],
    submit: 'Check and store',
    run: (values) => tryToken('PUT', '/dns/token', { token: values.text('token') }),
  });
}

function eraseToken(): void {
  const intro = 'The records stay, but wildcard certificates are no longer renewed.';
  ask({ title: 'Erase the token', intro, submit: 'Erase', danger: true, run: () => api('DELETE', '/dns/token') });
}

function toggle({ serverId, devDomain, wildcard }: Names): void {
  ask({
    title: `${wildcard.on ? 'Drop' : 'Get'} the certificate for *.${devDomain}`,
    intro: `The sites without a domain of their own move to ${wildcard.on ? 'plain HTTP' : 'HTTPS'}, and their links are rewritten.`,
    submit: wildcard.on ? 'Drop it' : 'Get it',
    run: async () =>
      showJob((await api<{ job: Job }>('PUT', `/dns/servers/${serverId}/wildcard`, { on: !wildcard.on })).job),
  });
}

export function Dns(): JSX.Element {
  return (
    <Page
      title="DNS"
      intro="With a token, Platen writes the records of your sites and their mail. Without, it names them."
    >
      <Load from={useData<{ tokenSet: boolean; servers: Names[] }>('/dns', 15)}>
        {({ tokenSet, servers }) => (
          <>
            <Card title="Cloudflare" intro={tokenSet ? 'A token is stored.' : 'There is no token.'}>
              <div class="row">
                <Action kind={tokenSet ? undefined : 'primary'} run={storeToken}>
                  {tokenSet ? 'Replace the token' : 'Store a token'}
                </Action>
                {tokenSet && <Action run={() => tryToken('POST', '/dns/check')}>Check</Action>}
                {tokenSet && <Action run={eraseToken}>Erase</Action>}
              </div>
            </Card>
            <Card
              title="HTTPS for development names"
              intro="One certificate covers all those of a server, and is renewed by itself."
            >
              <Table
                rows={servers}
                columns={{
                  Server: (one) => (
                    <>
                      <span class="name">{one.name}</span>
                      <small>*.{one.devDomain}</small>
                    </>
                  ),
                  Certificate: ({ wildcard }) => (
                    <>
                      <Status of={wildcard.state} />
                      {wildcard.error && <small>{wildcard.error}</small>}
                    </>
                  ),
                  Ends: ({ wildcard }) => <When time={wildcard.expiresAt} otherwise="–" />,
                  Actions: (one) =>
                    (tokenSet || one.wildcard.on) && (
                      <Action run={() => toggle(one)}>{one.wildcard.on ? 'Switch off' : 'Switch on'}</Action>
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
