import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

import { api, refresh, type Loaded } from '../lib/api';
import { clock } from '../lib/format';
import type { Job } from '../lib/types';
import { Copyable, Load, Notice, SiteLink, Status } from './basics';
import { Action, show } from './overlay';

interface Progress {
  job: Job;
  logs: { seq: number; ts: number; level: string; message: string }[];
  lastSeq: number;
}

function useProgress(id: number): Loaded<Progress> {
  const [state, setState] = useState<Loaded<Progress>>({});
  useEffect(() => {
    let isWanted = true;
    (async () => {
      for (let data: Progress | undefined; isWanted; await new Promise((wake) => setTimeout(wake, 700))) {
        try {
          const page: Progress = await api('GET', `/jobs/${id}?logAfter=${data?.lastSeq ?? 0}`);
          if (page.job.finishedAt && data && !data.job.finishedAt) refresh();
          data = { ...page, logs: [...(data?.logs ?? []), ...page.logs] };
          setState({ data });
          if (page.job.finishedAt && page.logs.length === 0) return;
        } catch (error) {
          setState({ data, error: error as Error });
        }
      }
    })();
    return () => (isWanted = false);
  }, [id]);
  return state;
}

const results = {
  url: 'Address',
  adminPassword: 'Administrator’s password',
  visitorPassword: 'Password for the visitor “staging”',
};

function JobLog({ id }: { id: number }): JSX.Element {
  const progress = useProgress(id);
  const log = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => log.current?.scrollTo(0, log.current.scrollHeight), [progress.data?.lastSeq]);
  return (
    <Load from={progress}>
      {({ job, logs }) => (
        <>
          <div class="row" role="status">
            <Status of={job.status} />
            <span class="quiet grow">
              <SiteLink slug={job.siteSlug} /> · started by {job.createdBy}
              {!job.finishedAt && ' · goes on if you close this'}
            </span>
            {!job.finishedAt && <Action run={() => api('POST', `/jobs/${id}/cancel`)}>Cancel the job</Action>}
          </div>
          {job.error && <Notice tone="bad">{job.error}</Notice>}
          <div class="log" ref={log} role="log" aria-label="Log" tabIndex={0}>
            {logs.map((line) => (
              <div key={line.seq} class={line.level}>
                <time>{clock(line.ts)}</time>
                <span>{line.message}</span>
              </div>
            ))}
            {logs.length === 0 && (job.finishedAt ? 'It logged nothing.' : 'Nothing is logged yet.')}
          </div>
          {Object.entries(results).map(
            ([name, label]) =>
              typeof job.result?.[name] === 'string' && <Copyable key={name} label={label} text={job.result[name]} />,
          )}
        </>
      )}
    </Load>
  );
}

export const showJob = (job: Job): void => show(job.summary ?? job.type, <JobLog key={job.id} id={job.id} />, true);

/** Makes a call that starts a job, and follows that. */
export async function startJob(method: string, path: string, body?: unknown): Promise<void> {
  showJob((await api<{ job: Job }>(method, path, body)).job);
}
