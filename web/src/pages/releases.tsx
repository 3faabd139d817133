import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';

import { api, refresh, useData } from '../lib/api';
import { Card, Facts, Load, Notice, Page, Status, When } from '../ui/basics';
import { Action, ask } from '../ui/overlay';
import { Table } from '../ui/table';

interface Version {
  version: string;
  latest: { version: string; notes: string | null } | null;
  updateAvailable: boolean;
  checkedAt: number | null;
  error: string | null;
}

interface Update {
  phase: string;
  from: string;
  to: string;
  startedAt: number;
  error: string | null;
}

function update(version: string): void {
  ask({
    title: `Update to ${version}`,
    intro:
      'Sites keep serving, and the panel takes no changes for a moment. If the new version does not come up, this one and its data come back.',
    submit: 'Update',
    run: () => api('POST', '/system/update', { version }),
  });
}

function Installed({
  version,
  latest,
  updateAvailable,
  checkedAt,
  error,
  isRunning,
}: Version & { isRunning: boolean }): JSX.Element {
  const about = useData<{ hostname: string; store: string; startedAt: number }>('/system/about').data;
  const actions = !isRunning && (
    <>
      <Action run={() => api('POST', '/system/update/check')}>Look for an update</Action>
      {updateAvailable && latest && (
        <Action kind="primary" run={() => update(latest.version)}>
          Update to {latest.version}
        </Action>
      )}
    </>
  );
  return (
    <Card
      title={`Platen ${version}`}
      intro={updateAvailable ? latest?.notes : latest && 'This is the newest release.'}
      actions={actions}
    >
      {error && <Notice>{error}</Notice>}
      <Facts
        of={{
          'Last looked': <When time={checkedAt} />,
          Machine: about?.hostname,
          Store: about && (about.store === 'sqlite' ? 'SQLite' : 'PostgreSQL'),
          Started: <When time={about?.startedAt ?? null} otherwise="" />,
        }}
      />
    </Card>
  );
}

export function Releases(): JSX.Element {
  // Platen does not answer while it tries the new release, which is no error here.
  const status = useData<{ running: boolean; log: string[]; history: Update[] }>('/system/update/status', 2).data;
  const isRunning = status?.running ?? false;
  useEffect(() => (isRunning ? () => void refresh() : undefined), [isRunning]);
  return (
    <Page title="Platen updates" intro="Only a release that is signed with your feed’s key is installed.">
      {isRunning && <Notice>Platen is updating itself. {status?.log.at(-1)?.replace(/^\S+ /, '')}</Notice>}
      <Load from={useData<Version>('/system/version')}>
        {(version) => <Installed {...version} isRunning={isRunning} />}
      </Load>
      {!!status?.history.length && (
        <Card title="Earlier updates">
          <Table
            rows={status.history}
            columns={{
              Update: (one) => `${one.from} to ${one.to}`,
              Outcome: (one) => (
                <>
                  <Status of={one.phase} />
                  {one.error && <small>{one.error}</small>}
                </>
              ),
              When: (one) => <When time={one.startedAt} />,
            }}
          />
        </Card>
      )}
    </Page>
  );
}
