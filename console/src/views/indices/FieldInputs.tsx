import { builtInAnalyzers } from '../../api/analysis';
import type { Property } from '../../api/indices';
import { t } from '../../i18n';
import { Select } from '../../ui/form';

const types = [
  'text',
  'keyword',
  'long',
  'integer',
  'double',
  'float',
  'boolean',
  'date',
  'ip',
  'geo_point',
  'completion',
  'object',
  'nested',
];
const including = (list: string[], value: string) => [...new Set([...list, value])];

/** Chooses a field's type and, for text, its analyzer. */
export function TypeInputs({
  value,
  bare,
  analyzers = [],
  onChange,
}: {
  value: Property;
  bare?: boolean;
  /** The index's own. */
  analyzers?: string[];
  onChange: (value: Property) => void;
}) {
  const { type = 'object', analyzer = 'standard' } = value;
  return (
    <>
      <Select
        bare={bare}
        label={t('Type')}
        value={type}
        options={including(types, type)}
        onChange={(next) => onChange({ type: next, fields: value.fields })}
      />
      {type === 'text' && (
        <Select
          bare={bare}
          label={t('Analyzer')}
          value={analyzer}
          options={including([...analyzers, ...builtInAnalyzers], analyzer)}
          onChange={(next) => onChange({ ...value, analyzer: next, search_analyzer: undefined })}
        />
      )}
    </>
  );
}
