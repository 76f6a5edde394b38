// `browser_wait`, `browser_batch`, and the widgets that upstream's tools handle under `--lean`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../../support/until.mjs';
import { call, refOf, shownIn, useServer } from '../../support/server.mjs';

const server = useServer();

/** An ARIA combobox with a list of its own, and another list on the page that has the same option. */
const combobox = (
  control,
  more = '',
) => `${control}<ul role=listbox><li role=option onclick="say('wrong')">Pear</ul>$LOG<script>
  const chosen = new Set();
  const show = names => {
    window.list?.remove();
    document.body.insertAdjacentHTML('beforeend', '<ul id=list role=listbox ${more} style="position:fixed;top:99px;background:white">' + names.map(name => '<li role=option>' + name).join('') + '</ul>');
    list.onclick = ({ target }) => { chosen.add(target.textContent); target.ariaSelected = true; say([...chosen]); list.ariaMultiSelectable || list.remove() };
  };
  onkeydown = ({ key }) => key === 'Escape' && list.remove();
  pick.onclick = () => setTimeout(show, 100, ['Apple', 'Pear']);
  pick.oninput = () => setTimeout(show, 200, ['Quince', 'Quince jam'].filter(name => name.startsWith(pick.value)))</script>`;

test('an option is chosen from any kind of combobox', async () => {
  const { open, say, refused, evaluate } = await server.lean('--timeout-action', '2500');
  const CLOSED = '<div id=pick role=combobox tabindex=0>Fruit</div>';
  await open(combobox(CLOSED));
  assert.match(await say('select_option', { target: '#pick', values: ['Pear'] }), /paragraph: Pear/);
  assert.match(
    await refused('select_option', { target: '#pick', values: ['Fig'] }),
    /has no option "Fig"\. It shows \["Apple","Pear"\]/,
  );
  await open(combobox('<input id=pick role=combobox>'));
  assert.match(
    await say('fill_form', { fields: [{ target: '#pick', name: 'Fruit', type: 'combobox', value: 'Quince' }] }),
    /paragraph: Quince$/m,
  );
  await open(combobox(CLOSED, 'aria-multiselectable=true'));
  assert.match(await say('select_option', { target: '#pick', values: ['Apple', 'Pear'] }), /paragraph: Apple,Pear/);
  assert.equal(await evaluate('() => !!window.list'), false);
});

test('a slider is moved with keys, so that one which commits on their release does', async () => {
  const { open, say, refused } = await server.lean();
  await open(`<input id=native type=range max=1000 step=0.5 value=2 onkeyup="said.textContent = 'Kept ' + value">
    <div id=aria role=slider tabindex=0 aria-valuenow=4 aria-valuemax=20>Level</div><p id=said></p>
    <script>aria.onkeydown = ({ key }) => requestAnimationFrame(() => {
      aria.ariaValueNow = +aria.ariaValueNow + ({ ArrowRight: 2, ArrowLeft: -2 }[key] ?? 0) })</script>`);
  for (const text of ['900.5', '0'])
    assert.ok((await say('type', { target: '#native', text })).includes(`Kept ${text}\n`));
  assert.match(await refused('type', { target: '#native', text: '1001' }), /Malformed value/);
  const level = value => ({ fields: [{ target: '#aria', name: 'Level', type: 'slider', value }] });
  assert.match(await say('fill_form', level('12')), /slider .*: 12 · Level$/m);
  assert.match(await refused('fill_form', level('7')), /to 6, and not to 7/);
});

test('a ref is its own locator, unless one is asked for', async () => {
  const { open, say, refused, evaluate } = await server.lean('--caps', 'testing', '--timeout-action', '1500');
  const target = /\[ref=(\w+)\]/.exec(await open('<button id=pay disabled>Pay</button>'))[1];
  assert.ok((await refused('click', { target })).includes(`waiting for locator('aria-ref=${target}')`));
  assert.match(await say('generate_locator', { target }), /getByRole\('button', { name: 'Pay' }\)/);
  await evaluate('() => pay.remove()');
  assert.match(await refused('click', { target }), /not found in the current page snapshot/);
});

test('a control is clicked through its own label, and through nothing else', async () => {
  const { open, say, refused, evaluate } = await server.lean('--timeout-action', '1500');
  const first =
    await open(`<label><input id=a type=checkbox style="position:absolute;left:-9999px">Yes, <a href=/terms>I accept all the terms and conditions</a></label>
    <p><input id=b type=checkbox hidden><label for=b>News</label>
    <p style="position:relative"><label><input id=c type=checkbox>Spam</label><span style="position:absolute;inset:0">`);
  await say('click', { target: refOf(first, 'checkbox "Yes') });
  assert.match(
    await say('fill_form', {
      fields: [{ target: refOf(first, 'checkbox "News"'), name: 'News', type: 'checkbox', value: 'true' }],
    }),
    /"News" \[checked\]/,
  );
  assert.match(await refused('click', { target: '#c' }), /intercepts pointer events/);
  assert.deepEqual(await evaluate('() => [a.checked, b.checked, c.checked, location.pathname]'), [
    true,
    true,
    false,
    '/page',
  ]);
});

