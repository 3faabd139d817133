import { addServer, ownAddress } from './support/network.js';

import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';

import { succeed } from '../support/process.js';
import { allJobsEnd } from '../hosting/support/components.js';
import { until } from '../hosting/support/held-job.js';
import { assertRefused } from '../hosting/support/refusals.js';
import { cloudflareToken, startCloudflare, startDns } from './support/dns.js';
import { startFirstServer } from './support/fleet.js';
import { isValidlySigned, startReceiver } from './support/receiver.js';

let panel, dns, cloudflare, receiver, shop, pier;
const started = [];
const keep = async (starting) => started[started.push(await starting) - 1];

async function send(site, to, headers = []) {
  const php = `echo (int) wp_mail(${JSON.stringify(to)}, 'Your order ☕', "Thank you, Zoë.\\n.\\nBye", ${JSON.stringify(headers)});`;
  return (await site.wp('eval', php)) === '1';
}

function untilLogged(recipient, status) {
  return until(`the mail to ${recipient} is ${status}`, async () => {
    await panel.ok('POST', '/api/mail/ingest');
    return (await panel.ok('GET', '/api/mail/messages', { query: { search: recipient, status } })).items[0];
  });
}

async function verdictsOf(domain) {
  const { spf, dkim, dmarc } = await panel.ok('POST', `/api/mail/domains/${domain}/check`);
  return [spf, dkim, dmarc].map(({ verdict }) => verdict).join(' ');
}

async function addMailServers(server) {
  await server.add('MX', 'customer.test', 'mx.customer.test');
  await server.add('A', 'mx.customer.test', '127.0.0.25');
  await server.add('MX', 'asleep.test', 'mx.asleep.test');
  await server.add('A', 'mx.asleep.test', '127.0.0.26');
}

before(async () => {
  dns = await keep(startDns());
  await addMailServers(dns);
  cloudflare = await keep(startCloudflare(dns, 'shop.test', 'agency.test'));
  receiver = await keep(startReceiver('127.0.0.25'));
  panel = await startFirstServer({ env: cloudflare.env });
  [shop, pier] = await Promise.all([
    panel.createSite({ slug: 'shop', domains: ['www.shop.test'] }),
    panel.createSite({ slug: 'pier' }),
  ]);
});
after(async () => {
  await panel?.stop();
  await Promise.all(started.map((server) => server.stop()));
});

describe("a domain's records", () => {
  it('are found missing or wrong, with those that it should have', async () => {
    await dns.add('TXT', 'other.test', 'v=spf1 ip4:192.0.2.0/24 -all');
    await dns.add('TXT', 'shop.test', 'v=spf1 include:other.test -all');
    await dns.add('TXT', 'shop.test', 'site-verification=1');
    const { items } = await panel.ok('GET', '/api/mail/domains');
    assert.deepEqual(
      items.map(({ domain, sites, spf, dkim, dmarc }) => [domain, sites, spf.verdict, dkim.verdict, dmarc.verdict]),
      [['shop.test', ['shop'], 'error', 'missing', 'missing']],
    );
    assert.equal(items[0].records[0].content, `v=spf1 ip4:${ownAddress} include:other.test -all`);
    assertRefused(await panel.api('POST', '/api/mail/domains/shop.test/publish'), 409, /no DNS provider/);
    assertRefused(await panel.api('POST', '/api/mail/domains/unknown.test/check'), 404);
  });

  it('are published by merging SPF, adding DKIM and keeping DMARC', async () => {
    await panel.ok('PUT', '/api/dns/token', { body: { token: cloudflareToken } });
    await dns.add('TXT', '_dmarc.shop.test', 'v=DMARC1; p=reject');
    const publish = async () =>
      (await panel.ok('POST', '/api/mail/domains/shop.test/publish')).records.map(({ action }) => action);
    assert.deepEqual(await publish(), ['merged', 'created', 'kept']);
    assert.deepEqual(
      dns.at('shop.test').map(({ content, comment }) => [content, comment]),
      [
        ['site-verification=1', null],
        [`"v=spf1 ip4:${ownAddress} include:other.test -all"`, null],
      ],
    );
    assert.equal(await verdictsOf('shop.test'), 'ok ok ok');
    await dns.remove('_dmarc.shop.test');
    assert.deepEqual(await publish(), ['unchanged', 'unchanged', 'created']);
    assert.equal(await verdictsOf('shop.test'), 'ok ok ok');
  });

  it("include the server's own name, which can be changed", async () => {
    const path = '/api/mail/servers/1';
    assert.deepEqual(await panel.ok('PUT', `${path}/hostname`, { body: { hostname: 'Out.Agency.test' } }), {
      effective: 'out.agency.test',
      applied: true,
      detail: 'The server has it.',
    });
    await dns.add('A', 'out.agency.test', '192.0.2.1');
    const checklist = async () =>
      (await panel.ok('GET', '/api/mail/setup')).servers.map(
        ({ forward, reverse }) => `${forward.verdict} ${reverse.verdict}`,
      );
    assert.deepEqual(await checklist(), ['error missing']);
    assertRefused(
      await panel.api('POST', `${path}/publish-hostname`),
      409,
      /did not make: out.agency.test A 192.0.2.1/,
    );
    assert.equal(dns.at('out.agency.test')[0].content, '192.0.2.1');
    assert.equal(
      (await panel.ok('POST', `${path}/publish-hostname`, { body: { replace: true } })).record.action,
      'updated',
    );
    assert.deepEqual(await checklist(), ['ok ok']); // dnsmasq answers for the address too.

    const sent = await panel.ok('POST', '/api/mail/test', {
      body: { from: 'ana@shop.test', to: 'test@customer.test', subject: 'Ebb ☕' },
    });
    assert.ok(await isValidlySigned(await receiver.mailTo('test@customer.test')));
    assert.match(receiver.log(), /EHLO out\.agency\.test/);
    assert.equal((await untilLogged('test@customer.test', 'sent')).queueId, sent.queueId);
    assert.equal((await panel.ok('DELETE', `${path}/hostname`)).effective, 'mail.first.agency.test');
  });
});

