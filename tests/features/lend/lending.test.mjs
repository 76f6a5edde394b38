// Lending one site's login from a person's own browser, and taking it back.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { withOwnBrowser } from '../../support/own-browser.mjs';
import { until } from '../../support/until.mjs';
import { inOwnYard, page } from '../fence/lib/yard.mjs';

const STORES = `async user => {
  const database = await new Promise(open => Object.assign(indexedDB.open('app'), {
    onupgradeneeded: ({ target }) => target.result.createObjectStore('user').put(user, 1),
    onsuccess: ({ target }) => open(target.result),
  }));
  if (user) localStorage.user = sessionStorage.user = user;
  const stored = await new Promise(give => (database.transaction('user').objectStore('user').get(1).onsuccess = it => give(it.target.result)));
  return [await (await fetch('/who')).text(), localStorage.user, sessionStorage.user, stored];
}`;
const SIGNED_IN = ['<title>sid=adalovelace; chip=adalovelace</title>', 'adalovelace', 'adalovelace', 'adalovelace'];

/** The person is signed in on the site as Ada, and on its other origin as Charles. */
const atHome = body =>
  inOwnYard(yard =>
    withOwnBrowser(yard.world, {}, async own => {
      const { world, site, pages } = yard;
      pages['/in'] = (request, response) => {
        const user = request.url.split('?')[1];
        const cookies = [`sid=${user}; HttpOnly`, `chip=${user}; Secure; SameSite=None; Partitioned`];
        response.writeHead(302, { 'set-cookie': cookies, location: '/orders' }).end();
      };
      pages['/orders'] = page(
        `<title>Orders</title><h1>Orders</h1><img src="${site.other}/logo"><form method=post action=/write><button>Pay</button></form>`,
      );
      for (const [origin, user] of [
        [site.other, 'charlesbabbage'],
        [site.origin, 'adalovelace'],
      ]) {
        await (await own.visit(`${origin}/in?${user}`)).evaluate(`(${STORES})('${user}')`);
      }
      const lend = (...words) => world.cli('lend', ...words, '--cdp-endpoint', own.endpoint);
      const agent = await world.agent('--families', 'sessions,flows', '--role', 'lead');
      const inSession = async (sessionId, source) =>
        JSON.parse(
          /### Result\n([^#]*)/.exec((await agent.call('browser_evaluate', { sessionId, function: source })).raw)[1],
        );
      await body({ ...yard, own, lend, agent, whoIs: sessionId => inSession(sessionId, `() => (${STORES})()`) });
    }),
  );

function filesWith(world, text) {
  const home = world.env.FORGE_HOME;
  // A browser's scratch folder goes with the browser.
  const kept = fs.readdirSync(home).filter(name => name !== 'tmp');
  const within = file =>
    fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(file, { recursive: true }) : [''];
  const files = kept.flatMap(name => within(path.join(home, name)).map(inner => path.join(home, name, inner)));
  return files.filter(file => {
    try {
      return fs.lstatSync(file).isFile() && fs.readFileSync(file).includes(text);
    } catch (error) {
      // The daemon has removed it meanwhile.
      if (error.code === 'ENOENT') return false;
      throw error;
    }
  });
}

test(
  'a lent login has all that its origin stores, and revoking it reaches forks of forks that are put away',
  atHome(async ({ world, site, own, lend, agent, whoIs, activity }) => {
    const told = await lend('shop', '--origin', site.origin);
    assert.match(told, new RegExp(`is lent to the project .* as the session shop[^]*also uses ${site.other}`));
    await agent.call('fork_session', { sourceSessionId: 'shop', name: 'one' });
    await agent.call('fork_session', { sourceSessionId: 'one', name: 'two' });
    assert.deepEqual(await whoIs('two'), SIGNED_IN);
    assert.match(
      (await agent.try('browser_navigate', { sessionId: 'two', url: site.other })).raw,
      /policy does not allow/,
    );
    await agent.call('close_session', { sessionId: 'two' });
    await agent.call('close_session', { sessionId: 'shop', discard: true });
    await world.cli('stop');
    assert.deepEqual(filesWith(world, 'charlesbabbage'), []);
    assert.notDeepEqual(filesWith(world, 'adalovelace'), []);

    assert.match(await world.cli('lend', '--revoke', 'shop'), /Sessions that were erased: 2/);
    await assert.rejects(world.cli('lend', '--revoke', 'shop'), /No login is lent as shop/);
    assert.deepEqual(filesWith(world, 'adalovelace'), []);
    assert.deepEqual(await own.context.pages().at(-1).evaluate(`(${STORES})()`), SIGNED_IN);
    const entries = (await activity('--slot', 'person'))
      .filter(({ partOf }) => !partOf)
      .map(({ tool, outcome }) => `${tool} ${outcome}`);
    assert.deepEqual(entries, ['lend ok', 'revoke ok', 'lend refused']);
  }),
);

