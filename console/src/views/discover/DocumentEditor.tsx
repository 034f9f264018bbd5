import { useRef } from 'preact/hooks';
import { putDocument, type DocumentId, type Revision } from '../../api/search';
import { Editor } from '../../editor/Editor';
import { t } from '../../i18n';
import { indent } from '../../lib/jsonText';
import { FormDialog } from '../../ui/dialog';
import { toast } from '../../ui/toast';

export function DocumentEditor({
  id,
  revision,
  onChange,
}: {
  id: DocumentId;
  revision: Revision;
  onChange: () => void;
}) {
  const initial = indent(revision.text);
  const text = useRef(initial);
  const save = async () => {
    await putDocument(id, revision, text.current);
    toast(t('Saved'));
    onChange();
  };
  return (
    <FormDialog size="wide" title={`${id._index} / ${id._id}`} action={t('Save')} onSubmit={save}>
      <div class="framed">
        <Editor
          label={t('Document')}
          value={initial}
          onChange={(now) => (text.current = now)}
          onReady={(view) => queueMicrotask(() => view.focus())}
        />
      </div>
    </FormDialog>
  );
}
