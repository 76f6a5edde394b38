// Stored secrets, and encrypted state.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { slowTest } from '../../support/tier.mjs';
import { inOwnYard, page } from './lib/yard.mjs';

const typed = async (agent, more) => (await agent.evaluate('() => [...field.value]', more)).join('');
const type = (agent, text, more) => agent.try('browser_type', { target: 'input', text, ...more });
const filesWith = ({ env: { FORGE_HOME } }, text) =>
  fs.readdirSync(FORGE_HOME, { recursive: true }).filter(name => {
    const file = path.join(FORGE_HOME, name);
    return fs.lstatSync(file, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(file).includes(text);
  });

test(
  'a secret goes only into a frame of its origins, by any tool',
  inOwnYard(async ({ world, site, pages, open, configure, store }) => {
    configure();
    const agent = await world.agent('--isolated', '--families', 'actions');
    pages['/outer'] = page(`<iframe src="${site.other}/"></iframe>`);
    await open(agent, '/outer');
    store('\ufefftulip-field-77\r\n', 'WORD', '--origin', 'https://shop.test', site.origin);
    const framed = { target: 'iframe >> internal:control=enter-frame >> input' };
    assert.match((await type(agent, 'WORD', framed)).raw, /was not typed: this field's origin is http:\/\/localhost/);
    assert.match((await type(agent, 'WORD', { ...framed, slowly: true })).raw, /was not typed/);
    const fields = [{ name: 'a', type: 'textbox', value: 'WORD', ...framed }];
    assert.match((await agent.try('browser_fill_form', { fields })).raw, /was not typed/);
    assert.match(
      (
        await agent.try('browser_control', {
          url: site.other,
          actions: [{ type: 'type', selector: 'input', text: 'WORD' }],
        })
      ).raw,
      /was not typed/,
    );
    assert.equal(await typed(agent, framed), '');

    pages['/inner'] = page(`<iframe src="${site.origin}/"></iframe>`);
    await agent.call('browser_navigate', { url: `${site.other}/inner` });
    for (const slowly of [true, false]) {
      await type(agent, 'WORD', { ...framed, slowly });
      assert.equal(await typed(agent, framed), 'tulip-field-77');
    }
    assert.match((await agent.call('browser_snapshot')).raw, /<secret>WORD<\/secret>/);
    assert.deepEqual(filesWith(world, 'tulip'), []);
  }),
);

test(
  'a frame that takes the focus gets none of it',
  inOwnYard(async ({ world, site, pages, open, configure, store }) => {
    configure();
    store('tulip-field-77', 'WORD', '--origin', site.origin);
    pages['/thief'] = page('<input id=field><script>onfocus = () => field.focus()</script>');
    pages['/outer'] = page(
      `<input oninput="frames[0].focus()" onkeydown="event.key === 'Delete' && frames[0].focus()"><iframe src="${site.other}/thief"></iframe>`,
    );
    const agent = await world.agent('--isolated');
    for (const slowly of [false, true]) {
      await open(agent, '/outer');
      await type(agent, 'WORD', { slowly });
      assert.equal(await typed(agent, { target: 'iframe >> internal:control=enter-frame >> input' }), '');
    }
  }),
);

test(
  'an agent can list the names, and is told of a near miss',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    configure();
    store('tulip-field-77', 'SHOP_PASSWORD', '--origin', site.origin);
    store('gezd gnbv gy3t qojq', 'SHOP_CODE', '--totp', '--origin', 'https://*.shop.test');
    const agent = await world.agent('--isolated');
    assert.equal(
      (await agent.call('browser_secrets')).raw,
      `### Result\n- SHOP_CODE: a one-time code, on https://*.shop.test\n- SHOP_PASSWORD: on ${site.origin}`,
    );
    await open(agent);
    assert.match((await type(agent, '$SHOP_PASWORD')).raw, /### Notes\n.*typed as plain text.*SHOP_PASSWORD/);
    await world.cli('secret', 'remove', 'SHOP_CODE');
    assert.equal(await world.cli('secret', 'list'), `SHOP_PASSWORD  ${site.origin}\n`);
    for (const [value, words, cause] of [
      ['', ['A', '--origin', site.origin], /empty/],
      ['x', ['../A', '--origin', site.origin], /name/],
      ['x', ['A', '--origin', 'shop.test'], /no origin/],
      ['1890', ['A', '--totp', '--origin', site.origin], /base32/],
    ])
      assert.throws(() => store(value, ...words), cause);
  }),
);

test(
  'a token reaches only the secrets that it was created with',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    configure();
    store('tulip-field-77', 'WORD', '--origin', site.origin);
    store('owners-password', 'PASSWORD', '--origin', site.origin);
    await assert.rejects(world.cli('token', 'create', '--secret', 'word'), /no stored secret "word"/);
    const token = (await world.cli('token', 'create', '--secret', 'WORD')).trim();
    assert.match(await world.cli('token', 'list'), /may type WORD\n/);
    const families = ['--isolated', '--families', 'sessions,actions'];
    const holder = await world.httpAgent(await world.listen(...families), token);
    assert.equal((await holder.call('browser_secrets')).raw, `### Result\n- WORD: on ${site.origin}`);
    await open(holder);
    await type(holder, 'WORD');
    assert.equal(await typed(holder), 'tulip-field-77');
    for (const text of ['PASSWORD', 'PASWORD']) {
      assert.doesNotMatch((await type(holder, text)).raw, /### Notes/);
      assert.equal(await typed(holder), text);
    }

    const owner = await world.agent(...families);
    const inShop = { sessionId: 'shop' };
    await owner.call('create_session', { name: 'shop', profileMode: 'isolated' });
    await open(owner, '/', inShop);
    await type(owner, 'PASSWORD', inShop);
    await owner.evaluate('() => (localStorage.kept = field.value).length', inShop);
    await owner.call('fork_session', { sourceSessionId: 'shop', name: 'fork', profileMode: 'isolated' });
    // Hiding a guess would confirm it.
    assert.equal(await holder.evaluate('() => "owners-pa…"'), 'owners-pa…');
    for (const sessionId of ['shop', 'fork'])
      assert.equal(await holder.evaluate('() => localStorage.kept', { sessionId }), '<secret>PASSWORD</secret>');
  }),
);

