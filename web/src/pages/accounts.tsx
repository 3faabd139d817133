import { Plus } from 'lucide-preact';
import type { JSX } from 'preact';

import { api, useData } from '../lib/api';
import type { Account, List } from '../lib/types';
import { Badge, Card, Copyable, Facts, Load, Notice, Page, When } from '../ui/basics';
import type { Field } from '../ui/form';
import { Action, ask, show, tell } from '../ui/overlay';
import { Table } from '../ui/table';
import { newPassword } from './sign-in';

const ownPassword: Field = {
  name: 'password',
  label: 'Your current password',
  type: 'password',
  autocomplete: 'current-password',
};

/** A change to an account, which takes the caller's own password. */
function change<Answer>(
  title: string,
  method: string,
  path: string,
  field?: Field,
  then: (answer: Answer) => void = () => tell('Saved.'),
): void {
  const fields = field ? [field, ownPassword] : [ownPassword];
  ask({
    title,
    fields,
    submit: 'Confirm',
    run: (values) =>
      api<Answer>(method, path, Object.fromEntries(fields.map(({ name }) => [name, values.text(name)]))).then(then),
  });
}

function showCodes({ recoveryCodes }: { recoveryCodes: string[] }): void {
  show(
    'Your recovery codes',
    <>
      <Notice>Each signs you in once if you lose your phone. They are shown only now.</Notice>
      <Copyable label="Codes" text={recoveryCodes.join('\n')} />
    </>,
  );
}

function enrol(path: string, { secret, qrDataUrl }: { secret: string; qrDataUrl: string }): void {
  ask({
    title: 'Scan this with your authenticator app',
    lead: (
      <>
        <img class="qr" src={qrDataUrl} alt="A QR code of the secret" />
        <Copyable label="Or type this secret" text={secret} />
      </>
    ),
    fields: [{ name: 'code', label: 'The code that it shows', autocomplete: 'one-time-code' }],
    submit: 'Switch on',
    run: (values) =>
      api<{ recoveryCodes: string[] }>('POST', `${path}/totp/enable`, { code: values.text('code') }).then(showCodes),
  });
}

function Own({ me }: { me: Account }): JSX.Element {
  const path = `/users/${me.id}`;
  const link = (label: string, run: () => unknown): JSX.Element => (
    <Action kind="link" run={run}>
      {label}
    </Action>
  );
  const email: Field = { name: 'email', label: 'Address', type: 'email', hint: 'It gets a link to confirm it.' };
  const signOut = (): Promise<unknown> =>
    api('POST', '/auth/logout-all').then(() => dispatchEvent(new Event('signed-out')));
  return (
    <Card title="Your account" actions={<Action run={signOut}>Sign out everywhere</Action>}>
      <Facts
        of={{
          'User name': (
            <>
              {me.username}{' '}
              {link('Rename', () =>
                change('Change your user name', 'PUT', `${path}/username`, {
                  name: 'username',
                  label: 'New user name',
                  value: me.username,
                }),
              )}
            </>
          ),
          Password: link('Change password', () =>
            change('Change your password', 'PUT', `${path}/password`, newPassword),
          ),
          'Recovery address': (
            <>
              {me.email} {me.pendingEmail && <Badge tone="warn">{me.pendingEmail} is not confirmed yet</Badge>}
              {link('Set address', () => change('Set a recovery address', 'PUT', `${path}/email`, email))}
              {(me.email ?? me.pendingEmail) &&
                link('Clear', () => change('Clear the recovery address', 'DELETE', `${path}/email`))}
            </>
          ),
          'Second factor': me.twoFactor ? (
            <>
              <Badge tone="good">On</Badge>
              {link('New recovery codes', () =>
                change('Replace your recovery codes', 'POST', `${path}/totp/recovery-codes`, undefined, showCodes),
              )}
              {link('Switch off', () => change('Switch the second factor off', 'DELETE', `${path}/totp`))}
            </>
          ) : (
            <>
              <Badge tone="warn">Off</Badge>
              {link('Set up', () =>
                change<Parameters<typeof enrol>[1]>(
                  'Set up a second factor',
                  'POST',
                  `${path}/totp/setup`,
                  undefined,
                  (begun) => enrol(path, begun),
                ),
              )}
            </>
          ),
        }}
      />
    </Card>
  );
}

function addAccount(): void {
  ask({
    title: 'New account',
    intro: 'It can do all that you can, but change the owner’s account.',
    fields: [
      { name: 'username', label: 'User name' },
      { ...newPassword, label: 'First password' },
    ],
    submit: 'Add account',
    run: (values) => api('POST', '/users', { username: values.text('username'), password: values.text('newPassword') }),
  });
}

function actionsFor({ id, username, twoFactor }: Account): JSX.Element {
  const path = `/users/${id}`;
  const intro = 'They are signed out at once. Keys and apps that they added stay.';
  return (
    <>
      <Action run={() => change(`Set the password of ${username}`, 'PUT', `${path}/password`, newPassword)}>
        Set password
      </Action>
      {twoFactor && (
        <Action run={() => change(`Switch off the second factor of ${username}`, 'DELETE', `${path}/totp`)}>
          Reset second factor
        </Action>
      )}
      <Action
        run={() =>
          ask({ title: `Remove ${username}`, intro, submit: 'Remove', danger: true, run: () => api('DELETE', path) })
        }
      >
        Remove
      </Action>
    </>
  );
}

export function Accounts({ me }: { me: Account }): JSX.Element {
  return (
    <Page
      title="Accounts"
      actions={
        <Action kind="primary" icon={Plus} run={addAccount}>
          New account
        </Action>
      }
    >
      <Own me={me} />
      <Card title="Everyone">
        <Load from={useData<List<Account>>('/users')}>
          {({ items }) => (
            <Table
              rows={items}
              columns={{
                Name: (one) => (
                  <>
                    <span class="name">{one.username}</span> {one.isOwner && <Badge>Owner</Badge>}
                  </>
                ),
                'Second factor': (one) => (one.twoFactor ? 'On' : 'Off'),
                'Last sign-in': (one) => <When time={one.lastLoginAt} />,
                Actions: (one) => !one.isOwner && one.id !== me.id && actionsFor(one),
              }}
            />
          )}
        </Load>
      </Card>
    </Page>
  );
}
