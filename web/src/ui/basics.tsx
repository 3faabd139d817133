import { Check, CircleAlert, Copy, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { refresh, type Loaded } from '../lib/api';
import { ago, moment, words } from '../lib/format';

export interface Parent {
  children?: ComponentChildren;
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Platen`), [title]);
}

interface Headed extends Parent {
  title: string;
  intro?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Page({ title, intro, actions, children }: Headed): JSX.Element {
  useTitle(title);
  return (
    <>
      <header class="heading">
        <div>
          <h1>{title}</h1>
          {intro && <p class="quiet">{intro}</p>}
        </div>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({ title, intro, actions, children }: Partial<Headed>): JSX.Element {
  return (
    <section class="card">
      {title && (
        <header class="heading">
          <div>
            <h2>{title}</h2>
            {intro && <p class="quiet">{intro}</p>}
          </div>
          <div class="actions">{actions}</div>
        </header>
      )}
      {children}
    </section>
  );
}

export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'plain';

export const Badge = ({ tone = 'plain', children }: Parent & { tone?: Tone }): JSX.Element => (
  <span class={`badge ${tone}`}>{children}</span>
);

const tones: Record<string, Tone> = {
  ...{ succeeded: 'good', approved: 'good', complete: 'good', active: 'good' },
  ...{ running: 'busy', queued: 'busy', creating: 'busy', pending: 'warn', failed: 'bad', refused: 'bad' },
  ...{ ok: 'good', sent: 'good', switched: 'good', provisioning: 'busy', warn: 'warn', missing: 'warn' },
  ...{ deferred: 'warn', error: 'bad', unreachable: 'bad', bounced: 'bad', rejected: 'bad' },
};

export const Status = ({ of }: { of: string }): JSX.Element => <Badge tone={tones[of]}>{words(of)}</Badge>;

export function Notice({ tone = 'warn', children }: Parent & { tone?: Tone }): JSX.Element {
  const Icon = tone === 'good' ? Check : CircleAlert;
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: Parent & { icon: LucideIcon; title: string }): JSX.Element {
  return (
    <div class="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p class="quiet">{children}</p>}
    </div>
  );
}

export const Loading = (): JSX.Element => (
  <div class="loading" role="status" aria-label="Loading">
    <span />
    <span />
    <span />
  </div>
);

/** Shows data once it is there. What was there stays, below the error of a later reading. */
export function Load<Data>(props: { from: Loaded<Data>; children: (data: Data) => ComponentChildren }): JSX.Element {
  const { data, error } = props.from;
  return (
    <>
      {error && (
        <Notice tone="bad">
          {error.message}{' '}
          <button class="link" onClick={refresh}>
            Try again
          </button>
        </Notice>
      )}
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}

export const When = ({ time, otherwise = 'Never' }: { time: number | null; otherwise?: string }): JSX.Element =>
  time ? <time title={moment(time)}>{ago(time)}</time> : <span class="quiet">{otherwise}</span>;

export function Copyable({ label, text }: { label: string; text: string }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 2000);
  };
  return (
    <div class="field">
      <span class="label">{label}</span>
      <div class="copyable">
        <code>{text}</code>
        <button type="button" class="icon" aria-label={isCopied ? 'Copied' : `Copy: ${label}`} onClick={copy}>
          {isCopied ? <Check /> : <Copy />}
        </button>
      </div>
    </div>
  );
}

export function Facts({ of, tiles }: { of: Record<string, ComponentChildren>; tiles?: boolean }): JSX.Element {
  return (
    <dl class={tiles ? 'tiles' : 'facts'}>
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export const SiteLink = ({ slug }: { slug: string | null }): JSX.Element =>
  slug ? <a href={`/sites/${slug}`}>{slug}</a> : <span class="quiet">Panel</span>;

export function Filter(props: {
  label: string;
  value: string;
  options: [value: string, label: string][];
  onChange: (value: string) => void;
}): JSX.Element {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    >
      {props.options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}
