import { RefreshCw } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../../lib/api';
import { count, words } from '../../lib/format';
import { Badge, Card, Load, Notice, When } from '../../ui/basics';
import { startJob } from '../../ui/job-log';
import { Action, ask } from '../../ui/overlay';
import { Table } from '../../ui/table';
import type { TabProps } from './site';

interface Component {
  kind: string;
  slug?: string;
  title: string;
  status: string;
  version: string;
  updateVersion: string | null;
  vulnerabilities: { title: string; severity: string }[] | null;
}

interface Inventory {
  scannedAt: number | null;
  scanError: string | null;
  core: Component | null;
  plugins: Component[];
  themes: Component[];
}

function Security({ vulnerabilities: found }: Component): JSX.Element {
  if (!found?.length) return <span class="quiet">{found ? 'None known' : 'Unknown'}</span>;
  return (
    <>
      <Badge tone="bad">{found.length} known</Badge>
      <small>{found[0]?.title}</small>
    </>
  );
}

export function Components({ site }: TabProps): JSX.Element {
  const path = `/sites/${site.slug}/wp`;
  const update = (all: Component[]): void =>
    ask({
      title: `Update ${all.length === 1 ? all[0]?.title : `${all.length} things`}`,
      intro: 'The site is closed for a moment and backed up first. An update that breaks it is rolled back.',
      submit: 'Update',
      run: () =>
        startJob('POST', `${path}/bulk`, { ops: all.map(({ kind, slug }) => ({ kind, slug, action: 'update' })) }),
    });
  return (
    <Load from={useData<Inventory>(`${path}/status`)}>
      {({ scannedAt, scanError, core, plugins, themes }) => {
        const rows = [
          ...(core?.version ? [{ ...core, kind: 'core', title: 'WordPress', status: 'active' }] : []),
          ...plugins,
          ...themes,
        ];
        const outdated = site.external ? [] : rows.filter(({ updateVersion }) => updateVersion);
        const actions = (
          <>
            <Action icon={RefreshCw} run={() => api('POST', `${path}/scan`)}>
              Scan now
            </Action>
            {outdated.length > 0 && (
              <Action kind="primary" run={() => update(outdated)}>
                Install {count(outdated.length, 'update')}
              </Action>
            )}
          </>
        );
        return (
          <Card
            title="WordPress, plugins and themes"
            intro={
              <>
                Last scan: <When time={scannedAt} />
              </>
            }
            actions={actions}
          >
            {scanError && <Notice>{scanError}</Notice>}
            <Table
              rows={rows}
              columns={{
                Name: (one) => (
                  <>
                    <span class="name">{one.title}</span>
                    <small>
                      {words(one.kind)}, {one.status}
                    </small>
                  </>
                ),
                Version: (one) => (
                  <>
                    {one.version} {one.updateVersion && <Badge tone="warn">{one.updateVersion} available</Badge>}
                  </>
                ),
                Vulnerabilities: Security,
                Actions: (one) =>
                  outdated.includes(one) && (
                    <Action label={`Update ${one.title}`} run={() => update([one])}>
                      Update
                    </Action>
                  ),
              }}
            />
          </Card>
        );
      }}
    </Load>
  );
}
