import { send } from '../../api/client';
import { t } from '../../i18n';
import { indent } from '../../lib/jsonText';
import { asError } from '../../lib/load';
import { stored } from '../../lib/stored';
import { formatRequest, readsByPost, wireBody, withoutSecrets, type Request } from './requests';

export interface Outcome {
  title: string;
  status: number;
  millis: number;
  text: string;
  /** Whether the text is not JSON. */
  plain?: boolean;
}

export const past = stored<{ at: number; text: string }[]>('history', []);

function remember(request: Request): void {
  const text = withoutSecrets(formatRequest(request));
  if (text.length < 20_000)
    past.value = [{ at: Date.now(), text }, ...past.value.filter((one) => one.text !== text)].slice(0, 100);
}

export async function run(request: Request, signal: AbortSignal): Promise<Outcome> {
  const { method, path } = request;
  const title = `${method} ${path}`,
    body = wireBody(request),
    start = performance.now();
  remember(request);
  try {
    const bodiless = method === 'GET' || method === 'HEAD';
    if (body && bodiless && !readsByPost(path)) throw new Error(t('This request takes no body.'));
    const response = await send(body && bodiless ? 'POST' : method, path, body, { signal });
    const text = await response.text();
    const millis = performance.now() - start;
    const plain = !response.headers.get('Content-Type')?.includes('json');
    return { title, plain, status: response.status, millis, text: plain ? text : indent(text) };
  } catch (error) {
    return {
      title,
      status: 0,
      millis: performance.now() - start,
      text: `# ${signal.aborted ? t('Cancelled') : asError(error).message}`,
    };
  }
}
