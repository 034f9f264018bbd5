// JSON in which 64-bit integers keep every digit.

/** An integer too large for a number. JSON.stringify writes it as it was read. */
export interface Raw {
  readonly rawJSON: string;
}
export type Scalar = string | number | boolean | Raw;
export type Json = Scalar | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

declare global {
  interface JSON {
    rawJSON(text: string): Raw;
    isRawJSON(value: unknown): value is Raw;
  }
}

function keepDigits(_: string, value: unknown, context?: { source: string }): unknown {
  const large = typeof value === 'number' && !Number.isSafeInteger(value) && context && /^-?\d+$/.test(context.source);
  return large ? JSON.rawJSON(context.source) : value;
}

export const parse = <T = Json>(text: string): T =>
  JSON.parse(text, /[^.\d]\d{16}|^\d{16}/.test(text) ? keepDigits : undefined) as T;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);

/** A value as people read it: a string bare, anything else as JSON. */
export const asText = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** The same for a label, in which an empty string would not be seen. */
export const asLabel = (value: Json): string => asText(value) || '""';

export const pretty = (value: unknown): string => JSON.stringify(value, null, 2);

/** A document's values by dotted path, as its mapping names them. An object at one of the `whole` paths stays one value. */
export function flatten(document: Json, whole: string[] = []): Map<string, Json[]> {
  const values = new Map<string, Json[]>();
  const walk = (value: Json, path: string) => {
    if (Array.isArray(value)) for (const item of value) walk(item, path);
    else if (isObject(value) && !whole.includes(path))
      for (const [key, item] of Object.entries(value)) walk(item, path ? `${path}.${key}` : key);
    else if (value !== null) {
      if (!values.has(path)) values.set(path, []);
      values.get(path)!.push(value);
    }
  };
  walk(document, '');
  return values;
}
