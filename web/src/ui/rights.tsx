// What a key or a connected app may do.
import type { JSX } from 'preact';

import type { Key, Level, Site } from '../lib/types';
import { Badge } from './basics';
import type { Field, Values } from './form';

export const levelNames: Record<Level, string> = { read: 'Read only', manage: 'Manage', full: 'Full' };

/** Without `sites` there is no choice of them. */
export function rightsFields(sites: Site[] | null, key?: Key): Field[] {
  const reach: Field[] = [
    {
      ...{ name: 'reach', label: 'Sites', type: 'radio', value: key?.sites ? 'some' : 'all' },
      options: [
        ['all', 'All sites, and those added later'],
        ['some', 'Only those that I choose'],
      ],
    },
    {
      ...{ name: 'sites', label: 'Chosen sites', type: 'several', value: key?.sites },
      options: sites?.map(({ slug, title, primaryDomain }) => [slug, title, primaryDomain]),
      when: (values) => values.text('reach') === 'some',
    },
  ];
  return [
    {
      ...{ name: 'access', label: 'Level', type: 'radio', value: key?.access ?? 'read' },
      options: [
        ['read', levelNames.read, 'Looks, and changes nothing. Sees no secrets or file contents.'],
        ['manage', levelNames.manage, 'Changes content, files and plugins, and can run code in sites.'],
        ['full', levelNames.full, 'Also changes Platen’s settings, and deletes sites and backups.'],
      ],
    },
    ...(sites?.length ? reach : []),
    {
      ...{ name: 'askFirst', label: 'Ask me first', type: 'checkbox', value: key?.askFirst ?? true },
      hint: 'Calls that destroy something or grant access wait for your approval.',
      when: (values) => values.text('access') !== 'read',
    },
  ];
}

export function rightsIn(values: Values): Pick<Key, 'sites' | 'askFirst'> & { access: string } {
  const sites = values.text('reach') === 'some' ? values.all('sites') : null;
  if (sites?.length === 0) throw new Error('Choose at least one site.');
  return { access: values.text('access'), sites, askFirst: values.flag('askFirst') };
}

export const rightsColumns = {
  Level: (key: Key): JSX.Element => (
    <>
      {levelNames[key.access]} {key.askFirst && <Badge tone="busy">Asks first</Badge>}
    </>
  ),
  Sites: ({ sites }: Key): string => (sites ? sites.join(', ') || 'None' : 'All'),
};