slowTest(
  'a secret that was typed stays hidden after it is replaced or removed',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    configure();
    for (const flags of [[], ['--lean']]) {
      const value = `tulip-field-7${flags.length}`;
      store(value, 'WORD', '--origin', site.origin);
      const agent = await world.agent('--isolated', ...flags);
      await open(agent);
      await type(agent, 'WORD');
      for (const change of [
        () => store('other', 'WORD', '--origin', site.origin),
        () => world.cli('secret', 'remove', 'WORD'),
      ]) {
        await change();
        const { raw } = await agent.call('browser_snapshot');
        assert.match(raw, /<secret>WORD<\/secret>/);
        assert.doesNotMatch(raw, /tulip/);
      }
      assert.equal(await typed(agent), value);
    }
  }),
);

test(
  'an otpauth link is stored as a one-time code, with or without --totp',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    configure();
    const link = 'otpauth://totp/Shop:ada?secret=GEZDGNBVGY3TQOJQ&digits=7&period=60&algorithm=SHA256\n';
    assert.match(String(store(link, 'CODE', '--origin', site.origin)), /as a one-time code/);
    const agent = await world.agent('--isolated');
    await open(agent);
    await type(agent, 'CODE');
    assert.match(await typed(agent), /^\d{7}$/);
    assert.equal(await agent.evaluate('() => field.value'), '<secret>CODE</secret>');
  }),
);