test('a wait ends on any visible match, in any frame and across a navigation', async () => {
  const { open, say, refused } = await server.lean();
  server.pages['/late'] = '$LOG<script>setTimeout(say, 900, "Ready now")</script>';
  server.pages['/next'] =
    '<p id=spin>Saving</p><script>setTimeout(() => spin.outerHTML = "<b>Saved</b>", 900)</script>';
  await open(
    '<p hidden>Ready</p><iframe src=$OTHER/late></iframe><button onclick="setTimeout(() => location = `/next`, 900)">Go</button>',
  );
  assert.match(await say('wait', { text: 'Ready' }), /Ready now/);
  await say('click', { target: 'button' });
  assert.match(await say('wait', { url: '**/next' }), /Page URL: .*\/next/);
  await say('wait', { textGone: 'Saving' });
  assert.match(await say('wait', { target: 'b', text: 'Saved' }), /Waited for "Saved" to show/);
  assert.match(await refused('wait', { target: 'table', timeoutMs: 200 }), /Waited 200 ms in vain for table to show/);
  assert.match(await refused('wait', { timeoutMs: 1e9 }), /timeoutMs: it is between/);
});

test('a batch gives results in order, stops at a failure, and shows what it did change', async () => {
  const { open, refused, evaluate } = await server.lean('--timeout-action', '1500');
  await open(
    `<button onclick="say(++count); setTimeout(() => document.body.innerHTML += '<a href=#>Late</a>', 800)">Add</button>$LOG<script>count = 0</script>`,
  );
  const calls = [
    call('click', { ref: 'button' }),
    call('click', { target: 'text=Late', hurry: true }),
    call('evaluate', { function: '() => 6 * 7' }),
    call('click', { target: '#none' }),
    call('click', { target: 'button' }),
  ];
  const answer = await refused('batch', { calls });
  assert.match(answer, /^### Error\ncalls\[3\] \(browser_click\) failed\. The call after it was not run\.\n.*#none/);
  assert.match(
    answer,
    /calls\[1\] browser_click: done, on link "Late"\n- calls\[2\] browser_evaluate: done\n42\n- calls\[3\] browser_click: failed\n/,
  );
  assert.match(shownIn(answer), /paragraph: 1/);
  assert.match(answer, /no such argument: "calls\[1\]\.arguments\.hurry"/);
  assert.equal(await evaluate('() => count'), 1);
});

test('a batch with a fault in any call runs none', async () => {
  const { open, refused, evaluate } = await server.lean('--without-tools', 'browser_resize');
  await open('<button onclick="count++">Pay</button><script>count = 0</script>');
  const faults = [
    [call('type', { target: 'button' }), /calls\[1\]\.arguments\.text/],
    [call('resize', { width: 9, height: 9 }), /"browser_resize" not found/],
    [call('batch', { calls: [] }), /cannot call browser_batch/],
    [call('end_host', {}), /cannot call browser_end_host/],
    [call('snapshot', { sessionId: 'other' }), /one session/],
    [call('navigate', { url: 123 }), /calls\[1\]\.arguments\.url/],
  ];
  for (const [fault, words] of faults)
    assert.match(await refused('batch', { calls: [call('click', { target: 'button' }), fault] }), words);
  assert.match(
    await refused('batch', { calls: Array(101).fill(call('click', { target: 'button' })) }),
    /1 to 100 calls/,
  );
  assert.equal(await evaluate('() => count'), 0);
});

test('a batch runs in the session that it names, in one turn of its queue', async () => {
  const { client, say, evaluate } = await server.lean('--families', 'sessions');
  await client.callTool({ name: 'create_session', arguments: { name: 'shop', profileMode: 'isolated' } });
  const push = number => ({ function: `() => (window.order ??= []).push(${number})` });
  await Promise.all([
    say('batch', {
      sessionId: 'shop',
      calls: [call('evaluate', push(1)), call('wait_for', { time: 0.3 }), call('evaluate', push(2))],
    }),
    say('evaluate', { sessionId: 'shop', ...push(3) }),
  ]);
  assert.match(await say('evaluate', { sessionId: 'shop', function: '() => order.join()' }), /"1,2,3"/);
  assert.equal(await evaluate('() => typeof order'), 'undefined');
});

test('a crash ends a batch, repeats no step, and the page comes back', async () => {
  const { open, refused } = await server.lean('--slot', 'crashing');
  const visits = [];
  server.pages['/slow'] = request => visits.push(request.url);
  await open('<h1>Till</h1>');
  const answer = refused('batch', {
    calls: [
      call('navigate', { url: `${server.site.origin}/slow` }),
      call('navigate', { url: `${server.site.origin}/slow?next` }),
    ],
  });
  await until(() => visits.length, 20_000, 'the first step');
  for (const { pid } of server.world.processes().filter(({ isBrowser }) => isBrowser)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It ended with its parent.
    }
  }
  assert.match(await answer, /calls\[0\] \(browser_navigate\) failed[^]*was not repeated[^]*heading "Till"/);
  assert.deepEqual(visits, ['/slow']);
});
