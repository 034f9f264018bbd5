import { closeBrackets, closeBracketsKeymap, insertBracket } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching, foldGutter, foldKeymap, indentOnInput } from '@codemirror/language';
import { searchKeymap } from '@codemirror/search';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { t } from '../i18n';
import { language } from './language';
import { look } from './look';

const phrases = () =>
  EditorState.phrases.of({
    Find: t('Find'),
    Replace: t('Replace'),
    replace: t('Replace'),
    'replace all': t('Replace all'),
    next: t('Next'),
    previous: t('Previous'),
    all: t('All'),
    'match case': t('Match case'),
    regexp: t('Regular expression'),
    'by word': t('Whole words'),
  });

/** Left to itself, Chromium colours what is typed over a selection with an inline style, which the page's policy reports. */
const typingOver = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    if (inputType !== 'insertText' || !data || state.readOnly || state.selection.main.empty) return false;
    view.dispatch(
      insertBracket(state, data) ??
        state.update(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true }),
    );
    return true;
  },
});

interface Props {
  label: string;
  /** The text to start from. A new value replaces what has been typed. */
  value: string;
  /** Without it, the text is read-only. */
  onChange?: (text: string) => void;
  /** For text that is not JSON, such as a table: it is neither coloured nor wrapped. */
  plain?: boolean;
  extensions?: Extension;
  onReady?: (view: EditorView) => void;
}

export function Editor(props: Props) {
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const { value } = props;
  useLayoutEffect(() => {
    const { label, onChange, plain, extensions = [], onReady } = latest.current;
    // In a shadow root CodeMirror adopts a style sheet instead of adding a <style>, which the page's policy forbids.
    const root = host.current!.shadowRoot ?? host.current!.attachShadow({ mode: 'open' });
    const view = new EditorView({
      root,
      parent: root,
      doc: value,
      extensions: [
        extensions,
        plain ? [] : [language, EditorView.lineWrapping],
        look,
        typingOver,
        phrases(),
        lineNumbers(),
        foldGutter(),
        history(),
        bracketMatching(),
        closeBrackets(),
        indentOnInput(),
        keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...foldKeymap]),
        EditorState.readOnly.of(!onChange),
        EditorView.contentAttributes.of({ 'aria-label': label }),
        EditorView.updateListener.of(
          (update) => update.docChanged && latest.current.onChange?.(update.state.doc.toString()),
        ),
      ],
    });
    onReady?.(view);
    return () => view.destroy();
  }, [value]);
  return <div ref={host} class="editor" />;
}
