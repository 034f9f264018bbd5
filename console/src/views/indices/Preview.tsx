import { useState } from 'preact/hooks';
import { ApiError } from '../../api/client';
import { maxFileSize, readFile, type Reading, type Rejection } from '../../api/files';
import { mappedFields, type Property } from '../../api/indices';
import { t } from '../../i18n';
import { bytes } from '../../i18n/format';
import { asText, parse, type JsonObject } from '../../lib/json';
import { useLoad } from '../../lib/load';
import { timeZone } from '../../query/scope';
import { Button } from '../../ui/Button';
import { Input, Select, useSubmit } from '../../ui/form';
import { Card } from '../../ui/layout';
import { Failure, Loading } from '../../ui/states';
import { Table } from '../../ui/Table';
import { TypeInputs } from './FieldInputs';
import { loadFile, type Progress } from './loadFile';

export function Rejections({ rejected }: { rejected?: Rejection[] }) {
  return rejected?.length ? (
    <Card flush title={t('{n} record is left out|{n} records are left out', { n: rejected.length })}>
      <Table
        rows={rejected}
        columns={[
          { title: t('Line number'), cell: ({ line }) => line },
          { title: t('Reason'), cell: ({ reason }) => reason },
        ]}
      />
    </Card>
  ) : null;
}

function Fields({
  reading,
  edits,
  onEdit,
}: {
  reading: Reading;
  edits: Record<string, Property>;
  onEdit: (edits: Record<string, Property>) => void;
}) {
  const documents = reading.documents.flatMap(({ source }) => {
    try {
      return [parse<JsonObject>(source)];
    } catch {
      return []; // the index refuses it by its line when it is loaded
    }
  });
  const order = [...new Set(documents.flatMap((one) => Object.keys(one)))];
  const place = (name: string) => (order.includes(name) ? order.indexOf(name) : order.length);
  const samples = (name: string) =>
    documents.flatMap((one) => (one[name] === undefined ? [] : [asText(one[name]).slice(0, 80)])).slice(0, 4);
  return (
    <Card flush title={t('Inferred mapping')}>
      <Table
        rows={Object.entries({ ...reading.mappings.properties, ...edits }).sort(([a], [b]) => place(a) - place(b))}
        columns={[
          { title: t('Field'), cell: ([name]) => <b>{name}</b> },
          {
            title: t('Type'),
            cell: ([name, field]) =>
              field.properties ? (
                'object'
              ) : (
                <div class="row">
                  <TypeInputs bare value={field} onChange={(next) => onEdit({ ...edits, [name]: next })} />
                </div>
              ),
          },
          {
            title: t('First values'),
            cell: ([name]) => (
              <div class="row wrap">
                {samples(name).map((value, i) => (
                  <span key={i} class="key">
                    {value}
                  </span>
                ))}
              </div>
            ),
          },
        ]}
      />
    </Card>
  );
}

const indexNameFor = (file: File) =>
  file.name
    .toLowerCase()
    .replace(/\..*/, '')
    .replace(/[^\p{L}\p{N}_]+/gu, '-')
    .replace(/^[-_]+|-$/g, '');

export function Preview({
  file,
  onProgress,
  onAgain,
}: {
  file: File;
  onProgress: (progress: Progress) => void;
  onAgain: () => void;
}) {
  const [options, setOptions] = useState<Record<string, string>>({});
  const [edits, setEdits] = useState<Record<string, Property>>({});
  const { data, error, loading } = useLoad(async (signal) => {
    if (file.size > maxFileSize) throw new Error(t('This file is over 100 MB. Load it with sinan ingest.'));
    return readFile(file, options, 10, signal);
  }, options);
  const reading = error || loading ? undefined : data;
  const [index, setIndex] = useState(indexNameFor(file));
  const [tried, setTried] = useState(options);
  const form = useSubmit(() => {
    setTried(options);
    return loadFile(file, options, index.trim(), edits, onProgress);
  });
  // A doubt may lie past the part of the file that the preview reads.
  const failure = error ?? (tried === options ? form.error : undefined);
  const { option, choices } = failure instanceof ApiError ? failure.details : {};
  const zoned =
    reading &&
    /csv|tsv|xlsx/.test(reading.format) &&
    mappedFields(reading.mappings).some(([, { type }]) => type === 'date');
  return (
    <>
      <Card
        title={
          <>
            {file.name} <small class="muted">{bytes(file.size)}</small>
          </>
        }
        actions={
          <Button look="quiet" onClick={onAgain}>
            {t('Choose another file')}
          </Button>
        }
      >
        <form class="stack" onSubmit={form.onSubmit}>
          <Failure error={failure} />
          {option && choices && (
            <div class="row wrap">
              {t('Read it as')}
              {choices.split(',').map((choice) => (
                <Button key={choice} onClick={() => setOptions({ ...options, [option]: choice })}>
                  {choice}
                </Button>
              ))}
            </div>
          )}
          {reading?.warnings?.map((warning) => (
            <div key={warning} class="notice warn">
              {warning}
            </div>
          ))}
          {loading && <Loading />}
          {reading && (
            <div class="row bottom">
              <Input
                label={t('New index')}
                value={index}
                onInput={(event) => setIndex(event.currentTarget.value)}
                required
              />
              {zoned && (
                <Select
                  label={t('Times without a zone are in')}
                  value={options.timezone ?? 'UTC'}
                  options={[...new Set(['UTC', timeZone()])]}
                  onChange={(timezone) => setOptions({ ...options, timezone })}
                />
              )}
              <Button submit look="primary" icon="upload" busy={form.busy}>
                {t('Load')}
              </Button>
            </div>
          )}
        </form>
      </Card>
      {reading && <Fields reading={reading} edits={edits} onEdit={setEdits} />}
      <Rejections rejected={reading?.rejected} />
    </>
  );
}
