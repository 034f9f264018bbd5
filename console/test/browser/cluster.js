// Real nodes for the browser's tests, each a process of $SINAN_BINARY.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until `check` returns something true, and gives that. */
export async function until(check, limit = 60_000) {
  for (const end = Date.now() + limit; ; await sleep(50)) {
    const outcome = await Promise.resolve()
      .then(check)
      .then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
    if (outcome.value) return outcome.value;
    if (Date.now() > end) throw outcome.error ?? new Error(`never true: ${check}`);
  }
}

/** Ports that are free now: those in $SINAN_TEST_PORTS if it is set. */
async function freePorts(count) {
  if (process.env.SINAN_TEST_PORTS) return process.env.SINAN_TEST_PORTS.split(',');
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

export async function startCluster({ password } = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'sinan-console-'));
  const addresses = (await freePorts(6)).map((port) => `127.0.0.1:${port}`);
  const env = password ? { SINAN_ADMIN_PASSWORD: password, SINAN_CLUSTER_KEY: 'a key for the tests' } : {};
  const nodes = [0, 1, 2].map((i) => {
    const name = `node-${i + 1}`;
    const flags = {
      name,
      data: join(folder, name),
      repo: join(folder, 'repo'),
      http: addresses[i],
      transport: addresses[i + 3],
      seeds: addresses.slice(3).join(),
      'bootstrap-expect': 3,
      'log-level': 'error',
    };
    let child;
    const end = () => child.kill('SIGKILL');
    process.on('exit', end);
    return {
      name,
      url: `http://${addresses[i]}`,
      start: () =>
        (child = spawn(
          process.env.SINAN_BINARY,
          ['serve', ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)],
          { env, stdio: ['ignore', 'ignore', 'inherit'] },
        )),
      end,
      kill: async () => end() && (await once(child, 'exit')),
    };
  });

  /** Calls the first node, and gives the answer's text or throws. */
  async function text(
    method,
    path,
    body,
    headers = password && { Authorization: `Basic ${Buffer.from(`admin:${password}`).toString('base64')}` },
  ) {
    headers = { 'Content-Type': 'application/json', ...headers };
    const response = await fetch(`${nodes[0].url}/${path}`, {
      method,
      headers,
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${answer}`);
    return answer;
  }
  const call = async (...request) => JSON.parse(await text(...request));
  const settled = () =>
    until(() =>
      call('GET', '_cluster/health?wait_for_nodes=3&wait_for_status=green&wait_for_no_relocating_shards&timeout=5s'),
    );

  for (const node of nodes) node.start();
  await settled();
  await call('PUT', '_cluster/settings', {
    persistent: { 'cluster.routing.allocation.disk.threshold_enabled': false },
  });
  async function stop() {
    await Promise.all(nodes.map((node) => node.kill()));
    for (const { end } of nodes) process.off('exit', end);
    await rm(folder, { recursive: true });
  }
  return { nodes, url: nodes[0].url, text, call, settled, stop };
}
