import { analyze } from '../../api/analysis';
import { getIndex, mappedFields } from '../../api/indices';
import { explain, getDocument, type DocumentId } from '../../api/search';
import { asText, flatten, parse } from '../../lib/json';
import { everything, toQuery } from '../../query/scope';

export interface Question {
  index: string;
  id: string;
  routing: string;
  field: string;
  query: string;
}

/** A query or a search's body in JSON is taken as it is. Other text is matched against the field or, with no field, read as in Discover. */
function queryOf({ field, query }: Question): object {
  if (query.startsWith('{')) {
    const body = parse<{ query?: object }>(query);
    return body.query ?? body;
  }
  return field ? { match: { [field]: query } } : toQuery({ ...everything, query });
}

/** The query's words, each with whether it alone finds the document, beside the words of the document's field. */
async function compare(id: DocumentId, { index, field, query }: Question) {
  const [{ text }, { mappings }] = await Promise.all([getDocument(id), getIndex(index)]);
  const source = flatten(parse(text));
  const values = (source.get(field) ?? source.get(field.replace(/\.[^.]*$/, '')) ?? []).map(asText);
  const analyzer = mappedFields(mappings).find(([name]) => name === field)?.[1].search_analyzer;
  const [asked, held] = await Promise.all([
    analyze(index, { text: query, ...(analyzer ? { analyzer } : { field }) }),
    values.length ? analyze(index, { text: values, field }) : [],
  ]);
  const words = [...new Set(asked.map(({ token }) => token))].slice(0, 50);
  const verdicts = await Promise.all(words.map((word) => explain(id, { term: { [field]: word } })));
  return { asked, held, found: new Set(words.filter((_, i) => verdicts[i]!.matched)) };
}

export async function diagnose(question: Question) {
  const id = { _index: question.index, _id: question.id, _routing: question.routing };
  const verdict = await explain(id, queryOf(question));
  return {
    ...verdict,
    words: question.field && !question.query.startsWith('{') ? await compare(id, question) : undefined,
  };
}
