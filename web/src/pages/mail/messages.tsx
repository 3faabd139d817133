import { MailX, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { api, useData, withQuery } from '../../lib/api';
import { words } from '../../lib/format';
import type { List } from '../../lib/types';
import { Card, Empty, Filter, Load, SiteLink, Status, When } from '../../ui/basics';
import { Action, ask } from '../../ui/overlay';
import { Pager, Table, pageSize } from '../../ui/table';

interface Entry {
  serverId: number;
  queueId: string;
  siteSlug: string | null;
  createdAt: number;
}

type Waiting = Entry & { recipients: { address: string; reason: string | null }[] };
type Message = Entry & { from: string | null; to: string; status: string; detail: string };

const statuses = ['queued', 'sent', 'deferred', 'bounced', 'expired', 'rejected'];

function discard({ serverId, queueId }: Entry): void {
  ask({
    title: 'Discard the message',
    intro: 'It is never sent.',
    submit: 'Discard',
    danger: true,
    run: () => api('DELETE', `/mail/queue/${serverId}/${queueId}`),
  });
}

export function Queue(): JSX.Element | null {
  const items = useData<List<Waiting>>('/mail/queue?limit=100', 15).data?.items ?? [];
  if (items.length === 0) return null;
  const flush = (): Promise<unknown> =>
    Promise.all(
      [...new Set(items.map(({ serverId }) => serverId))].map((id) => api('POST', `/mail/queue/${id}/flush`)),
    );
  return (
    <Card title="Waiting" intro="A relay keeps trying for three days." actions={<Action run={flush}>Try now</Action>}>
      <Table
        rows={items}
        columns={{
          To: ({ recipients }) =>
            recipients.map(({ address, reason }) => (
              <div key={address}>
                {address}
                <small>{reason}</small>
              </div>
            )),
          Site: (one) => <SiteLink slug={one.siteSlug} />,
          Since: (one) => <When time={one.createdAt} />,
          Actions: (one) => (
            <Action kind="icon" icon={Trash2} label={`Discard ${one.queueId}`} run={() => discard(one)} />
          ),
        }}
      />
    </Card>
  );
}

export function Messages(): JSX.Element {
  const [view, setView] = useState({ search: '', status: '', offset: 0 });
  return (
    <Card
      title="Log"
      intro="One line for each recipient, for 30 days."
      actions={<Action run={() => api('POST', '/mail/ingest')}>Read the newest</Action>}
    >
      <div class="row">
        <input
          class="grow"
          type="search"
          aria-label="Search the log"
          placeholder="Search by address"
          value={view.search}
          onInput={(event) => setView({ ...view, search: event.currentTarget.value, offset: 0 })}
        />
        <Filter
          label="Outcome"
          value={view.status}
          options={[['', 'Any outcome'], ...statuses.map((name): [string, string] => [name, words(name)])]}
          onChange={(status) => setView({ ...view, status, offset: 0 })}
        />
      </div>
      <Load from={useData<List<Message>>(withQuery('/mail/messages', { ...view, limit: pageSize }), 15)}>
        {({ items, total }) => (
          <>
            <Table
              rows={items}
              empty={<Empty icon={MailX} title="No mail" />}
              columns={{
                To: (one) => (
                  <>
                    {one.to}
                    {one.from && <small>from {one.from}</small>}
                  </>
                ),
                Site: (one) => <SiteLink slug={one.siteSlug} />,
                Outcome: (one) => (
                  <>
                    <Status of={one.status} />
                    {one.status !== 'sent' && <small>{one.detail}</small>}
                  </>
                ),
                When: (one) => <When time={one.createdAt} />,
              }}
            />
            <Pager offset={view.offset} total={total} onChange={(offset) => setView({ ...view, offset })} />
          </>
        )}
      </Load>
    </Card>
  );
}
