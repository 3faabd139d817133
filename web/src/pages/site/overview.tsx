import { Activity } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../../lib/api';
import { bytes, number } from '../../lib/format';
import { Card, Copyable, Empty, Facts, Load, When } from '../../ui/basics';
import { Chart, type Point } from '../../ui/chart';
import { startJob } from '../../ui/job-log';
import { Action, ask, tell } from '../../ui/overlay';
import { changeDomains, cloneSite, deleteSite, switchPhp } from './forms';
import { Placement } from './placement';
import type { TabProps } from './site';

function HostingActions({ site }: Pick<TabProps, 'site'>): JSX.Element {
  const path = `/sites/${site.slug}`;
  const stop = (): void =>
    ask({
      title: `Stop ${site.title}`,
      intro: 'Visitors are turned away until you start it again.',
      submit: 'Stop',
      danger: true,
      run: () => startJob('POST', `${path}/stop`),
    });
  if (site.status === 'stopped')
    return (
      <Action kind="primary" run={() => startJob('POST', `${path}/start`)}>
        Start
      </Action>
    );
  return (
    <>
      <Action run={() => cloneSite(site)}>Make a staging copy</Action>
      {site.isLive && <Action run={() => changeDomains(site)}>Change domains</Action>}
      <Action run={() => switchPhp(site)}>Switch PHP</Action>
      <Action run={() => api('DELETE', `${path}/cache`).then(() => tell('The page cache is empty.'))}>
        Empty the cache
      </Action>
      <Action run={() => startJob('POST', `${path}/restart`)}>Restart</Action>
      <Action run={stop}>Stop</Action>
    </>
  );
}

export function Overview({ site }: TabProps): JSX.Element {
  const history = useData<{ samples: Point[] }>(`/monitor/sites/${site.slug}/history`);
  return (
    <>
      <Facts
        tiles
        of={{
          'Last checked': <When time={site.lastCheckedAt} />,
          Updates: number(site.wp.updates),
          ...(!site.external && { PHP: site.phpVersion, Disk: bytes(site.diskBytes) }),
        }}
      />
      {site.visitorPassword && (
        <Card title="Visiting this copy" intro="A browser asks for the user staging, and this password.">
          <Copyable label="Visitors’ password" text={site.visitorPassword} />
        </Card>
      )}
      <Card title="Response time" intro="Of the home page, in the last 24 hours.">
        <Load from={history}>
          {({ samples }) =>
            samples.length > 1 ? (
              <Chart label="Response time in the last 24 hours" points={samples} series={{ httpMs: 'Milliseconds' }} />
            ) : (
              <Empty icon={Activity} title="Not enough checks yet">
                The chart appears within half an hour.
              </Empty>
            )
          }
        </Load>
      </Card>
      {!site.external && <Placement site={site} />}
      <Card title="Manage">
        <div class="row">
          {!site.external && <HostingActions site={site} />}
          <Action run={() => deleteSite(site)}>{site.external ? 'Disconnect' : 'Delete'}</Action>
        </div>
      </Card>
    </>
  );
}
