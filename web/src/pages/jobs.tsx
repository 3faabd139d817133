import { ListChecks } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { useData, withQuery } from '../lib/api';
import { sentence, words } from '../lib/format';
import type { Job, List } from '../lib/types';
import { Card, Empty, Filter, Load, Page, SiteLink, Status, When } from '../ui/basics';
import { showJob } from '../ui/job-log';
import { Action } from '../ui/overlay';
import { Pager, Table } from '../ui/table';

const statuses = ['queued', 'running', 'succeeded', 'failed', 'canceled'].map((name): [string, string] => [
  name,
  words(name),
]);

export function Jobs(): JSX.Element {
  const [view, setView] = useState({ status: '', offset: 0 });
  const filter = (
    <Filter
      label="Status"
      value={view.status}
      options={[['', 'All jobs'], ...statuses]}
      onChange={(status) => setView({ status, offset: 0 })}
    />
  );
  return (
    <Page title="Jobs" intro="Slow work, whoever started it. Open one for its log." actions={filter}>
      <Card>
        <Load from={useData<List<Job>>(withQuery('/jobs', view), 3)}>
          {({ items, total }) => (
            <>
              <Table
                rows={items}
                empty={<Empty icon={ListChecks} title="No such jobs" />}
                columns={{
                  Job: (job) => (
                    <>
                      <Action kind="link" run={() => showJob(job)}>
                        {sentence(job.summary ?? job.type)}
                      </Action>
                      {job.error && <small>{job.error.split('\n')[0]}</small>}
                    </>
                  ),
                  Site: (job) => <SiteLink slug={job.siteSlug} />,
                  Status: (job) => <Status of={job.status} />,
                  'Started by': (job) => job.createdBy,
                  When: (job) => <When time={job.createdAt} />,
                }}
              />
              <Pager offset={view.offset} total={total} onChange={(offset) => setView({ ...view, offset })} />
            </>
          )}
        </Load>
      </Card>
    </Page>
  );
}
