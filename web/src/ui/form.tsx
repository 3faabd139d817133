// Forms, declared as lists of fields.
import type { ComponentChildren, JSX } from 'preact';
import { useId, useState } from 'preact/hooks';

import { Notice } from './basics';

export interface Field {
  name: string;
  label: string;
  /** That of an <input>, or "lines", "select", or "radio" or "several" for its `options`. */
  type?: string;
  hint?: string;
  value?: string | number | boolean | string[] | null;
  optional?: boolean;
  options?: [value: string, label: string, hint?: string][];
  autocomplete?: string;
  when?: (values: Values) => boolean;
}

export class Values {
  constructor(private readonly data: FormData) {}
  text = (name: string): string => String(this.data.get(name) ?? '');
  /** Undefined if it was left empty, so that a request leaves it out. */
  given = (name: string): string | undefined => this.text(name) || undefined;
  flag = (name: string): boolean => this.data.has(name);
  all = (name: string): string[] => this.data.getAll(name).map(String);
  file = (name: string): File => this.data.get(name) as File;
}

function Choice(props: { label: string; hint?: string; input: JSX.IntrinsicElements['input'] }): JSX.Element {
  return (
    <label class="choice">
      <input {...props.input} />
      <span>
        {props.label}
        {props.hint && <small>{props.hint}</small>}
      </span>
    </label>
  );
}

function Input({ name, label, type = 'text', hint, value, optional, options = [], autocomplete }: Field): JSX.Element {
  const id = useId();
  const [chosen, setChosen] = useState(String(value ?? options[0]?.[0]));
  if (type === 'checkbox') return <Choice label={label} hint={hint} input={{ type, name, defaultChecked: !!value }} />;
  if (type === 'radio' || type === 'several') {
    const kind = type === 'radio' ? type : 'checkbox';
    return (
      <fieldset class={type}>
        <legend class="label">{label}</legend>
        {options.map(([own, text, more]) => (
          <Choice
            key={own}
            label={text}
            hint={more}
            input={{ type: kind, name, value: own, defaultChecked: [value].flat().includes(own) }}
          />
        ))}
      </fieldset>
    );
  }
  const common = { id, name, required: !optional, 'aria-describedby': hint && `${id}-hint` };
  const typed = { ...common, defaultValue: String(value ?? ''), spellcheck: false, autocapitalize: 'off' as const };
  return (
    <div class="field">
      <label class="label" for={id}>
        {label}
        {optional && <span class="quiet"> (optional)</span>}
      </label>
      {type === 'select' ? (
        <select {...common} value={chosen} onChange={(event) => setChosen(event.currentTarget.value)}>
          {options.map(([own, text]) => (
            <option key={own} value={own}>
              {text}
            </option>
          ))}
        </select>
      ) : type === 'lines' ? (
        <textarea {...typed} rows={4} />
      ) : (
        <input
          {...typed}
          type={type}
          step="any"
          autocomplete={autocomplete ?? (type === 'password' ? 'new-password' : 'off')}
        />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export interface FormProps {
  fields?: Field[];
  submit: string;
  danger?: boolean;
  /** What it throws is shown, and what was typed stays. */
  run: (values: Values) => unknown;
  /** More buttons. */
  children?: ComponentChildren;
}

function startingValues(fields: Field[]): Values {
  const data = new FormData();
  for (const { name, value } of fields) if (value) data.set(name, String(value));
  return new Values(data);
}

export function Form({ fields = [], submit, danger, run, children }: FormProps): JSX.Element {
  const [values, setValues] = useState(() => startingValues(fields));
  const [error, setError] = useState('');
  const [isBusy, setBusy] = useState(false);

  async function onSubmit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    setError('');
    try {
      await run(new Values(new FormData(event.currentTarget)));
    } catch (failure) {
      setError((failure as Error).message);
    }
    setBusy(false);
  }

  return (
    <form onSubmit={onSubmit} onChange={(event) => setValues(new Values(new FormData(event.currentTarget)))}>
      {fields.map((field) => (field.when?.(values) ?? true) && <Input key={field.name} {...field} />)}
      {error && <Notice tone="bad">{error}</Notice>}
      <div class="actions">
        {children}
        <button class={danger ? 'danger' : 'primary'} aria-busy={isBusy}>
          {submit}
        </button>
      </div>
    </form>
  );
}
