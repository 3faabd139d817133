// The frame around the pages, and which page an address is.
import {
  AtSign,
  Bot,
  CalendarClock,
  CloudUpload,
  Compass,
  Globe,
  History,
  KeyRound,
  ListChecks,
  LogOut,
  Menu,
  PackageCheck,
  Server,
  Settings as Gear,
  ShieldCheck,
  Signpost,
  SunMoon,
  Users,
} from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

import { api, useData } from './lib/api';
import type { Account, Destination, List } from './lib/types';
import { Accounts } from './pages/accounts';
import { Activity } from './pages/activity';
import { Approvals } from './pages/approvals';
import { Assistants } from './pages/assistants';
import { Destinations, PassphraseReminder } from './pages/destinations';
import { Dns } from './pages/dns';
import { Jobs } from './pages/jobs';
import { Keys } from './pages/keys';
import { Mail } from './pages/mail/mail';
import { Releases } from './pages/releases';
import { Schedules } from './pages/schedules';
import { Servers } from './pages/servers';
import { Settings } from './pages/settings';
import { Brand } from './pages/sign-in';
import { SitePage } from './pages/site/site';
import { Sites } from './pages/sites';
import { Home, Start } from './pages/start';
import { Badge, Card, Empty, Page } from './ui/basics';
import { Action } from './ui/overlay';

const sections = [
  ['sites', 'Sites', Globe, Sites],
  ['activity', 'Activity', History, Activity],
  ['approvals', 'Approvals', ShieldCheck, Approvals],
  ['jobs', 'Jobs', ListChecks, Jobs],
  ['schedules', 'Schedules', CalendarClock, Schedules],
  ['destinations', 'Off-site backups', CloudUpload, Destinations],
  ['servers', 'Servers', Server, Servers],
  ['mail', 'Mail', AtSign, Mail],
  ['dns', 'DNS', Signpost, Dns],
  ['assistants', 'Assistants', Bot, Assistants],
  ['keys', 'Keys', KeyRound, Keys],
  ['accounts', 'Accounts', Users, Accounts],
  ['settings', 'Settings', Gear, Settings],
  ['releases', 'Platen updates', PackageCheck, Releases],
] as const;

interface Props {
  address: URL;
  me: Account;
}

function Current({ address, me }: Props): JSX.Element {
  const [, section, slug, tab] = address.pathname.split('/');
  if (!section) return <Home />;
  if (section === 'start') return <Start />;
  if (section === 'sites' && slug) return <SitePage key={slug} slug={slug} tab={tab} query={address.searchParams} />;
  const Found = sections.find(([name]) => name === section)?.[3];
  if (Found) return <Found me={me} />;
  return (
    <Page title="Not found">
      <Card>
        <Empty icon={Compass} title="There is no page at this address">
          <a href="/sites">Go to your sites</a>
        </Empty>
      </Card>
    </Page>
  );
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  localStorage.theme = dataset.theme = isDark ? 'light' : 'dark';
}

async function signOut(): Promise<void> {
  await api('POST', '/auth/logout');
  dispatchEvent(new Event('signed-out'));
}

export function Shell({ address, me }: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const waiting = useData<List<unknown>>('/approvals?status=pending&limit=1', 5).data?.total ?? 0;
  const destinations = useData<List<Destination>>('/backup-destinations').data?.items ?? [];
  const main = useRef<HTMLElement>(null);
  const first = useRef(address.pathname);
  useEffect(() => {
    setOpen(false);
    if (first.current === address.pathname) return;
    first.current = '';
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [address.pathname]);

  return (
    <div class="shell">
      <header class={isOpen ? 'side open' : 'side'}>
        <a class="skip" href="#main">
          Skip to the page
        </a>
        <div class="row">
          <a class="grow" href="/sites">
            <Brand />
          </a>
          <button class="menu" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            <Menu /> Menu {waiting > 0 && <Badge tone="warn">{waiting}</Badge>}
          </button>
        </div>
        <nav aria-label="Main">
          {sections.map(([name, label, Icon]) => (
            <a key={name} href={`/${name}`} aria-current={address.pathname.startsWith(`/${name}`) && 'page'}>
              <Icon /> <span class="grow">{label}</span>
              {name === 'approvals' && waiting > 0 && <Badge tone="warn">{waiting}</Badge>}
            </a>
          ))}
        </nav>
        <div class="row me">
          <span class="grow">{me.username}</span>
          <Action kind="icon" icon={SunMoon} label="Switch between light and dark" run={switchTheme} />
          <Action kind="icon" icon={LogOut} label="Sign out" run={signOut} />
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        {destinations.map((one) => !one.passphraseStored && <PassphraseReminder key={one.id} of={one} />)}
        <Current address={address} me={me} />
      </main>
    </div>
  );
}