describe("a site's mail", () => {
  it('arrives from wp_mail() with a valid signature', async () => {
    assert.deepEqual(
      (await panel.ok('GET', '/api/mail/status')).servers.map(({ mode, ok }) => [mode, ok]),
      [['relay', true]],
    );
    assert.ok(await send(shop, 'zoe@customer.test'));
    const message = await receiver.mailTo('zoe@customer.test');
    assert.match(message, /d=shop\.test/);
    assert.ok(await isValidlySigned(message));
    assert.ok(!(await isValidlySigned(message.replace('Thank', 'Blame'))));
    const { siteSlug, from } = await untilLogged('zoe@customer.test', 'sent');
    assert.deepEqual([siteSlug, from], ['shop', 'wordpress@shop.test']);
  });

  it("is its own, and unsigned, when it claims another's domain", async () => {
    await panel.ok('POST', '/api/mail/dkim', { body: { domain: 'agency.test' } });
    assert.ok(await send(pier, 'forged@customer.test', ['From: ana@shop.test']));
    await pier.shell(
      "printf 'From: a@pier.first.agency.test\\n <boss@agency.test>\\nTo: folded@customer.test\\n\\nHello' | sendmail",
    );
    for (const recipient of ['forged@customer.test', 'folded@customer.test']) {
      assert.doesNotMatch(await receiver.mailTo(recipient), /DKIM-Signature/);
      assert.equal((await untilLogged(recipient, 'sent')).siteSlug, 'pier');
    }
    const token = await panel.key({ access: 'manage' });
    assertRefused(
      await panel.api('PUT', `${pier.path}/domains`, { token, body: { domains: ['news.shop.test'] } }),
      403,
      /signed with a key/,
    );
    const held = await panel.key({ sites: ['shop'] });
    assert.deepEqual(
      (await panel.ok('GET', '/api/mail/messages', { token: held })).items.map(({ to }) => to),
      ['zoe@customer.test'],
    );
  });

  it('cannot be passed by, even after the firewall has been reloaded', async () => {
    const connect = 'socat -u /dev/null TCP:127.0.0.25:25';
    await succeed('sh', ['-c', connect]);
    assert.equal((await pier.shell(`socat -u /dev/null TCP:${new URL(panel.url).host}`)).status, 'succeeded');
    assert.match((await pier.shell(connect)).output, /refused/);
    await succeed('nft', ['flush ruleset']);
    assert.match((await pier.shell(connect)).output, /refused/);
  });

  it('has no way in from the network', async () => {
    const ports = (await succeed('ss', ['-Hltnup']))
      .split('\n')
      .filter((line) => /"(master|smtpd|opendkim|socat)"/.test(line));
    assert.deepEqual(ports, []);
    const { output } = await pier.shell(
      "printf 'abc\\nTo: sneak@customer.test\\n\\nHello' | socat - UNIX-CONNECT:/run/mail/mail.sock",
    );
    assert.match(output, /not known to the mail service/);
  });

  it('waits in the queue while the receiver is away, and can be sent or discarded', async () => {
    assert.equal(
      (await panel.ok('POST', `${shop.path}/wp/test-email`, { body: { to: 'one@asleep.test' } })).accepted,
      true,
    );
    await send(shop, 'two@asleep.test, lost@nowhere.test');
    assert.match((await untilLogged('lost@nowhere.test', 'bounced')).detail, /not found/);
    const [one, two] = [
      await untilLogged('one@asleep.test', 'deferred'),
      await untilLogged('two@asleep.test', 'deferred'),
    ];
    const waiting = await until('it is deferred', async () =>
      (await panel.ok('GET', '/api/mail/queue')).items.find(
        ({ queueId, queue }) => queueId === one.queueId && queue === 'deferred',
      ),
    );
    assert.equal(waiting.siteSlug, 'shop');
    assert.match(waiting.recipients[0].reason, /Connection refused/);

    assert.equal((await panel.api('DELETE', `/api/mail/queue/1/${two.queueId}`)).status, 204);
    assertRefused(await panel.api('DELETE', `/api/mail/queue/1/${two.queueId}`), 404);
    await untilLogged('two@asleep.test', 'rejected');
    const woken = await keep(startReceiver('127.0.0.26'));
    await panel.ok('POST', '/api/mail/queue/1/flush');
    await untilLogged('one@asleep.test', 'sent');
    assert.equal(woken.all().length, 1);
    await panel.ok('DELETE', '/api/mail/queue/1/ALL');
    assert.equal((await panel.ok('GET', '/api/mail/queue')).total, 0);

    const { totals, byHour, bySite } = await panel.ok('GET', '/api/mail/stats');
    assert.deepEqual(
      bySite.find(({ siteSlug }) => siteSlug === 'shop'),
      { siteSlug: 'shop', queued: 0, sent: 2, deferred: 0, bounced: 1, expired: 0, rejected: 1, total: 4 },
    );
    assert.equal(
      byHour.reduce((sum, { total }) => sum + total, 0),
      totals.total,
    );
  });

  it('is suspended past the hourly limit of recipients, until a person resumes it', async () => {
    await panel.ok('PUT', '/api/settings', { body: { mailHourlyLimit: 6 } });
    await allJobsEnd(panel);
    assert.ok(await send(pier, 'a@customer.test', ['Bcc: b@customer.test, c@customer.test, d@customer.test']));
    assert.ok(!(await send(pier, 'seventh@customer.test')));
    assert.match((await untilLogged('seventh@customer.test', 'rejected')).detail, /limit of 6/);
    assert.equal((await panel.ok('GET', pier.path)).mailSuspended, true);
    assert.match(
      (await panel.ok('POST', `${pier.path}/wp/test-email`, { body: { to: 'e@customer.test' } })).detail,
      /suspended/,
    );
    assert.ok(await send(shop, 'unharmed@customer.test'));

    const suspend = (body) => panel.ok('PUT', `${pier.path}/mail-suspension`, { body });
    await suspend({ suspended: false });
    assert.ok(await send(pier, 'again@customer.test'));
    await suspend({ suspended: true, reason: 'Spam' });
    assert.ok(!(await send(pier, 'stopped@customer.test')));
    assert.deepEqual((await panel.ok('GET', '/api/mail/status')).suspended, [{ siteSlug: 'pier', reason: 'Spam' }]);
    await panel.ok('PUT', '/api/settings', { body: { mailHourlyLimit: 500 } });
    await allJobsEnd(panel);
  });
});

