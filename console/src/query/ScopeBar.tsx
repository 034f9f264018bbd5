import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Field } from '../api/fields';
import { t } from '../i18n';
import { asLabel } from '../lib/json';
import { useLoad } from '../lib/load';
import { Button } from '../ui/Button';
import { Combo } from '../ui/Combo';
import { open } from '../ui/dialog';
import { suggest } from './complete';
import { withFilter, type Scope } from './scope';
import { describeRange } from './time';
import { TimeDialog } from './TimeDialog';

interface Props {
  index: string;
  fields: Field[];
  scope: Scope;
  timed: boolean;
  onChange: (change: Partial<Scope>) => void;
  onRefresh: () => void;
  children?: ComponentChildren;
}

/** The key / leads to the query from anywhere but another box. */
function focusQuery(event: KeyboardEvent): void {
  if (event.key !== '/' || (event.target as Element).closest('input, select, dialog')) return;
  event.preventDefault();
  document.querySelector<HTMLElement>('.scope > .grow input')?.focus();
}

/** The query, the time range and the filters. */
export function ScopeBar({ index, fields, scope, timed, onChange, onRefresh, children }: Props) {
  const [draft, setDraft] = useState({ text: scope.query, caret: scope.query.length });
  useLayoutEffect(() => setDraft({ text: scope.query, caret: scope.query.length }), [scope.query]);
  const { data } = useLoad(
    async (signal) => ({ draft, list: await suggest(index, fields, draft.text, draft.caret, signal) }),
    [index, fields.length, draft],
  );
  useEffect(() => {
    addEventListener('keydown', focusQuery);
    return () => removeEventListener('keydown', focusQuery);
  }, []);
  const submit = () => (draft.text === scope.query ? onRefresh() : onChange({ query: draft.text }));
  return (
    <>
      <div class="row scope">
        {children}
        <Combo
          class="grow"
          icon="search"
          label={t('Query')}
          placeholder={t('Search for words, or field:value')}
          value={draft.text}
          suggestions={data?.draft.text === draft.text ? data.list : []}
          onInput={(text, caret) => setDraft({ text, caret })}
          onPick={(text) => setDraft({ text, caret: text.length })}
          onEnter={submit}
        />
        {timed && (
          <Button icon="clock" onClick={() => open(<TimeDialog range={scope} onChange={onChange} />)}>
            {describeRange(scope)}
          </Button>
        )}
        <Button look="primary" onClick={submit}>
          {t('Search')}
        </Button>
      </div>
      {scope.filters.length > 0 && (
        <div class="row wrap">
          {scope.filters.map((filter, i) => (
            <span key={i} class={filter.not ? 'chip bad' : 'chip accent'}>
              <button
                type="button"
                class="clip"
                title={t('Invert this filter')}
                onClick={() => onChange({ filters: withFilter(scope.filters, { ...filter, not: !filter.not }) })}
              >
                {filter.field} {filter.not ? '≠' : '='}{' '}
                <b>{filter.value === undefined ? '*' : asLabel(filter.value)}</b>
              </button>
              <Button
                icon="close"
                label={t('Remove this filter')}
                onClick={() => onChange({ filters: scope.filters.toSpliced(i, 1) })}
              />
            </span>
          ))}
        </div>
      )}
    </>
  );
}
