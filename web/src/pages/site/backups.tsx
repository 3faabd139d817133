import { Archive } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { useData } from '../../lib/api';
import { bytes, moment, words } from '../../lib/format';
import type { List } from '../../lib/types';
import { Card, Empty, Load, Status } from '../../ui/basics';
import { startJob } from '../../ui/job-log';
import { Action, ask } from '../../ui/overlay';
import { Pager, Table, pageSize } from '../../ui/table';
import { cloneSite } from './forms';
import type { TabProps } from './site';

interface Backup {
  id: number;
  type: string;
  status: string;
  note: string | null;
  sizeBytes: number | null;
  filesPresent: boolean;
  serverId: number;
  copies: { status: string; destinationId: number }[];
  createdAt: number;
}

const types: Record<string, string> = {
  pre_update: 'Before an update',
  pre_restore: 'Before a restore',
  checkpoint: 'Before a command',
};
const copyOf = (backup: Backup): Backup['copies'][number] | undefined =>
  backup.copies.find(({ status }) => status === 'complete');

function restore(backup: Backup): void {
  ask({
    title: `Restore the backup of ${moment(backup.createdAt)}`,
    intro: 'The site as it is now is backed up first, so this can be taken back.',
    fields: [
      { name: 'filesOnly', label: 'Only the files', type: 'checkbox', hint: 'The database stays as it is.' },
      {
        ...{ name: 'discardNewer', label: 'Discard newer orders, users and comments', type: 'checkbox' },
        hint: 'Without this, the restore is refused if there are any.',
        when: (values) => !values.flag('filesOnly'),
      },
    ],
    submit: 'Restore',
    danger: true,
    run: (values) =>
      startJob(
        'POST',
        `/backups/${backup.id}/restore`,
        values.flag('filesOnly') ? { part: 'files' } : { discardNewer: values.flag('discardNewer') },
      ),
  });
}

export function Backups({ site }: TabProps): JSX.Element {
  const [offset, setOffset] = useState(0);
  const path = `/sites/${site.slug}/backups`;
  const backUp = (): void =>
    ask({
      title: 'Back up now',
      fields: [{ name: 'note', label: 'Note', optional: true }],
      submit: 'Back up',
      run: (values) => startJob('POST', path, { note: values.given('note') }),
    });
  function actionsFor(backup: Backup): JSX.Element | false {
    if (backup.status !== 'complete') return false;
    if (!backup.filesPresent || backup.serverId !== site.serverId) {
      return (
        <Action
          run={() =>
            startJob('POST', `/backups/${backup.id}/fetch`, {
              destinationId: backup.filesPresent ? undefined : copyOf(backup)?.destinationId,
            })
          }
        >
          {backup.filesPresent ? 'Fetch from the other server' : 'Fetch from off-site'}
        </Action>
      );
    }
    return (
      <>
        <a class="button" href={`/api/backups/${backup.id}/download`}>
          Download
        </a>
        <Action run={() => cloneSite(site, backup.id)}>Open as a copy</Action>
        <Action run={() => restore(backup)}>Restore</Action>
      </>
    );
  }
  return (
    <Card
      title="Backups"
      actions={
        <Action kind="primary" run={backUp}>
          Back up now
        </Action>
      }
    >
      <Load from={useData<List<Backup>>(`${path}?limit=${pageSize}&offset=${offset}`, 10)}>
        {({ items, total }) => (
          <>
            <Table
              rows={items}
              empty={
                <Empty icon={Archive} title="No backups yet">
                  The first is taken tonight, or now if you ask.
                </Empty>
              }
              columns={{
                Taken: (backup) => (
                  <>
                    <span class="name">{moment(backup.createdAt)}</span>
                    <small>{backup.note ?? types[backup.type] ?? words(backup.type)}</small>
                  </>
                ),
                Status: (backup) => <Status of={backup.status} />,
                Size: (backup) => bytes(backup.sizeBytes),
                'Off-site': (backup) => (copyOf(backup) ? 'Yes' : words(backup.copies[0]?.status ?? 'no')),
                Actions: actionsFor,
              }}
            />
            <Pager offset={offset} total={total} onChange={setOffset} />
          </>
        )}
      </Load>
    </Card>
  );
}
