// Loaded only when a file is opened.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { css } from '@codemirror/lang-css';
import { javascript } from '@codemirror/lang-javascript';
import { php } from '@codemirror/lang-php';
import { HighlightStyle, bracketMatching, syntaxHighlighting } from '@codemirror/language';
import { searchKeymap } from '@codemirror/search';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const languages: Record<string, () => Extension> = { php, html: php, css, js: javascript, json: javascript };

const look = [
  EditorView.theme({
    '&': { height: 'max(16rem, 100dvh - 22rem)', fontSize: '0.8125rem' },
    '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6' },
    '.cm-content': { caretColor: 'var(--text)' },
    '.cm-gutters, .cm-panels': { background: 'var(--sunken)', color: 'var(--quiet)', border: 'none' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.tagName], color: 'var(--busy)' },
      { tag: [tags.string, tags.attributeValue], color: 'var(--good)' },
      { tag: [tags.number, tags.bool, tags.propertyName], color: 'var(--warn)' },
      { tag: tags.comment, color: 'var(--quiet)', fontStyle: 'italic' },
    ]),
  ),
];

/** `onChange` gets the way to read the text, whose line breaks are as they were. */
export function openEditor(
  box: HTMLElement,
  name: string,
  text: string,
  onChange: (read: () => string) => void,
): EditorView {
  // In a shadow root its styles need no <style>, which the content security policy forbids.
  const root = box.shadowRoot ?? box.attachShadow({ mode: 'open' });
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  return new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      look,
      lineNumbers(),
      history(),
      bracketMatching(),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      languages[name.split('.').pop() ?? '']?.() ?? [],
      EditorState.lineSeparator.of(isCrlf ? '\r\n' : '\n'),
      EditorView.clipboardInputFilter.of((pasted, state) => pasted.replace(/\r?\n/g, state.lineBreak)),
      EditorView.contentAttributes.of({ 'aria-label': name, tabindex: '0' }),
      EditorView.updateListener.of((update) => update.docChanged && onChange(() => update.state.sliceDoc())),
    ],
  });
}
