import { Globe, SearchX } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { api, useData } from '../lib/api';
import { count, number, words } from '../lib/format';
import { go } from '../lib/router';
import type { List, Site } from '../lib/types';
import { Badge, Card, Empty, Facts, Filter, Load, Page } from '../ui/basics';
import { Action, ask } from '../ui/overlay';
import { Pager, Table, pageSize } from '../ui/table';
import { NewSiteActions } from './site/forms';

const isDown = (site: Site): boolean => site.status === 'running' && site.up === false;
const canUpdate = (site: Site): boolean => !site.external && site.status === 'running' && !!site.wp.updates;
const filters: Record<string, (site: Site) => unknown> = {
  'All sites': () => true,
  Down: isDown,
  'With updates': (site) => site.wp.updates,
  Vulnerable: (site) => site.wp.vulnerable,
};

export function Health({ of: site }: { of: Site }): JSX.Element {
  if (site.status !== 'running')
    return <Badge tone={site.status === 'stopped' ? 'plain' : 'busy'}>{words(site.status)}</Badge>;
  if (site.up === null) return <Badge>Not checked yet</Badge>;
  return site.up ? <Badge tone="good">Up</Badge> : <Badge tone="bad">Down</Badge>;
}

export function Updates({ of: { wp } }: { of: Site }): JSX.Element {
  return (
    <>
      {wp.updates ? (
        <Badge tone="warn">{count(wp.updates, 'update')}</Badge>
      ) : (
        <span class="quiet">{wp.updates === 0 ? 'None found' : 'Not scanned'}</span>
      )}{' '}
      {!!wp.vulnerable && <Badge tone="bad">{wp.vulnerable} vulnerable</Badge>}
    </>
  );
}

function updateAll(sites: Site[]): void {
  const targets = sites.flatMap(({ slug }) => ['plugin', 'theme'].map((kind) => ({ siteSlug: slug, kind })));
  ask({
    title: `Update ${count(sites.length, 'site')}`,
    intro:
      'Each is closed for a moment and backed up, and gets its plugins’ and themes’ updates. One that breaks a site is rolled back.',
    submit: 'Update',
    run: () => api('POST', '/wp/bulk', { action: 'update', targets }).then(() => go('/jobs')),
  });
}

function SiteList({ sites }: { sites: Site[] }): JSX.Element {
  const [{ search, filter, offset }, setView] = useState({ search: '', filter: 'All sites', offset: 0 });
  const matches = (site: Site): boolean =>
    `${site.slug} ${site.title} ${site.domains}`.toLowerCase().includes(search.trim().toLowerCase());
  const found = sites.filter((site) => filters[filter]?.(site) && matches(site));
  const outdated = found.filter(canUpdate);
  const vulnerable = sites.filter(({ wp }) => wp.vulnerable).length;
  return (
    <>
      <Facts
        tiles
        of={{
          Sites: number(sites.length),
          Down: number(sites.filter(isDown).length),
          'With updates': number(sites.filter(({ wp }) => wp.updates).length),
          'Known vulnerable': sites.every(({ wp }) => wp.vulnerable === null) ? 'Unknown' : number(vulnerable),
        }}
      />
      <Card>
        <div class="row">
          <input
            class="grow"
            type="search"
            aria-label="Search sites"
            placeholder="Search by name or domain"
            value={search}
            onInput={(event) => setView({ search: event.currentTarget.value, filter, offset: 0 })}
          />
          <Filter
            label="Show"
            value={filter}
            options={Object.keys(filters).map((name) => [name, name])}
            onChange={(chosen) => setView({ search, filter: chosen, offset: 0 })}
          />
          {outdated.length > 0 && (
            <Action run={() => updateAll(outdated)}>Update {count(outdated.length, 'site')}</Action>
          )}
        </div>
        <Table
          rows={found.slice(offset, offset + pageSize)}
          empty={<Empty icon={SearchX} title="No site matches" />}
          columns={{
            Site: (site) => (
              <>
                <a class="name" href={`/sites/${site.slug}`}>
                  {site.title}
                </a>
                <small>{site.primaryDomain}</small>
              </>
            ),
            Health: (site) => <Health of={site} />,
            Updates: (site) => <Updates of={site} />,
            Visitors: (site) => number(site.recentTraffic.visitors),
            Kind: (site) => (site.external ? 'Connected' : site.isLive ? 'Live' : 'In development'),
          }}
        />
        <Pager offset={offset} total={found.length} onChange={(to) => setView({ search, filter, offset: to })} />
      </Card>
    </>
  );
}

export function Sites(): JSX.Element {
  return (
    <Page title="Sites" actions={<NewSiteActions />}>
      <Load from={useData<List<Site>>('/sites', 15)}>
        {({ items }) =>
          items.length ? (
            <SiteList sites={items} />
          ) : (
            <Card>
              <Empty icon={Globe} title="No sites yet">
                Create, import or connect one, or <a href="/start">follow the first steps</a>.
              </Empty>
            </Card>
          )
        }
      </Load>
    </Page>
  );
}
