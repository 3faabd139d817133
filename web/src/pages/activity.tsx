// What was changed, by whom, and the way back.
import { ChevronDown, History, Undo2 } from 'lucide-preact';
import { Fragment, type JSX } from 'preact';
import { useState } from 'preact/hooks';

import { ApiError, api, refresh, useData, withQuery } from '../lib/api';
import { clock, count, day, sentence, words } from '../lib/format';
import type { Difference, Key, List, McpState, Site } from '../lib/types';
import { Badge, Card, Empty, Filter, Load, Notice, Page, SiteLink } from '../ui/basics';
import { Diff } from '../ui/diff';
import { Action, ask, tell } from '../ui/overlay';
import { Pager, pageSize } from '../ui/table';

interface Change {
  id: number;
  siteSlug: string;
  summary: string;
  outcome: string;
  undoneBy: number | null;
  noUndo?: string;
  createdBy: string;
  createdAt: number;
}

const isStanding = (change: Change): boolean => !change.undoneBy && change.outcome !== 'not_written';
const longestPause = 30 * 60_000;

/** Neighbours by one caller on one site, on one day and without a long pause. */
function runsOf(changes: Change[]): [Change, ...Change[]][] {
  const runs: [Change, ...Change[]][] = [];
  for (const change of changes) {
    const last = runs.at(-1)?.at(-1);
    const goesOn =
      last?.createdBy === change.createdBy &&
      last.siteSlug === change.siteSlug &&
      last.createdAt - change.createdAt < longestPause &&
      day(last.createdAt) === day(change.createdAt);
    if (goesOn) runs.at(-1)?.push(change);
    else runs.push([change]);
  }
  return runs;
}

/** Newest first. It stops at the first that fails, and for one that was edited since, asks whether to go on. */
function undo(changes: Change[], conflict?: string): void {
  const [first] = changes;
  ask({
    title: conflict
      ? 'Undo it all the same?'
      : changes.length === 1
        ? 'Undo this change'
        : `Undo ${changes.length} changes`,
    intro:
      conflict ??
      `${changes.length === 1 ? `${sentence(first?.summary ?? '')}.` : 'The newest goes first.'} An undo can itself be undone.`,
    submit: conflict ? 'Overwrite and undo' : 'Undo',
    danger: !!conflict,
    async run() {
      let isWhole = true;
      for (let force = !!conflict; changes[0]; force = false, changes = changes.slice(1)) {
        try {
          const answer = await api<{ notApplied?: unknown }>('POST', `/changes/${changes[0].id}/undo`, { force });
          isWhole &&= !answer.notApplied;
        } catch (error) {
          refresh();
          const message = `${sentence(changes[0].summary)}: ${(error as Error).message}`;
          if (!force && error instanceof ApiError && error.status === 409 && /\bforce\b/.test(error.message))
            return undo(changes, message);
          throw new Error(message, { cause: error });
        }
      }
      tell(
        isWhole
          ? 'Undone.'
          : 'Undone, but WordPress did not take every value back. The newest change shows what it did.',
      );
    },
  });
}

function Details({ change }: { change: Change }): JSX.Element {
  return (
    <>
      {change.noUndo && <Notice>{change.noUndo}</Notice>}
      <Load from={useData<{ diff: Difference[] }>(`/changes/${change.id}`)}>{({ diff }) => <Diff of={diff} />}</Load>
    </>
  );
}

function Entry({ change }: { change: Change }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <div class="row">
        <time class="quiet">{clock(change.createdAt)}</time>
        <button class="disclosure grow" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <ChevronDown /> <span>{sentence(change.summary)}</span>
        </button>
        {change.outcome !== 'written' && <Badge tone="warn">{words(change.outcome)}</Badge>}
        {change.undoneBy && <Badge>Undone</Badge>}
        {isStanding(change) && (
          <Action icon={Undo2} run={() => undo([change])}>
            Undo
          </Action>
        )}
      </div>
      {isOpen && <Details change={change} />}
    </li>
  );
}

export function Timeline({ siteSlug, keyId }: { siteSlug?: string; keyId?: string }): JSX.Element {
  const [offset, setOffset] = useState(0);
  return (
    <Load from={useData<List<Change>>(withQuery('/changes', { siteSlug, keyId, offset, limit: pageSize }), 5)}>
      {({ items, total }) => (
        <>
          {items.length === 0 && (
            <Card>
              <Empty icon={History} title="No changes yet">
                Each edit of content or files appears here, with a way to undo it.
              </Empty>
            </Card>
          )}
          {runsOf(items).map((run, index, runs) => {
            const [{ createdAt, createdBy, siteSlug: slug }] = run;
            const standing = run.filter(isStanding);
            return (
              <Fragment key={run.at(-1)?.id}>
                {day(runs[index - 1]?.[0].createdAt ?? 0) !== day(createdAt) && <h2 class="day">{day(createdAt)}</h2>}
                <section class="card run">
                  <div class="row">
                    <span class="avatar" aria-hidden="true">
                      {[...createdBy][0]}
                    </span>
                    <p class="grow">
                      <strong>{createdBy}</strong> made {count(run.length, 'change')} on <SiteLink slug={slug} />
                    </p>
                    {standing.length > 1 && (
                      <Action icon={Undo2} run={() => undo(standing)}>
                        Undo all {standing.length}
                      </Action>
                    )}
                  </div>
                  <ol>
                    {run.map((change) => (
                      <Entry key={change.id} change={change} />
                    ))}
                  </ol>
                </section>
              </Fragment>
            );
          })}
          <Pager offset={offset} total={total} onChange={setOffset} />
        </>
      )}
    </Load>
  );
}

export function Activity(): JSX.Element {
  const [siteSlug, setSite] = useState('');
  const [keyId, setKey] = useState('');
  const sites = useData<List<Site>>('/sites').data?.items ?? [];
  const callers = [
    ...(useData<McpState>('/mcp').data?.connections ?? []),
    ...(useData<List<Key>>('/api-keys').data?.items ?? []),
  ];
  const filters = (
    <>
      <Filter
        label="Assistant"
        value={keyId}
        onChange={setKey}
        options={[['', 'Everyone'], ...callers.map(({ id, name }): [string, string] => [String(id), name])]}
      />
      <Filter
        label="Site"
        value={siteSlug}
        onChange={setSite}
        options={[['', 'All sites'], ...sites.map(({ slug }): [string, string] => [slug, slug])]}
      />
    </>
  );
  return (
    <Page title="Activity" intro="What your assistants changed, and the way back." actions={filters}>
      <Timeline key={`${siteSlug} ${keyId}`} siteSlug={siteSlug} keyId={keyId} />
    </Page>
  );
}
