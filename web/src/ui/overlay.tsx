// The one dialog, and the one line of news.
import { X, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

import { refresh } from '../lib/api';
import type { Parent } from './basics';
import { Form, type FormProps } from './form';

interface Shown {
  title: string;
  content: ComponentChildren;
  wide?: boolean;
}

let current: Shown | null = null;
let setShown: (shown: Shown | null) => void;
let setNews: (news: { text: string; isBad?: boolean } | null) => void;

export const show = (title: string, content: ComponentChildren, wide = false): void =>
  setShown((current = { title, content, wide }));
export const close = (): void => setShown((current = null));
export function clear(): void {
  close();
  setNews(null);
}
export const tell = (text: string): void => setNews({ text });

/** A form in the dialog, which closes when that succeeds, unless it has shown something else. */
export function ask({
  title,
  intro,
  lead,
  ...form
}: FormProps & { title: string; intro?: string; lead?: JSX.Element }): void {
  const run: FormProps['run'] = async (values) => {
    const own = current;
    await form.run(values);
    if (current === own) close();
    refresh();
  };
  show(
    title,
    <>
      {intro && <p class="quiet">{intro}</p>}
      {lead}
      <Form key={title} {...form} run={run}>
        <button type="button" onClick={close}>
          Cancel
        </button>
      </Form>
    </>,
  );
}

interface ActionProps extends Parent {
  run: () => unknown;
  icon?: LucideIcon;
  kind?: 'primary' | 'link' | 'icon';
  label?: string;
}

/** A button that is busy while it runs, and tells what went wrong. */
export function Action({ run, icon: Icon, kind, label, children }: ActionProps): JSX.Element {
  const [isBusy, setBusy] = useState(false);
  async function onClick(event: MouseEvent): Promise<void> {
    // By the second half of a double click, another button may have moved here.
    if (isBusy || event.detail > 1) return;
    setBusy(true);
    try {
      const work = run();
      if (work instanceof Promise) await work.then(refresh);
    } catch (failure) {
      setNews({ text: (failure as Error).message, isBad: true });
    }
    setBusy(false);
  }
  return (
    <button type="button" class={kind} aria-busy={isBusy} aria-label={label} title={label} onClick={onClick}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function Overlay(): JSX.Element {
  const [shown, changeShown] = useState<Shown | null>(null);
  const [news, changeNews] = useState<Parameters<typeof setNews>[0]>(null);
  [setShown, setNews] = [changeShown, changeNews];
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (!shown) return dialog.current?.close();
    if (!dialog.current?.open) dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input, select, textarea')?.focus();
  }, [shown]);
  useEffect(() => {
    const timer = news && !news.isBad ? setTimeout(() => changeNews(null), 5000) : undefined;
    return () => clearTimeout(timer);
  }, [news]);

  const toast = news && (
    <div class={news.isBad ? 'toast bad' : 'toast'}>
      <span>{news.text}</span>
      <Action kind="icon" icon={X} label="Dismiss" run={() => changeNews(null)} />
    </div>
  );
  // Outside an open dialog, nothing can be read out or clicked.
  return (
    <>
      <dialog ref={dialog} class={shown?.wide ? 'wide' : undefined} aria-labelledby="dialog-title" onCancel={close}>
        {shown && (
          <>
            <header class="heading">
              <h2 id="dialog-title">{shown.title}</h2>
              <Action kind="icon" icon={X} label="Close" run={close} />
            </header>
            {shown.content}
            <div role="status">{toast}</div>
          </>
        )}
      </dialog>
      <div role="status">{!shown && toast}</div>
    </>
  );
}
