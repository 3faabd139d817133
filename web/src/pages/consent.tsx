// The page that an app sends a person to, to be let in.
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { api, useData, type Loaded } from '../lib/api';
import type { Account, Level, List, Site } from '../lib/types';
import { Facts, Load, Notice } from '../ui/basics';
import { Form } from '../ui/form';
import { Action } from '../ui/overlay';
import { levelNames, rightsFields, rightsIn } from '../ui/rights';
import { Doorway } from './sign-in';

interface Ready {
  status: 'ready';
  client: { name: string; redirectHost: string; publisher: string | null };
  surface: 'panel' | 'gateway';
  site: string | null;
  requestedAccess: Level;
}
type Check = Ready | { status: 'closed' } | { status: 'error'; message: string; redirectTo: string | null };

function Choices({ asked, query, me }: { asked: Ready; query: string; me: Account }): JSX.Element {
  const sites = useData<List<Site>>('/sites');
  const [isDecided, setDecided] = useState(false);
  async function decide(decision: object): Promise<void> {
    const { redirectTo } = await api<{ redirectTo: string }>('POST', '/oauth/authorize/decision', {
      query,
      ...decision,
    });
    setDecided(true);
    location.assign(redirectTo);
  }
  if (isDecided) return <Notice tone="good">Your answer has gone to the app. You can close this page.</Notice>;
  return (
    <>
      <Facts
        of={{
          App: <strong>{asked.client.name}</strong>,
          ...(asked.client.publisher && { 'Published by': asked.client.publisher }),
          'Returns to': <strong>{asked.client.redirectHost}</strong>,
          Reaches:
            asked.surface === 'panel'
              ? 'Hosting: sites, files and backups'
              : `WordPress on ${asked.site ?? 'your sites'}`,
          'Asks for': levelNames[asked.requestedAccess],
          'Signed in as': me.username,
        }}
      />
      <p class="quiet">
        An app chooses its own name. Go on only if you have just begun this, and know where it returns to.
      </p>
      <Load from={sites}>
        {({ items }) => (
          <Form
            fields={rightsFields(asked.site ? null : items)}
            submit="Allow"
            run={(values) => decide({ approve: true, ...rightsIn(values) })}
          >
            <Action run={() => decide({ approve: false })}>Deny</Action>
          </Form>
        )}
      </Load>
    </>
  );
}

export function Consent({ query, me }: { query: string; me: Account }): JSX.Element {
  const [check, setCheck] = useState<Loaded<Check>>({});
  const load = (): Promise<void> =>
    api<Check>('POST', '/oauth/authorize/check', { query }).then(
      (data) => setCheck({ data }),
      (error: Error) => setCheck({ error }),
    );
  useEffect(() => void load(), [query]);
  // Only an app that describes itself at an address of its own can go on from here.
  const canGoOn = new URLSearchParams(query).get('client_id')?.startsWith('https://');
  return (
    <Doorway title="Connect an app">
      <Load from={check}>
        {(asked) =>
          asked.status === 'ready' ? (
            <Choices asked={asked} query={query} me={me} />
          ) : asked.status === 'error' ? (
            <>
              <Notice tone="bad">{asked.message} Nothing was granted.</Notice>
              {asked.redirectTo && <a href={asked.redirectTo}>Tell the app</a>}
            </>
          ) : (
            <>
              <Notice>Platen is not waiting for this app. If someone sent you this link, close it.</Notice>
              {canGoOn ? (
                <Form submit="I am connecting it myself" run={() => api('POST', '/mcp/connect-window').then(load)} />
              ) : (
                <p>
                  Under <a href="/assistants">Assistants</a>, choose Connect an app. Then remove Platen from the app,
                  and add it again.
                </p>
              )}
            </>
          )
        }
      </Load>
    </Doorway>
  );
}
