import { render, type JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { api, type Loaded } from './lib/api';
import { followLinks, useAddress } from './lib/router';
import type { Account } from './lib/types';
import { Consent } from './pages/consent';
import { ChoosePassword, ConfirmEmail, Doorway, SignIn } from './pages/sign-in';
import { Shell } from './shell';
import { Load } from './ui/basics';
import { Overlay, clear } from './ui/overlay';

/** Null when nobody is signed in. A script cannot see the session's cookie, so it remembers that there is one. */
function useAccount(): Loaded<Account | null> {
  const [state, setState] = useState<Loaded<Account | null>>({});
  useEffect(() => {
    function forget(): void {
      localStorage.removeItem('signedIn');
      clear();
      setState({ data: null });
    }
    function load(): void {
      if (!localStorage.getItem('signedIn')) return setState({ data: null });
      api<{ user: Account }>('GET', '/auth/me').then(
        ({ user }) => setState({ data: user }),
        (error: Error) => setState(({ data }) => ({ data, error })),
      );
    }
    load();
    addEventListener('refresh', load);
    addEventListener('signed-out', forget);
  }, []);
  return state;
}

function App(): JSX.Element {
  const address = useAddress();
  const account = useAccount();
  useEffect(clear, [address.pathname]);
  if (address.pathname === '/choose-password') return <ChoosePassword token={address.hash.slice(1)} />;
  if (address.pathname === '/confirm-email') return <ConfirmEmail token={address.hash.slice(1)} />;
  if (account.data === null) return <SignIn />;
  if (!account.data) {
    return (
      <Doorway title="Platen">
        <Load from={account}>{() => null}</Load>
      </Doorway>
    );
  }
  if (address.pathname === '/oauth/authorize') return <Consent query={address.search} me={account.data} />;
  return <Shell address={address} me={account.data} />;
}

if (localStorage.getItem('theme')) document.documentElement.dataset.theme = localStorage.theme;
followLinks();
render(
  <>
    <Overlay />
    <App />
  </>,
  document.body.appendChild(document.createElement('div')),
);
