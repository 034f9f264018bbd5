import { useState } from 'preact/hooks';
import { listSources } from '../api/indices';
import { t } from '../i18n';
import { useLoad } from '../lib/load';
import { stored } from '../lib/stored';
import { Combo } from '../ui/Combo';
import { contains } from '../ui/form';

const kinds = { indices: 'Index', aliases: 'Alias', data_streams: 'Data stream' } as const;

/** The index that was last searched. */
export const lastIndex = stored('index', '');

/** Where to start: with the last index if it is still there, or else with the first. Empty if there is none. */
export async function likelyIndex(signal?: AbortSignal): Promise<string> {
  const sources = await listSources(signal);
  return (sources.find(({ name }) => name === lastIndex.value) ?? sources[0])?.name ?? '';
}

/** Picks an index, an alias or a data stream, or takes a list of names and patterns. */
export function IndexPicker({ value, onChange }: { value: string; onChange: (index: string) => void }) {
  const sources = useLoad(listSources).data ?? [];
  const [draft, setDraft] = useState<string>();
  const head = draft?.slice(0, draft.lastIndexOf(',') + 1) ?? '';
  const tail = draft?.slice(head.length).replaceAll('*', '') ?? '';
  const suggestions = sources
    .filter(({ name }) => contains(name, tail))
    .slice(0, 100)
    .map(({ name, kind }) => ({ label: name, detail: t(kinds[kind]), text: head + name }));
  const commit = (text = draft) => {
    setDraft(undefined);
    const names = text?.replace(/\s/g, '');
    if (names && names !== value) onChange(names);
  };
  return (
    <Combo
      class="index-picker"
      icon="database"
      label={t('Index')}
      placeholder={t('Index, alias or pattern')}
      value={draft ?? value}
      suggestions={suggestions}
      onInput={setDraft}
      onPick={commit}
      onEnter={commit}
      onBlur={commit}
    />
  );
}
