import { asText, type Json } from '../../lib/json';

function cell(values: Json[]): string {
  let text = values.length > 1 ? JSON.stringify(values) : asText(values[0] ?? '');
  // A spreadsheet would run such text as a formula.
  if (typeof values[0] === 'string' && /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text)) text = `'${text}`;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** One line, in which a field with several values is a JSON array. */
export const csvLine = (cells: Json[][]): string => `${cells.map(cell).join(',')}\r\n`;
