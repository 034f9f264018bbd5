import { t } from '../../i18n';
import { Table } from '../../ui/Table';

const examples = [
  ['tea 茶叶', 'Any of the words'],
  ['"green tea"', 'A phrase'],
  ['status:404 AND NOT method:GET', 'Values of fields'],
  ['bytes:[100 TO 500]', 'A range'],
  ['path:"/a/b:c"', 'Punctuation, inside quotes'],
] as const;

/** What stands below a query that could not be read. */
export const SyntaxHelp = () => (
  <div class="syntax">
    <Table
      rows={[...examples]}
      columns={[
        { title: t('Query'), cell: ([query]) => <code>{query}</code> },
        { title: t('Finds'), cell: ([, meaning]) => t(meaning) },
      ]}
    />
  </div>
);