test(
  'what cannot be lent says why, and lending again refreshes the login',
  atHome(async ({ world, site, pages, out, own, lend, agent, whoIs, configure }) => {
    await agent.call('create_session', { name: 'mine', profileMode: 'isolated' });
    await assert.rejects(lend('mine', '--origin', site.origin), /The name mine is taken/);
    await assert.rejects(lend('shop', '--origin', `http://${out.host}`), /No tab of \S+ is open/);
    await assert.rejects(lend('shop', '--origin', 'shop.example'), /is no origin/);
    const orders = pages['/orders'];
    pages['/orders'] = page(
      '<h1>Sign in</h1><form><input name=user><input type=password><button>Sign in</button></form>',
    );
    await assert.rejects(lend('shop', '--origin', site.origin), /does not take the copy[^]*--extension/);
    assert.deepEqual(filesWith(world, 'sid=adalovelace'), []);
    assert.match((await agent.try('browser_snapshot', { sessionId: 'shop' })).raw, /There is no session/);

    pages['/orders'] = orders;
    await lend('shop', '--origin', site.origin);
    await own.context.pages().at(-1).goto(`${site.origin}/in?gracehopper`);
    configure('encrypt_state = true');
    assert.match(
      await lend('shop', '--origin', site.origin, '--writes', 'deny'),
      /can only read[^]*replaces the earlier copy/,
    );
    assert.deepEqual(filesWith(world, 'gracehopper'), []);
    assert.match((await whoIs('shop'))[0], /sid=gracehopper/);
  }),
);

test(
  'the extension asks the person first, and revoking ends a flow that is running',
  atHome(async ({ world, site, pages, own, agent, whoIs, writes }) => {
    const popup = await own.pair();
    const declined = assert.rejects(world.cli('lend', 'shop', '--origin', site.origin), /declined in the browser/);
    await popup.getByRole('button', { name: 'Cancel' }).click();
    await declined;
    const lending = world.cli('lend', 'shop', '--origin', site.origin);
    await popup.getByLabel('Read and write').check();
    const shown = await Promise.all(['Origins', 'To the project'].map(label => popup.getByLabel(label).inputValue()));
    assert.deepEqual(shown, [site.origin, fs.realpathSync(world.workspace)]);
    await popup.getByRole('button', { name: 'Lend this login' }).click();
    assert.match(await lending, /Agents may write there/);
    assert.deepEqual(await whoIs('shop'), SIGNED_IN);
    assert.deepEqual(filesWith(world, 'charlesbabbage'), []);

    const sessionId = 'shop';
    await agent.call('browser_navigate', { sessionId, url: `${site.origin}/orders?n=first` });
    await agent.call('browser_click', { sessionId, target: 'button' });
    await agent.call('flow_save', { sessionId, name: 'pay', from: 2, parameters: { n: 'first' } });
    let isHeld = false;
    const orders = pages['/orders'];
    pages['/orders'] = (request, response) =>
      request.url.endsWith('n=b') ? (isHeld = true) : orders(request, response);
    const running = agent.try('flow_run', {
      sessionId,
      name: 'pay',
      rows: ['a', 'b', 'c'].map(n => ({ n })),
      parallel: 1,
    });
    await until(() => isHeld, 30_000, 'the second row');
    assert.match(await world.cli('lend', '--revoke', 'shop'), /Sessions that were erased: 2/);
    assert.ok((await running).isError);
    assert.equal(writes.length, 2);
    assert.deepEqual(filesWith(world, 'sid=adalovelace'), []);
  }),
);
