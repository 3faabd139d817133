import { AtSign } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../../lib/api';
import type { List } from '../../lib/types';
import { Card, Copyable, Empty, Load, Status } from '../../ui/basics';
import { Action, ask, show, tell } from '../../ui/overlay';
import { Table } from '../../ui/table';

export interface Verdict {
  verdict: string;
  detail: string;
}

interface Domain {
  domain: string;
  spf?: Verdict;
  dkim?: Verdict;
  dmarc?: Verdict;
  records?: { name: string; content: string }[];
}

export function publish(name: string, path: string): void {
  ask({
    title: `Publish the records of ${name}`,
    intro:
      'They are written at Cloudflare. If others’ records are in the way, nothing is written, and they are named here.',
    fields: [{ name: 'replace', label: 'Replace records that Platen did not make', type: 'checkbox' }],
    submit: 'Publish',
    run: (values) =>
      api('POST', path, { replace: values.flag('replace') }).then(() => tell('Published. DNS may take five minutes.')),
  });
}

function showRecords({ domain, records = [] }: Domain): void {
  show(
    `The TXT records for ${domain}`,
    records.map(({ name, content }) => <Copyable key={name} label={name} text={content} />),
    true,
  );
}

function changeKey(domain: string, hasKey: boolean): void {
  ask({
    title: hasKey ? `Replace the key of ${domain}` : `Make a key for ${domain}`,
    intro: hasKey ? 'The old key goes on signing until DNS has the new one.' : 'Its record must then be put in DNS.',
    submit: hasKey ? 'Replace the key' : 'Make the key',
    run: () => api('POST', '/mail/dkim', { domain, rotate: hasKey }),
  });
}

function verdictOf(check?: Verdict): JSX.Element {
  return (
    <>
      <Status of={check?.verdict ?? 'unchecked'} />
      {check?.verdict === 'error' && <small>{check.detail}</small>}
    </>
  );
}

export function Domains({ canPublish }: { canPublish: boolean }): JSX.Element {
  const keys = useData<List<{ domain: string }>>('/mail/dkim').data?.items.map(({ domain }) => domain) ?? [];
  const actionsFor = (one: Domain): JSX.Element => (
    <>
      <Action run={() => api('POST', `/mail/domains/${one.domain}/check`)}>Check</Action>
      <Action run={() => showRecords(one)}>Records</Action>
      <Action run={() => changeKey(one.domain, keys.includes(one.domain))}>
        {keys.includes(one.domain) ? 'New key' : 'Make a key'}
      </Action>
      {canPublish && <Action run={() => publish(one.domain, `/mail/domains/${one.domain}/publish`)}>Publish</Action>}
    </>
  );
  return (
    <Card title="Domains" intro="Receivers trust mail only from a domain that has these three records.">
      <Load from={useData<List<Domain>>('/mail/domains')}>
        {({ items }) => (
          <Table
            rows={items}
            empty={<Empty icon={AtSign} title="No site has a domain of its own yet" />}
            columns={{
              Domain: (one) => <span class="name">{one.domain}</span>,
              SPF: (one) => verdictOf(one.spf),
              DKIM: (one) => verdictOf(one.dkim),
              DMARC: (one) => verdictOf(one.dmarc),
              Actions: actionsFor,
            }}
          />
        )}
      </Load>
    </Card>
  );
}
