import { split } from 'shlex';
import { formatRequest } from './requests';

const withData = /^(-d|--data(-raw|-binary|-ascii)?|--json)$/;
const withValue =
  /^(-[HuoAbem]|--(header|user|output|user-agent|cookie|referer|cacert|cert|key|max-time|connect-timeout))$/;

/** Curl commands as requests, without hosts and logins. Undefined if the text is anything else, or needs a file. */
export function fromCurl(command: string): string | undefined {
  if (!/^\s*(\$ )?curl\s/.test(command)) return undefined;
  let words: string[];
  try {
    words = split(command.replace(/^\s*\$ /, '').replaceAll('\r\n', '\n')).slice(1);
  } catch {
    return undefined; // a quote is not closed
  }
  const requests: (string | undefined)[] = [];
  while (words.length) requests.push(takeRequest(words));
  return requests.length && requests.every(Boolean) ? requests.join('\n\n') : undefined;
}

/** Takes one command's arguments off the list. */
function takeRequest(words: string[]): string | undefined {
  let method = '',
    url = '',
    body = '';
  for (let word = words.shift(); word !== undefined && word !== 'curl'; word = words.shift()) {
    if (word === '|') {
      words.splice(0, words.includes('curl') ? words.indexOf('curl') : Infinity);
      continue;
    }
    const [, flag = word, attached] =
      /^-[sSkvigLf]*([XdHu])(.*)$/s.exec(word)?.with(1, `-${/[XdHu]/.exec(word)![0]}`) ?? [];
    const value = () => attached || (words.shift() ?? '');
    if (flag === '-X' || flag === '--request') method = value().toUpperCase();
    else if (flag === '-I' || flag === '--head') method = 'HEAD';
    else if (flag === '-G' || flag === '-T' || flag === '--data-urlencode') return undefined;
    else if (withData.test(flag)) body = value();
    else if (withValue.test(flag)) value();
    else if (word.trim() && !word.startsWith('-')) {
      if (url) return undefined; // another program, or an option that we do not know
      url = word;
    }
  }
  if (!url || body.startsWith('@')) return undefined;
  return formatRequest({
    method: method || (body ? 'POST' : 'GET'),
    path: url.replace(/^(\w+:\/\/)?[^/?]*\/?/, '/'),
    body: body.trim(),
  });
}
