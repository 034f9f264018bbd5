import { builtInAnalyzers } from '../../api/analysis';
import { getIndex, listSources, ownAnalyzers } from '../../api/indices';
import { t } from '../../i18n';
import { toggled } from '../../lib/lists';
import { useLoad } from '../../lib/load';
import { addressState } from '../../lib/router';
import { Labelled, Select } from '../../ui/form';
import { Card } from '../../ui/layout';
import { LiveTokens } from './TokenList';

export function Tokens() {
  const [{ text, index, analyzers }, update] = addressState({
    text: '南京市长江大桥 opened to running trains in 1968',
    index: '',
    analyzers: ['chinese', 'ik_max_word', 'standard', 'english'],
  });
  const indices =
    useLoad(listSources)
      .data?.filter(({ kind }) => kind === 'indices')
      .map(({ name }) => name) ?? [];
  const own = useLoad(async () => (index ? ownAnalyzers(await getIndex(index)) : []), index).data ?? [];
  return (
    <>
      <Card>
        <div class="stack">
          <Labelled label={t('Text')}>
            <textarea
              rows={3}
              value={text}
              onInput={(event) => update({ text: event.currentTarget.value }, 'replaceState')}
            />
          </Labelled>
          <div class="row wrap">
            {[...new Set([...own, ...builtInAnalyzers, ...analyzers])].map((name) => (
              <button
                key={name}
                type="button"
                class="toggle"
                aria-pressed={analyzers.includes(name)}
                onClick={() => update({ analyzers: toggled(analyzers, name) })}
              >
                {name}
              </button>
            ))}
            <span class="push">
              <Select
                bare
                label={t('Index')}
                value={index}
                options={[['', t('From an index…')], ...indices]}
                onChange={(name) => update({ index: name })}
              />
            </span>
          </div>
        </div>
      </Card>
      <div class="columns">
        {analyzers.map((analyzer) => (
          <Card key={analyzer} title={analyzer}>
            <LiveTokens index={index} analyzer={analyzer} text={text} />
          </Card>
        ))}
      </div>
    </>
  );
}
