import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { useData } from '../../lib/api';
import { bytes, number } from '../../lib/format';
import { Card, Facts, Filter, Load } from '../../ui/basics';
import { Chart, type Point } from '../../ui/chart';
import { Table } from '../../ui/table';
import type { TabProps } from './site';

type Ranking = Record<string, string | number>[];

interface Report {
  totals: { visitors: number; pageViews: number; errors: number; bytes: number };
  series: Point[];
  topPages: Ranking;
  topReferrers: Ranking;
  topCountries: Ranking;
}

/** Each row has a name, and then its count. */
function Top({
  title,
  heading,
  unit,
  rows,
}: {
  title: string;
  heading: string;
  unit: string;
  rows: Ranking;
}): JSX.Element {
  return (
    <Card title={title}>
      <Table
        rows={rows.slice(0, 8).map((row) => Object.values(row))}
        empty={<p class="quiet">None in this time.</p>}
        columns={{ [heading]: ([name]) => name, [unit]: ([, times]) => number(Number(times)) }}
      />
    </Card>
  );
}

export function Traffic({ site }: TabProps): JSX.Element {
  const [days, setDays] = useState('30');
  const period = (
    <Filter
      label="Period"
      value={days}
      onChange={setDays}
      options={['2', '7', '30', '90'].map((one) => [one, `Last ${one} days`])}
    />
  );
  return (
    <Load from={useData<Report>(`/sites/${site.slug}/traffic?days=${days}`)}>
      {({ totals, series, topPages, topReferrers, topCountries }) => (
        <>
          <Facts
            tiles
            of={{
              Visitors: number(totals.visitors),
              'Page views': number(totals.pageViews),
              Errors: number(totals.errors),
              Sent: bytes(totals.bytes),
            }}
          />
          <Card title="Visits" actions={period}>
            <Chart
              label="Page views and visitors"
              points={series}
              series={{ pageViews: 'Page views', visitors: 'Visitors' }}
            />
          </Card>
          <div class="columns">
            <Top title="Top pages" heading="Page" unit="Views" rows={topPages} />
            <Top title="Referrers" heading="Site" unit="Views" rows={topReferrers} />
            <Top title="Countries" heading="Country" unit="Visitors" rows={topCountries} />
          </div>
        </>
      )}
    </Load>
  );
}
