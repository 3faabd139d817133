import { ExternalLink, Globe } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../../lib/api';
import type { SiteDetail } from '../../lib/types';
import { Badge, Load, Page } from '../../ui/basics';
import { Action } from '../../ui/overlay';
import { Timeline } from '../activity';
import { Health } from '../sites';
import { Backups } from './backups';
import { Files } from './files';
import { changeDomains } from './forms';
import { Logins } from './logins';
import { Overview } from './overview';
import { Traffic } from './traffic';
import { Components } from './updates';

export interface TabProps {
  site: SiteDetail;
  query: URLSearchParams;
}

const tabs: Record<string, { label: string; Tab: (props: TabProps) => JSX.Element; needsHosting?: boolean }> = {
  '': { label: 'Overview', Tab: Overview },
  updates: { label: 'Updates', Tab: Components },
  activity: { label: 'Activity', Tab: ({ site }) => <Timeline siteSlug={site.slug} /> },
  traffic: { label: 'Traffic', Tab: Traffic, needsHosting: true },
  backups: { label: 'Backups', Tab: Backups, needsHosting: true },
  files: { label: 'Files', Tab: Files, needsHosting: true },
  sftp: { label: 'SFTP', Tab: Logins, needsHosting: true },
};

async function openAdmin(site: SiteDetail): Promise<void> {
  const { url } = await api<{ url: string }>('POST', `/sites/${site.slug}/wp/admin-login`);
  open(url, '_blank', 'noopener');
}

export function SitePage({
  slug,
  tab = '',
  query,
}: {
  slug: string;
  tab?: string;
  query: URLSearchParams;
}): JSX.Element {
  return (
    <Load from={useData<SiteDetail>(`/sites/${slug}`, 15)}>
      {(site) => {
        const own = Object.entries(tabs).filter(([, { needsHosting }]) => !needsHosting || !site.external);
        const Tab = own.find(([name]) => name === tab)?.[1].Tab ?? Overview;
        const intro = (
          <>
            <Health of={site} /> {site.isStaging && <Badge tone="warn">Staging copy</Badge>}{' '}
            <a href={site.url} target="_blank" rel="noreferrer">
              {site.url}
            </a>
          </>
        );
        const actions = !site.external && (
          <>
            {site.status === 'running' && (
              <Action icon={ExternalLink} run={() => openAdmin(site)}>
                Open wp-admin
              </Action>
            )}
            {!site.isLive && (
              <Action icon={Globe} kind="primary" run={() => changeDomains(site)}>
                Go live
              </Action>
            )}
          </>
        );
        return (
          <Page title={site.title} intro={intro} actions={actions}>
            <nav class="tabs" aria-label="This site">
              {own.map(([name, { label }]) => (
                <a key={name} href={`/sites/${slug}/${name}`} aria-current={name === tab && 'page'}>
                  {label}
                </a>
              ))}
            </nav>
            <Tab site={site} query={query} />
          </Page>
        );
      }}
    </Load>
  );
}