describe('a signing key', () => {
  const selectorIn = (message) => /\bs=(\w+)/.exec(message)[1];

  it('goes on signing after a rotation, until DNS has the new one', async () => {
    assertRefused(await panel.api('POST', '/api/mail/dkim', { body: { domain: 'shop.test' } }), 409, /rotate/);
    const { key } = await panel.ok('POST', '/api/mail/dkim', { body: { domain: 'shop.test', rotate: true } });
    await send(shop, 'before@customer.test');
    const before = await receiver.mailTo('before@customer.test');
    assert.deepEqual([selectorIn(before), await isValidlySigned(before)], [key.signingSelector, true]);

    await panel.ok('POST', '/api/mail/domains/shop.test/publish');
    assert.equal(await verdictsOf('shop.test'), 'ok ok ok');
    await send(shop, 'after@customer.test');
    const later = await receiver.mailTo('after@customer.test');
    assert.deepEqual([selectorIn(later), await isValidlySigned(later)], [key.selector, true]);
    assert.deepEqual(
      (await panel.ok('GET', '/api/mail/dkim')).items.map(({ domain }) => domain),
      ['agency.test', 'shop.test'],
    );
  });

  it('signs on another server too, until it is erased', async () => {
    const north = await keep(addServer(panel, 'north'));
    await addMailServers(await keep(startDns(north.onItsNetwork)));
    const there = await keep(startReceiver('127.0.0.25', north.onItsNetwork));
    await panel.job('POST', `${shop.path}/move`, { body: { targetServerId: north.id } });
    await north.sh('rm /var/lib/platen/hosting/opendkim/etc/key-table');
    assert.deepEqual(
      (await panel.ok('POST', '/api/mail/dkim/sync')).sync.map(({ applied }) => applied),
      [true, true],
    );
    await north.sh('grep -q shop.test /var/lib/platen/hosting/opendkim/etc/key-table');
    await send(shop, 'north@customer.test');
    assert.ok(await isValidlySigned(await there.mailTo('north@customer.test')));
    assert.equal((await untilLogged('north@customer.test', 'sent')).serverId, north.id);

    assert.equal((await panel.ok('DELETE', '/api/mail/dkim/shop.test')).removed, 'shop.test');
    await send(shop, 'plain@customer.test');
    assert.doesNotMatch(await there.mailTo('plain@customer.test'), /DKIM-Signature/);
  });
});
