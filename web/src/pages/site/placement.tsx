import type { JSX } from 'preact';

import { useData } from '../../lib/api';
import { ago } from '../../lib/format';
import type { Meta, SiteDetail } from '../../lib/types';
import { Card } from '../../ui/basics';
import { startJob } from '../../ui/job-log';
import { Action, ask } from '../../ui/overlay';

/** Nothing while there is only one server. */
export function Placement({ site }: { site: SiteDetail }): JSX.Element | null {
  const others = useData<Meta>('/meta').data?.servers.filter(({ id }) => id !== site.serverId) ?? [];
  if (others.length === 0) return null;
  const [path, pending] = [`/sites/${site.slug}/move`, site.pendingMoveCleanup];
  const move = (): void =>
    ask({
      title: `Move ${site.title}`,
      intro: 'It is closed for a few seconds, and loses nothing. This server then forwards its visitors.',
      fields: [
        { name: 'target', label: 'Server', type: 'select', options: others.map(({ id, name }) => [String(id), name]) },
      ],
      submit: 'Move',
      run: (values) => startJob('POST', path, { targetServerId: values.text('target') }),
    });
  const finalise = (): void =>
    ask({
      title: 'Finalise the move',
      intro:
        'The old server stops forwarding, and its copy is removed. Anyone whose DNS still leads there finds no site.',
      submit: 'Finalise',
      danger: true,
      run: () => startJob('POST', `${path}/finalize`),
    });
  return (
    <Card
      title={`On the server ${site.serverName}`}
      intro={
        pending &&
        `Its old server forwards to it. That ends ${ago(Math.max(pending.finalizesAt, Date.now() + 1))}, once DNS has settled.`
      }
      actions={
        pending ? <Action run={finalise}>Finalise now</Action> : <Action run={move}>Move to another server</Action>
      }
    />
  );
}
