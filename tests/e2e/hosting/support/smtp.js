// A mail provider on loopback, which demands a password and has no TLS.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';

async function converse(socket, provider) {
  const lines = createInterface({ input: socket, crlfDelay: Infinity })[Symbol.asyncIterator]();
  async function ask(reply) {
    socket.write(`${reply}\r\n`);
    return (await lines.next()).value;
  }
  const address = (line) => /<(.*)>/.exec(line)[1];
  let reply = '220 provider.test';
  let user, mail;

  for (let line; (line = await ask(reply)) !== undefined;) {
    const [verb, , credential] = line.split(' ');
    reply = '250 OK';
    if (verb === 'EHLO') {
      reply = '250-provider.test\r\n250 AUTH PLAIN';
    } else if (verb === 'QUIT') {
      return socket.end('221 Goodbye\r\n');
    } else if (verb === 'AUTH') {
      const [, name, password] = Buffer.from(credential ?? (await ask('334 ')), 'base64')
        .toString()
        .split('\0');
      provider.passwordsTried.push(password);
      user = password === provider.password ? name : undefined;
      reply = user ? '235 Welcome' : '535 Wrong password';
    } else if (!user) {
      reply = '530 Sign in first';
    } else if (verb === 'MAIL') {
      mail = { user, from: address(line), to: [], text: '' };
    } else if (verb === 'RCPT') {
      mail.to.push(address(line));
    } else if (verb === 'DATA') {
      for (let text = await ask('354 Go on'); text !== '.'; text = (await lines.next()).value) {
        if (text === undefined) return;
        mail.text += `${text.replace(/^\./, '')}\n`;
      }
      provider.mail.push(mail);
    }
  }
}

/**
 * Starts the provider. Call `stop()` when done.
 *
 * @returns {Promise<{port: number, mail: {user: string, from: string, to: string[], text: string}[],
 *   passwordsTried: string[], stop: () => Promise<void>}>}
 */
export async function startSmtp(password) {
  const provider = { password, mail: [], passwordsTried: [] };
  // A client that hangs up is no failure of the provider's.
  const server = createServer((socket) =>
    converse(
      socket.on('error', () => {}),
      provider,
    ).catch(() => {}),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(provider, { port: server.address().port, stop: () => once(server.close(), 'close') });
}
