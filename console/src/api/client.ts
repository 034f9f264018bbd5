// The one place that talks to the node.
import { signal } from '@preact/signals';
import { t } from '../i18n';
import { parse } from '../lib/json';

/** Who is logged in, or nobody where the cluster has no login. The session itself is a cookie that scripts cannot read. */
export const user = signal('');
export const loginNeeded = signal(false);

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly details: Cause = {},
  ) {
    super(message);
  }
}

export interface Cause {
  type?: string;
  reason?: string;
  caused_by?: Cause;
  root_cause?: Cause[];
  /** The parameter that settles an ambiguous file, and its values. */ option?: string;
  choices?: string;
}

export const hasStatus = (error: unknown, status: number): error is ApiError =>
  error instanceof ApiError && error.status === status;

/** The reasons of an error and of its causes, each once. That a search's shards failed goes without saying. */
export function describe(error: Cause): string {
  const cause =
    (error.type === 'search_phase_execution_exception' && (error.caused_by ?? error.root_cause?.[0])) || error;
  const reasons: string[] = [];
  for (let at: Cause | undefined = cause; at; at = at.caused_by ?? (at === cause ? at.root_cause?.[0] : undefined)) {
    const reason = at.reason ?? at.type ?? '';
    const gist = reason.split(': ').at(-1)!;
    if (!reasons.some((known) => known.includes(reason) || known.endsWith(`: ${gist}`))) reasons.push(reason);
  }
  return reasons.join(': ');
}

/** A path with its variable parts escaped. An empty one is refused: without it the path would name something wider. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  if (values.includes('')) throw new Error(t('A name is missing.'));
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value).replaceAll('%2C', ',')));
}

/** The full address of a path, always on the node that served the console. */
export const addressOf = (to: string) =>
  new URL('..', location.href).href + to.replace(/^\/+/, '').replaceAll('#', '%23').replaceAll('\\', '%5C');

export interface Options {
  signal?: AbortSignal;
  type?: string;
}

export async function send(method: string, to: string, body?: string | Blob, options: Options = {}): Promise<Response> {
  // A browser would resolve these, so that DELETE /books/_doc/.. deleted the index.
  if (/(^|\/)(\.|%2e){1,2}(\/|$)/i.test(to.split('?')[0]!.trim()))
    throw new Error(t('A browser cannot send a name that is only dots. Use curl.'));
  const headers = new Headers({ 'X-Requested-With': 'sinan' }); // so that a 401 does not open the browser's login box
  if (body !== undefined) headers.set('Content-Type', options.type ?? 'application/json');
  const response = await fetch(addressOf(to), {
    method,
    headers,
    body,
    signal: options.signal,
    cache: 'no-store',
  }).catch(() => {
    throw new ApiError(t('The node does not answer. Check that it is running.'), 0);
  });
  if (response.status === 401) loginNeeded.value = true;
  return response;
}

/** The text of a successful answer. A string or file is sent as it is, and anything else as JSON. */
export async function callForText(method: string, to: string, body?: unknown, options?: Options): Promise<string> {
  const sent = body === undefined || typeof body === 'string' || body instanceof Blob ? body : JSON.stringify(body);
  const response = await send(method, to, sent, options);
  const text = await response.text();
  if (response.ok) return text;
  const error = text.startsWith('{') ? parse<{ error?: Cause | string }>(text).error : undefined;
  if (typeof error === 'object') throw new ApiError(describe(error), response.status, error);
  throw new ApiError(error ?? `${response.status} ${response.statusText}`, response.status);
}

export const call = async <T = unknown>(method: string, to: string, body?: unknown, options?: Options): Promise<T> =>
  parse<T>(await callForText(method, to, body, options));

export const get = <T>(to: string, signal?: AbortSignal) => call<T>('GET', to, undefined, { signal });

/** For `catch`: turns a 404 into the given value. */
export const ifMissing =
  <T>(value: T) =>
  (error: unknown): T => {
    if (hasStatus(error, 404)) return value;
    throw error;
  };
