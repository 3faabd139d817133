import type { JSX } from 'preact';

import { api, refresh, useData } from '../lib/api';
import { Card, Load, Page } from '../ui/basics';
import { Form, type Field, type Values } from '../ui/form';
import { tell } from '../ui/overlay';

type Stored = Record<string, Field['value']> & { smtp: Record<string, string> | null };

const number = (name: string, label: string): Field => ({ name, label, type: 'number' });
const groups: Record<string, Field[]> = {
  'New sites': [
    { name: 'defaultAdminEmail', label: 'Administrator’s e-mail', type: 'email', optional: true },
    { name: 'defaultLocale', label: 'Language', hint: 'Such as en_US or de_DE.' },
    { name: 'defaultPhpVersion', label: 'PHP version', optional: true },
  ],
  Backups: [
    { name: 'backupCron', label: 'When', hint: 'Minute, hour, day, month and weekday, as in cron.' },
    number('backupRetention', 'Scheduled backups kept for each site'),
  ],
  'Alerts and scans': [
    {
      name: 'alertWebhook',
      label: 'Webhook',
      optional: true,
      hint: 'Is told when a site is down, or a backup or an update fails.',
    },
    number('monitorUptimeIntervalSec', 'Seconds between uptime checks'),
    number('wpScanIntervalHours', 'Hours between scans for updates'),
    { name: 'vulnerabilityFeed', label: 'Look up known vulnerabilities', type: 'checkbox' },
  ],
  'Limits of each site': [
    number('siteMemoryLimitMb', 'Memory, in MB'),
    number('siteCpuLimit', 'Processor cores'),
    number('sitePidsLimit', 'Processes'),
    number('mailHourlyLimit', 'Recipients of mail in an hour, through a relay'),
  ],
  'Records and access': [
    number('jobsRetentionDays', 'Days that jobs are kept'),
    number('trafficRetentionDays', 'Days that traffic counts are kept'),
    { name: 'trafficStoreIps', label: 'Keep the busiest visitors’ addresses', type: 'checkbox' },
    { name: 'mcpEnabled', label: 'Let assistants use the panel and connect by OAuth', type: 'checkbox' },
  ],
};

const mail: Field[] = [
  { name: 'host', label: 'SMTP host', optional: true, hint: 'Without one, each server’s own relay sends the mail.' },
  { name: 'port', label: 'Port', type: 'number', optional: true },
  {
    name: 'tls',
    label: 'Encryption',
    type: 'select',
    options: [
      ['starttls', 'STARTTLS'],
      ['tls', 'TLS'],
      ['none', 'None'],
    ],
  },
  { name: 'user', label: 'User name', optional: true },
  {
    name: 'password',
    label: 'Password',
    type: 'password',
    optional: true,
    hint: 'Leave it empty to keep the stored one.',
  },
  { name: 'from', label: 'Sender’s address', type: 'email', optional: true },
];

function valueOf({ name, type }: Field, values: Values): unknown {
  if (type === 'checkbox') return values.flag(name);
  if (type === 'number') return values.given(name) && Number(values.text(name));
  if (name === 'alertWebhook') return values.given(name) ?? null;
  return name === 'defaultAdminEmail' ? values.text(name) : values.given(name);
}

const read = (fields: Field[], values: Values): object =>
  Object.fromEntries(fields.map((field) => [field.name, valueOf(field, values)]));

async function save(changes: object): Promise<void> {
  await api('PUT', '/settings', changes);
  refresh();
  tell('Saved.');
}

export function Settings(): JSX.Element {
  return (
    <Page title="Settings" intro="These apply at once. Addresses and ports are in platen.toml, on the server.">
      <Load from={useData<{ settings: Stored }>('/settings')}>
        {({ settings }) => (
          <div class="stacks">
            {Object.entries(groups).map(([title, fields]) => (
              <Card key={title} title={title}>
                <Form
                  fields={fields.map((field) => ({ ...field, value: settings[field.name] }))}
                  submit="Save"
                  run={(values) => save(read(fields, values))}
                />
              </Card>
            ))}
            <Card title="Mail">
              <Form
                fields={mail.map((field) => ({ ...field, value: settings.smtp?.[field.name] }))}
                submit="Save"
                run={(values) => save({ smtp: values.given('host') ? read(mail, values) : null })}
              />
            </Card>
          </div>
        )}
      </Load>
    </Page>
  );
}
