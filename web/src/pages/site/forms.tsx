// The ways to get a site, and to move one.
import { Link, Plus, Upload } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, upload } from '../../lib/api';
import { listIn } from '../../lib/format';
import { go } from '../../lib/router';
import type { Meta, Site, SiteDetail } from '../../lib/types';
import type { Field } from '../../ui/form';
import { startJob } from '../../ui/job-log';
import { Action, ask } from '../../ui/overlay';

const slug: Field = {
  name: 'slug',
  label: 'Short name',
  hint: 'Lower-case letters, digits and dashes. It cannot be changed later.',
};

async function phpField(value: string | null): Promise<Field> {
  const { phpVersions } = await api<Meta>('GET', '/meta');
  return {
    name: 'phpVersion',
    label: 'PHP version',
    type: 'select',
    value,
    options: phpVersions.map((one) => [one, one]),
  };
}

/** None while there is only one server. */
async function serverFields(): Promise<Field[]> {
  const { servers, defaultServerId: value } = await api<Meta>('GET', '/meta');
  const options = servers.map(({ id, name }): [string, string] => [String(id), name]);
  return servers.length > 1 ? [{ name: 'serverId', label: 'Server', type: 'select', value, options }] : [];
}

async function createSite(): Promise<void> {
  const { settings } = await api<{ settings: { defaultAdminEmail: string; defaultPhpVersion: string } }>(
    'GET',
    '/settings',
  );
  const fields: Field[] = [
    { name: 'title', label: 'Title' },
    { ...slug, optional: true },
    { name: 'adminUser', label: 'Administrator’s user name', value: 'admin' },
    { name: 'adminEmail', label: 'Administrator’s e-mail', type: 'email', value: settings.defaultAdminEmail },
    await phpField(settings.defaultPhpVersion),
    ...(await serverFields()),
  ];
  ask({
    title: 'New site',
    fields,
    submit: 'Create site',
    run: (values) =>
      startJob('POST', '/sites', Object.fromEntries(fields.map(({ name }) => [name, values.given(name)]))),
  });
}

function connectSite(): void {
  ask({
    title: 'Connect a site',
    intro: 'It stays at its host, and needs no plugin.',
    fields: [
      { name: 'url', label: 'Address', hint: 'Such as https://example.com.' },
      { name: 'user', label: 'WordPress user name' },
      {
        name: 'password',
        label: 'Application Password',
        type: 'password',
        hint: 'Make one in wp-admin, under Users > Profile.',
      },
    ],
    submit: 'Connect',
    async run(values) {
      const body = { url: values.text('url'), user: values.text('user'), applicationPassword: values.text('password') };
      go(`/sites/${(await api<Site>('POST', '/sites/connect', body)).slug}`);
    },
  });
}

async function uploaded(file: File): Promise<string | undefined> {
  if (!file.name) return undefined;
  const id = crypto.randomUUID();
  await upload(`/uploads/${id}`, file);
  return id;
}

function importSite(): void {
  ask({
    title: 'Import a site',
    intro:
      'It arrives as a staging copy, so the old host stays live until you say otherwise. Keep this open during the upload.',
    fields: [
      slug,
      { name: 'archive', label: 'Its files', type: 'file', hint: 'A zip or a tar, of up to 2 GiB.' },
      {
        name: 'dump',
        label: 'Its database',
        type: 'file',
        optional: true,
        hint: 'An SQL dump, unless the archive has one.',
      },
    ],
    submit: 'Import',
    async run(values) {
      const [archive, dump] = [await uploaded(values.file('archive')), await uploaded(values.file('dump'))];
      await startJob('POST', '/sites/import', { slug: values.text('slug'), archive, dump });
    },
  });
}

export const NewSiteActions = (): JSX.Element => (
  <>
    <Action icon={Link} run={connectSite}>
      Connect
    </Action>
    <Action icon={Upload} run={importSite}>
      Import
    </Action>
    <Action icon={Plus} kind="primary" run={createSite}>
      New site
    </Action>
  </>
);

export function cloneSite(site: Site, backupId?: number): void {
  ask({
    title: 'Make a staging copy',
    intro: 'The copy needs a password to visit, sends no mail and reaches no outside service.',
    fields: [{ ...slug, value: `${site.slug}-staging` }],
    submit: 'Make the copy',
    run: (values) => startJob('POST', `/sites/${site.slug}/clone`, { slug: values.text('slug'), backupId }),
  });
}

const dnsFields: Field[] = [
  { name: 'manageDns', label: 'Write their records at Cloudflare', type: 'checkbox' },
  {
    name: 'replaceDns',
    label: 'Replace records that Platen did not make',
    type: 'checkbox',
    when: (values) => values.flag('manageDns'),
  },
];

export async function changeDomains(site: SiteDetail): Promise<void> {
  const more = !site.isLive && (await api<{ tokenSet: boolean }>('GET', '/dns')).tokenSet ? dnsFields : [];
  const own = site.isLive ? site.domains.filter((name) => name !== site.devHostname) : [];
  ask({
    title: site.isLive ? 'Change domains' : 'Go live',
    intro: 'Point these names at the site’s server first. The site gets HTTPS, and its links are rewritten.',
    fields: [
      {
        name: 'domains',
        label: 'Domains',
        type: 'lines',
        value: own.join('\n'),
        hint: 'One on each line. The others redirect to the first.',
      },
      ...more,
    ],
    submit: site.isLive ? 'Change domains' : 'Go live',
    run: (values) =>
      startJob(site.isLive ? 'PUT' : 'POST', `/sites/${site.slug}/${site.isLive ? 'domains' : 'go-live'}`, {
        domains: listIn(values.text('domains')),
        ...Object.fromEntries(more.map(({ name }) => [name, values.flag(name)])),
      }),
  });
}

export async function switchPhp(site: Site): Promise<void> {
  ask({
    title: 'Switch PHP',
    intro: 'If a page that works now fails on the new version, the site goes back.',
    fields: [await phpField(site.phpVersion)],
    submit: 'Switch',
    run: (values) => startJob('PUT', `/sites/${site.slug}/php`, { phpVersion: values.text('phpVersion') }),
  });
}

export function deleteSite(site: Site): void {
  ask({
    title: site.external ? `Disconnect ${site.title}` : `Delete ${site.title}`,
    intro: site.external
      ? 'The site itself stays as it is.'
      : 'Its files and database go, after a last backup. Its backups stay.',
    fields: [{ name: 'slug', label: `Type ${site.slug} to confirm` }],
    submit: site.external ? 'Disconnect' : 'Delete site',
    danger: true,
    async run(values) {
      if (values.text('slug').trim() !== site.slug) throw new Error('That is not the site’s short name.');
      await api('DELETE', `/sites/${site.slug}`);
      go('/jobs');
    },
  });
}
