// The pages for someone who is not signed in.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { api, refresh } from '../lib/api';
import { go } from '../lib/router';
import { Notice, useTitle, type Parent } from '../ui/basics';
import { Form, type Field, type Values } from '../ui/form';

export const Brand = (): JSX.Element => (
  <span class="brand">
    <img src={document.querySelector<HTMLLinkElement>('link[rel=icon]')?.href} alt="" /> Platen
  </span>
);

export function Doorway({ title, children }: Parent & { title: string }): JSX.Element {
  useTitle(title);
  return (
    <main class="doorway">
      <Brand />
      <div class="card">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export const newPassword: Field = {
  name: 'newPassword',
  label: 'New password',
  type: 'password',
  hint: 'Ten characters or more.',
};

function enter(): void {
  localStorage.signedIn = '1';
  refresh();
}

/** Returns whether a code must follow. */
async function givePassword(username: string, password: string): Promise<boolean> {
  const { totpRequired } = await api<{ totpRequired: boolean }>('POST', '/auth/login', { username, password });
  if (!totpRequired) enter();
  return totpRequired;
}

export function SignIn(): JSX.Element {
  const [step, setStep] = useState<'password' | 'code' | 'forgot' | 'sent'>('password');
  const turn = (to: typeof step, label: string): JSX.Element => (
    <button type="button" class="link" onClick={() => setStep(to)}>
      {label}
    </button>
  );
  if (step === 'code') {
    const hint = 'From your authenticator app, or one of your recovery codes.';
    return (
      <Doorway key={step} title="Enter your code">
        <Form
          fields={[{ name: 'code', label: 'Code', hint, autocomplete: 'one-time-code' }]}
          submit="Sign in"
          run={(values) => api('POST', '/auth/login/totp', { code: values.text('code') }).then(enter)}
        >
          {turn('password', 'Start again')}
        </Form>
      </Doorway>
    );
  }
  if (step !== 'password') {
    return (
      <Doorway key="forgot" title="Reset your password">
        {step === 'sent' && <Notice tone="good">If that account has a recovery address, a link is on its way.</Notice>}
        <Form
          fields={[{ name: 'login', label: 'User name or e-mail address' }]}
          submit="Send a link"
          run={(values) =>
            api('POST', '/auth/forgot-password', { login: values.text('login') }).then(() => setStep('sent'))
          }
        >
          {turn('password', 'Back to sign-in')}
        </Form>
        <p class="quiet">
          On the server, <code>platen account reset NAME</code> prints such a link.
        </p>
      </Doorway>
    );
  }
  return (
    <Doorway key={step} title="Sign in">
      {!isSecureContext && (
        <Notice>A session needs HTTPS beyond the server itself. Set server.url, and open that.</Notice>
      )}
      <Form
        fields={[
          { name: 'username', label: 'User name', autocomplete: 'username' },
          { name: 'password', label: 'Password', type: 'password', autocomplete: 'current-password' },
        ]}
        submit="Sign in"
        run={async (values) =>
          (await givePassword(values.text('username'), values.text('password'))) && setStep('code')
        }
      >
        {turn('forgot', 'Forgot your password?')}
      </Form>
      <p class="quiet">
        No account yet? On the server, run <code>platen account create NAME</code>.
      </p>
    </Doorway>
  );
}

export function ChoosePassword({ token }: { token: string }): JSX.Element {
  async function choose(values: Values): Promise<void> {
    const password = values.text('newPassword');
    if (password !== values.text('again')) throw new Error('The two passwords differ.');
    const { username } = await api<{ username: string }>('POST', '/auth/reset-password', {
      token,
      newPassword: password,
    });
    dispatchEvent(new Event('signed-out'));
    await givePassword(username, password);
    go('/', { replace: true });
  }
  return (
    <Doorway title="Choose a password">
      <Form
        fields={[newPassword, { name: 'again', label: 'The same again', type: 'password' }]}
        submit="Save and sign in"
        run={choose}
      />
    </Doorway>
  );
}

export function ConfirmEmail({ token }: { token: string }): JSX.Element {
  const [email, setEmail] = useState('');
  const confirm = async (): Promise<void> =>
    setEmail((await api<{ email: string }>('POST', '/auth/confirm-email', { token })).email);
  return (
    <Doorway title="Confirm your address">
      {email ? (
        <Notice tone="good">
          Password resets now go to {email}. <a href="/">Open the dashboard</a>
        </Notice>
      ) : (
        <Form submit="Confirm" run={confirm} />
      )}
    </Doorway>
  );
}
