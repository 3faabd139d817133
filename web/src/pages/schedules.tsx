import { CalendarClock, Plus, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../lib/api';
import { count, moment } from '../lib/format';
import type { List, Site } from '../lib/types';
import { Badge, Card, Empty, Load, Page, When } from '../ui/basics';
import type { Values } from '../ui/form';
import { Action, ask, tell } from '../ui/overlay';
import { Table } from '../ui/table';

interface Schedule {
  id: number;
  kind: string;
  name: string;
  cadence: { cron: string | null; everyMs: number | null; runAt: number | null };
  enabled: boolean;
  pausable: boolean;
  nextRunAt: number | null;
  lastRunAt: number | null;
  lastOutcome: string | null;
}

const weekdays = ['Sundays', 'Mondays', 'Tuesdays', 'Wednesdays', 'Thursdays', 'Fridays', 'Saturdays', 'Sundays'];

function cadenceOf({ cadence: { cron, everyMs, runAt } }: Schedule): JSX.Element | string {
  if (everyMs) {
    const [size, unit] =
      everyMs % 3_600_000 ? (everyMs % 60_000 ? [1000, 'second'] : [60_000, 'minute']) : [3_600_000, 'hour'];
    return everyMs === size ? `Every ${unit}` : `Every ${count(everyMs / size, unit)}`;
  }
  if (!cron) return `Once, ${moment(runAt ?? 0)}`;
  const [, minute, hour, weekday] = /^(\d+) (\d+) \* \* (\*|[0-7])$/.exec(cron) ?? [];
  if (!minute || !hour) return <code>{cron}</code>;
  return `${weekdays[Number(weekday)] ?? 'Daily'} at ${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`;
}

function paramsIn(values: Values): object | undefined {
  if (values.text('action') === 'wp.update') return { core: values.flag('core') };
  return values.text('action') === 'site.shell' ? { command: values.text('command') } : undefined;
}

async function createSchedule(): Promise<void> {
  const [{ items }, { timezone }] = await Promise.all([
    api<List<Site>>('GET', '/sites'),
    api<{ timezone: string }>('GET', '/meta'),
  ]);
  const hosted = items.filter(({ external }) => !external);
  ask({
    title: 'New schedule',
    fields: [
      { name: 'name', label: 'Name' },
      {
        ...{ name: 'action', label: 'What it does', type: 'select', value: 'wp.update' },
        options: [
          ['wp.update', 'Update plugins and themes'],
          ['backup', 'Back up'],
          ['wp.scan', 'Scan for updates and vulnerabilities'],
          ['site.restart', 'Restart'],
          ['site.shell', 'Run a command'],
        ],
      },
      {
        name: 'core',
        label: 'Update WordPress too',
        type: 'checkbox',
        when: (values) => values.text('action') === 'wp.update',
      },
      {
        name: 'command',
        label: 'Command',
        hint: 'A shell line, such as wp cache flush.',
        when: (values) => values.text('action') === 'site.shell',
      },
      {
        name: 'site',
        label: 'Site',
        type: 'select',
        value: '*',
        options: [['*', 'All sites'], ...hosted.map(({ slug }): [string, string] => [slug, slug])],
      },
      {
        name: 'cron',
        label: 'When',
        value: '30 3 * * *',
        hint: `Minute, hour, day, month and weekday, as in cron. The time zone is ${timezone}.`,
      },
    ],
    submit: 'Create schedule',
    run: (values) =>
      api('POST', '/schedules', {
        ...{
          name: values.text('name'),
          action: values.text('action'),
          cron: values.text('cron'),
          params: paramsIn(values),
        },
        target: values.text('site') === '*' ? { kind: 'all' } : { kind: 'sites', slugs: [values.text('site')] },
      }),
  });
}

function actionsFor({ id, name, kind, enabled, pausable }: Schedule): JSX.Element {
  const path = `/schedules/${id}`;
  const remove = (): void =>
    ask({
      title: `Delete ${name}`,
      intro: 'Its past jobs stay.',
      submit: 'Delete',
      danger: true,
      run: () => api('DELETE', path),
    });
  return (
    <>
      {pausable && (
        <Action run={() => api('PATCH', path, { enabled: !enabled })}>{enabled ? 'Pause' : 'Resume'}</Action>
      )}
      <Action run={() => api('POST', `${path}/run`).then(() => tell('Started.'))}>Run now</Action>
      {kind === 'custom' && <Action kind="icon" icon={Trash2} label={`Delete ${name}`} run={remove} />}
    </>
  );
}

const columns = {
  Schedule: (one: Schedule) => (
    <>
      <span class="name">{one.name}</span>
      <small>{cadenceOf(one)}</small>
    </>
  ),
  'Last run': (one: Schedule) => (
    <>
      <When time={one.lastRunAt} /> {one.lastOutcome === 'failed' && <Badge tone="bad">Failed</Badge>}
    </>
  ),
  'Next run': (one: Schedule) => (one.enabled ? <When time={one.nextRunAt} /> : <Badge tone="warn">Paused</Badge>),
  Actions: actionsFor,
};

export function Schedules(): JSX.Element {
  const empty = (
    <Empty icon={CalendarClock} title="None yet">
      Nightly updates are a good first one: what breaks a site is rolled back.
    </Empty>
  );
  return (
    <Page
      title="Schedules"
      actions={
        <Action kind="primary" icon={Plus} run={createSchedule}>
          New schedule
        </Action>
      }
    >
      <Load from={useData<List<Schedule>>('/schedules', 10)}>
        {({ items }) => (
          <>
            <Card title="Your own">
              <Table rows={items.filter(({ kind }) => kind === 'custom')} columns={columns} empty={empty} />
            </Card>
            <Card title="Built in">
              <Table rows={items.filter(({ kind }) => kind !== 'custom')} columns={columns} />
            </Card>
          </>
        )}
      </Load>
    </Page>
  );
}