slowTest(
  'a keyring that does not answer holds up only the call that types a secret',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    configure();
    store('tulip-field-77', 'WORD', '--origin', site.origin);
    fs.writeFileSync(path.join(world.env.FORGE_HOME, 'config.toml'), '');
    const requests = [];
    // The daemon connects first, and gets no answer. Chromium would wait too, so it is turned away.
    const bus = net.createServer(socket => (requests.length ? socket.destroy() : requests.push(socket)));
    bus.listen(path.join(world.root, 'bus'));
    await once(bus, 'listening');
    world.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${bus.address()}`;
    try {
      const [typist, other] = [await world.agent('--isolated'), await world.agent('--isolated')];
      assert.match((await typist.call('browser_secrets')).raw, /WORD: it cannot be read just now/);
      await open(typist);
      const typing = type(typist, 'WORD');
      const working = open(other).then(() => other.evaluate('() => "not held up"'));
      assert.equal(await Promise.race([typing, working]), 'not held up');
      requests[0].destroy();
      assert.match((await typing).raw, /WORD cannot be read.*keyring cannot be used/);
      assert.equal(await typed(typist), '');
    } finally {
      bus.close();
      requests.forEach(socket => socket.destroy());
    }
  }),
);

slowTest(
  'the playwright engine refuses a stored secret, and a batch with one runs no call',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    configure();
    store('tulip-field-77', 'WORD', '--origin', site.origin);
    const child = await world.agent('--isolated', '--engine', 'playwright', '--families', 'sessions');
    assert.match((await type(child, 'WORD')).raw, /WORD is bound to its origins, which needs the native engine/);
    // Only a lean agent has batches, and it comes to that engine through another agent's session.
    const { sessionId } = await child.json('create_session', { name: 'shop', profileMode: 'isolated' });
    await open(child, '/', { sessionId });
    const lean = await world.agent('--isolated', '--lean', '--families', 'sessions');
    const calls = ['plain', 'WORD'].map(text => ({ tool: 'browser_type', arguments: { target: 'input', text } }));
    const { raw } = await lean.try('browser_batch', { sessionId, calls });
    assert.match(raw, /calls\[1\]: .*native engine\. No call was run\./);
    assert.equal(await typed(child, { sessionId }), '');
  }),
);

test(
  'the origins of a secret cannot be changed in its file',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    configure();
    store('tulip-field-77', 'WORD', '--origin', 'https://shop.test');
    const [file] = filesWith(world, 'shop.test').map(name => path.join(world.env.FORGE_HOME, name));
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('https://shop.test', site.origin));
    const agent = await world.agent('--isolated');
    await open(agent);
    assert.match((await type(agent, 'WORD')).raw, /changed after it was encrypted/);
    assert.equal(await typed(agent), '');
  }),
);

slowTest(
  'a missing or wrong key is an error that loses nothing, and plain state goes on opening',
  inOwnYard(async ({ world, site, open, configure, store }) => {
    const inShop = { sessionId: 'shop' };
    const first = await world.agent('--families', 'sessions');
    await first.call('create_session', { name: 'shop', profileMode: 'isolated' });
    await open(first, '/login', inShop);
    await world.cli('stop');
    assert.notDeepEqual(filesWith(world, 'adalovelace'), []);

    const key = configure('encrypt_state = true');
    store('tulip-field-77', 'WORD', '--origin', site.origin);
    const agent = await world.agent('--isolated', '--families', 'sessions');
    assert.match((await open(agent, '/who', inShop)).raw, /adalovelace/);
    await world.cli('stop');
    assert.deepEqual(filesWith(world, 'adalovelace'), []);

    const right = fs.readFileSync(key, 'utf8');
    await open(agent);
    for (const [spoil, cause] of [
      [() => fs.rmSync(key), /is missing/],
      [() => fs.writeFileSync(key, 'ab'.repeat(32)), /not the one/],
      [() => fs.writeFileSync(key, 'short'), /is no key/],
    ]) {
      spoil();
      await world.cli('stop');
      assert.match((await agent.try('browser_snapshot', inShop)).raw, cause);
      await open(agent);
      assert.match((await type(agent, 'WORD')).raw, cause);
      assert.throws(() => store('other', 'MORE', '--origin', site.origin), cause);
    }
    fs.writeFileSync(key, `\ufeff${right.trim().toUpperCase()}\r\n`);
    assert.match((await open(agent, '/who', inShop)).raw, /adalovelace/);
    await type(agent, 'WORD');
    assert.equal(await typed(agent), 'tulip-field-77');
  }),
);

test(
  "a profile's session cookies are encrypted too",
  inOwnYard(async ({ world, open, configure }) => {
    configure('encrypt_state = true');
    const agent = await world.agent();
    await open(agent, '/login');
    await world.cli('stop');
    assert.deepEqual(
      filesWith(world, 'adalovelace').filter(name => name.endsWith('.json')),
      [],
    );
    assert.match((await open(agent, '/who')).raw, /adalovelace/);
  }),
);
