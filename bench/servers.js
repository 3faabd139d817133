// A second server. It needs a network of its own, and so root, and a process of its own.
import { join } from 'node:path';

import { root, succeed } from '../tests/e2e/support/process.js';

export async function servers() {
  return JSON.parse(await succeed(process.execPath, [join(root, 'bench/support/two-servers.js')]));
}
