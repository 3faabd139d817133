// From nothing to a site and a connected assistant.
import { Check } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';

import { useData } from '../lib/api';
import { go } from '../lib/router';
import type { Key, List, McpState, Site } from '../lib/types';
import { Load, Page, type Parent } from '../ui/basics';
import { Action } from '../ui/overlay';
import { connectApp } from './assistants';
import { createKey } from './keys';
import { NewSiteActions } from './site/forms';

export function Home(): JSX.Element {
  const sites = useData<List<Site>>('/sites?limit=1');
  useEffect(() => sites.data && go(sites.data.total ? '/sites' : '/start', { replace: true }), [sites.data]);
  return <Load from={sites}>{() => null}</Load>;
}

function Step({ title, isDone, children }: Parent & { title: string; isDone: boolean }): JSX.Element {
  return (
    <li class={isDone ? 'card done' : 'card'}>
      <span class="number">{isDone && <Check role="img" aria-label="Done" aria-hidden="false" />}</span>
      <div>
        <h2>{title}</h2>
        {children}
      </div>
    </li>
  );
}

export function Start(): JSX.Element {
  const sites = useData<List<Site>>('/sites?limit=1', 5);
  const site = sites.data?.items[0];
  const apps = useData<McpState>('/mcp', 3).data?.connections ?? [];
  const keys = useData<List<Key>>('/api-keys').data?.items ?? [];
  const changes = useData<List<unknown>>('/changes?limit=1', 5).data?.total ?? 0;
  return (
    <Page
      title="Welcome to Platen"
      intro="Three steps, and an assistant is working on your site, with every change on record."
    >
      <Load from={sites}>
        {() => (
          <ol class="steps">
            <Step title="Add a site" isDone={!!site}>
              <p class="quiet">
                Host a new one here, bring one over from another host, or connect one that stays where it is.
              </p>
              <div class="actions">
                {site ? <a href={`/sites/${site.slug}`}>Open {site.title}</a> : <NewSiteActions />}
              </div>
            </Step>
            <Step title="Connect an assistant" isDone={apps.length > 0 || keys.some(({ state }) => state === 'active')}>
              <p class="quiet">Claude, ChatGPT and most other apps sign in by themselves. Anything else takes a key.</p>
              <div class="actions">
                <Action run={createKey}>Make a key</Action>
                <Action kind={site && 'primary'} run={connectApp}>
                  Connect an app
                </Action>
              </div>
            </Step>
            <Step title="Ask for a change" isDone={changes > 0}>
              <p class="quiet">
                Try “Write a draft post that welcomes our visitors”. It appears under <a href="/activity">Activity</a>,
                where you can undo it.
              </p>
            </Step>
          </ol>
        )}
      </Load>
    </Page>
  );
}
