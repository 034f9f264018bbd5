import { useState } from 'preact/hooks';
import { t } from '../../i18n';
import { go } from '../../lib/router';
import { Button } from '../../ui/Button';
import { Card, Meter } from '../../ui/layout';
import { Empty, Failure } from '../../ui/states';
import type { Progress } from './loadFile';
import { Preview, Rejections } from './Preview';

function Outcome({
  progress: { index, total, loaded, rejected, ended, error },
  onAgain,
}: {
  progress: Progress;
  onAgain: () => void;
}) {
  return (
    <>
      <Card
        title={t('Loaded {done} of {total} documents', { done: loaded, total })}
        actions={
          ended && (
            <>
              <Button onClick={onAgain}>{t('Choose another file')}</Button>
              <Button look="primary" icon="search" onClick={() => go('discover', { index })}>
                {t('Open in Discover')}
              </Button>
            </>
          )
        }
      >
        <div class="stack">
          <Meter label={t('Progress')} share={loaded / (total || 1)} />
          <Failure error={error} />
        </div>
      </Card>
      <Rejections rejected={rejected} />
    </>
  );
}

export function Upload() {
  const [file, setFile] = useState<File>();
  const [progress, setProgress] = useState<Progress>();
  const [over, setOver] = useState(false);
  const again = () => {
    setFile(undefined);
    setProgress(undefined);
  };
  if (progress) return <Outcome progress={progress} onAgain={again} />;
  if (file) return <Preview file={file} onProgress={setProgress} onAgain={again} />;
  // The file input covers the whole box, so the browser itself takes what is dropped.
  return (
    <div class={over ? 'card drop over' : 'card drop'}>
      <Empty
        icon="upload"
        title={t('Drop a file here, or click to choose one')}
        hint={t('Up to 100 MB of CSV, NDJSON, JSON, Excel or Parquet. You see a preview before anything is written.')}
      />
      <input
        type="file"
        aria-label={t('Upload a file')}
        onDragEnter={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onChange={(event) => {
          setOver(false);
          setFile(event.currentTarget.files?.[0]);
        }}
      />
    </div>
  );
}
