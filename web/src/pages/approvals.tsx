import { ShieldCheck } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { api, useData } from '../lib/api';
import { sentence } from '../lib/format';
import type { Difference, List } from '../lib/types';
import { Card, Empty, Facts, Load, Notice, Page, SiteLink, Status, When } from '../ui/basics';
import { Diff } from '../ui/diff';
import { Action, show, tell } from '../ui/overlay';
import { Pager, Table } from '../ui/table';

interface Approval {
  id: number;
  status: string;
  summary: string;
  siteSlug: string | null;
  createdBy: string;
  createdAt: number;
  decidedBy: string | null;
  preview: {
    call: string;
    description?: string;
    input: Record<string, unknown>;
    diff: Difference[] | null;
    noUndo?: string | null;
  };
}

function Preview({ of: { call, description, input, diff, noUndo } }: { of: Approval['preview'] }): JSX.Element {
  const given = Object.entries(input).map(([name, value]) => [
    name,
    <code key={name}>{typeof value === 'string' ? value : JSON.stringify(value)}</code>,
  ]);
  return (
    <>
      {description && <p>{description}</p>}
      <Facts of={{ 'The call': <code>{call}</code>, ...Object.fromEntries(given) }} />
      {!!diff?.length && <Diff of={diff} />}
      {noUndo && <Notice>{noUndo}</Notice>}
    </>
  );
}

function Waiting({ approval }: { approval: Approval }): JSX.Element {
  async function decide(approve: boolean): Promise<void> {
    await api('POST', `/approvals/${approval.id}/decision`, { approve });
    tell(approve ? 'Approved. The call is being made.' : 'Refused. Nothing was done.');
  }
  const intro = (
    <>
      <strong>{approval.createdBy}</strong> · <SiteLink slug={approval.siteSlug} /> · <When time={approval.createdAt} />
    </>
  );
  return (
    <Card title={sentence(approval.summary)} intro={intro}>
      <Preview of={approval.preview} />
      <div class="actions">
        <Action run={() => decide(false)}>Refuse</Action>
        <Action kind="primary" run={() => decide(true)}>
          Approve
        </Action>
      </div>
    </Card>
  );
}

export function Approvals(): JSX.Element {
  const [offset, setOffset] = useState(0);
  const all = useData<List<Approval>>(`/approvals?offset=${offset}`).data;
  const ended = all?.items.filter(({ status }) => status !== 'pending') ?? [];
  return (
    <Page title="Approvals" intro="Calls of assistants that must ask first. An approval covers that exact call, once.">
      <Load from={useData<List<Approval>>('/approvals?status=pending&limit=200', 3)}>
        {({ items }) =>
          items.length ? (
            // Oldest first, so that a new one never slides under the pointer.
            items.toReversed().map((approval) => <Waiting key={approval.id} approval={approval} />)
          ) : (
            <Card>
              <Empty icon={ShieldCheck} title="Nothing is waiting for you">
                Switch on “Ask me first” for an <a href="/assistants">assistant</a>, and its risky calls stop here.
              </Empty>
            </Card>
          )
        }
      </Load>
      {all && (ended.length > 0 || offset > 0) && (
        <Card title="Earlier">
          <Table
            rows={ended}
            columns={{
              Call: (one) => (
                <Action kind="link" run={() => show(sentence(one.summary), <Preview of={one.preview} />, true)}>
                  {sentence(one.summary)}
                </Action>
              ),
              'Asked by': (one) => one.createdBy,
              Outcome: (one) => (
                <>
                  <Status of={one.status} /> {one.decidedBy && `by ${one.decidedBy}`}
                </>
              ),
              When: (one) => <When time={one.createdAt} />,
            }}
          />
          <Pager offset={offset} total={all.total} onChange={setOffset} />
        </Card>
      )}
    </Page>
  );
}
