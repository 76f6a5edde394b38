// One call of every tool, in an order in which each can succeed, with the same work over bare CDP.
import { DRAWN, click } from './floor.mjs';

/** The tools that wait for a person, or that would end the run. */
export const UNTIMED = ['browser_hand_off', 'browser_annotate', 'browser_resume', 'browser_end_host'];

const js = code => page => page.evaluate(code);
const cdp = (method, params) => page => page.send(method, params);
/** Bare CDP's part, and then the frame that shows its result. */
const drawn = work => page => work(page).then(() => page.evaluate(DRAWN));
const all =
  (...works) =>
  async page => {
    for (const work of works) await work(page);
  };
const press = selector => page => click(page, selector);
const mouse = (type, more) => cdp('Input.dispatchMouseEvent', { type, x: 1270, y: 400, ...more });
const LEFT = { button: 'left', clickCount: 1 };
const slide = all(mouse('mousePressed', LEFT), mouse('mouseMoved', { x: 1276, ...LEFT }), mouse('mouseReleased', LEFT));
const typed = selector =>
  all(js(`document.querySelector('${selector}').select()`), cdp('Input.insertText', { text: 'Ada' }));
const text = js('document.body.innerText');
const found = js('document.querySelector("#add").checkVisibility()');
/** The text, box and style of every element, which is the least that a snapshot has to know. */
const laidOut = cdp('DOMSnapshot.captureSnapshot', { computedStyles: ['display', 'visibility'] });
const picture = cdp('Page.captureScreenshot');
const cookies = cdp('Network.getCookies');
const load = Object.assign(page => page.open(page.url).then(() => page.evaluate(DRAWN)), {
  prepare: page => page.open(new URL('/form', page.url).href),
});
/** Opens the page in a new browser context. The next `shut` closes it. */
const another = async page => page.others.push(await page.newPage().then(it => it.open(page.url).then(() => it)));
const shut = page => page.others.pop().close();
/** For a tool that needs nothing of the browser, the floor is the interface alone. */
const nothing = async () => {};

const storage = kind => {
  const store = `${kind}Storage`;
  return [
    [`browser_${kind}storage_set`, { key: 'k', value: 'v' }, js(`${store}.k = 'v'`)],
    [`browser_${kind}storage_get`, { key: 'k' }, js(`${store}.k`), /k=v/],
    [`browser_${kind}storage_list`, {}, js(`({ ...${store} })`), /k=v/],
    [`browser_${kind}storage_delete`, { key: 'k' }, js(`delete ${store}.k`)],
    [`browser_${kind}storage_clear`, {}, js(`${store}.clear()`)],
  ];
};
const CLICK = { tool: 'browser_click', arguments: { target: '#add' } };
const TYPE = { tool: 'browser_type', arguments: { target: '#name', text: 'Ada' } };
const field = name => ({ name, type: 'textbox', target: `#${name}`, value: 'Ada' });

/**
 * The tools whose cost may depend on the page. Each is `[tool, arguments, floor, what its answer has to match]`. With no
 * floor, a call only prepares the next and is not reported.
 */
export const onPage = url => [
  ['browser_navigate', { url: new URL('/form', url).href }],
  ['browser_navigate', { url }, load, /Add one/],
  ['browser_snapshot', {}, laidOut, /Add one/],
  ['browser_find', { text: 'Add one' }, text, /button "Add one"/],
  ['browser_read', {}, text, /Milk|string slice/],
  ['browser_click', CLICK.arguments, drawn(press('#add')), /Added/],
  ['browser_type', TYPE.arguments, drawn(typed('#name')), /Ada/],
  ['browser_press_key', { key: 'x' }, drawn(cdp('Input.dispatchKeyEvent', { type: 'keyDown', text: 'x' })), /Adax/],
  ['browser_fill_form', { fields: ['name', 'city'].map(field) }, drawn(all(typed('#name'), typed('#city'))), /Ada/],
  ['browser_select_option', { target: '#size', values: ['Large'] }, drawn(js('size.value = "Large"')), /Large/],
  ['browser_hover', { target: '#card' }, drawn(all(found, mouse('mouseMoved')))],
  ['browser_drag', { startTarget: '#card', endTarget: '#tray' }, drawn(all(found, slide)), /Dropped/],
  ['browser_drop', { target: '#tray', data: { 'text/plain': 'a' } }, drawn(js('tray.ondrop()')), /Dropped/],
  ['browser_click', { target: '#file' }],
  ['browser_file_upload', { paths: ['note.txt'] }, drawn(js('said.textContent = "Got"')), /Got note.txt/],
  ['browser_click', { target: '#ask' }],
  ['browser_handle_dialog', { accept: true }, drawn(js('said.textContent = "Answered"')), /Answered true/],
  ['browser_evaluate', { function: '() => 6 * 7' }, js('6 * 7'), /42/],
  ['browser_wait_for', { text: 'Answered' }, text],
  ['browser_wait', { text: 'Answered' }, text],
  ['browser_batch', { calls: [TYPE, CLICK] }, drawn(all(typed('#name'), press('#add'))), /Added/],
  [
    'browser_script',
    { code: "await page.locator('#add').click(); return page.locator('#said').innerText()" },
    all(drawn(press('#add')), js('said.innerText')),
    /Added/,
  ],
  ['browser_generate_locator', { target: '#add' }, found, /add/],
  ['browser_verify_element_visible', { role: 'button', accessibleName: 'Add one' }, text],
  ['browser_verify_text_visible', { text: 'Add one' }, text],
  ['browser_verify_list_visible', { element: 'list', target: '#list', items: ['Milk'] }, found],
  ['browser_verify_value', { type: 'textbox', element: 'name', target: '#name', value: 'Ada' }, found],
  ['browser_highlight', { target: '#add' }, drawn(js('add.style.outline = "solid"'))],
  ['browser_hide_highlight', {}, drawn(js('add.style.outline = ""'))],
  ['browser_take_screenshot', {}, picture],
  ['browser_marked_screenshot', {}, all(drawn(found), picture), /Add one/],
  [
    'browser_styles',
    { target: '#add' },
    all(cdp('DOM.getDocument'), cdp('CSS.enable'), cdp('CSS.disable')),
    /Nothing hides/,
  ],
  ['browser_mouse_move_xy', { x: 1270, y: 400 }, drawn(mouse('mouseMoved'))],
  ['browser_mouse_down', {}, drawn(mouse('mousePressed', LEFT))],
  ['browser_mouse_up', {}, drawn(mouse('mouseReleased', LEFT))],
  [
    'browser_mouse_click_xy',
    { x: 1270, y: 400 },
    drawn(all(mouse('mousePressed', LEFT), mouse('mouseReleased', LEFT))),
  ],
  ['browser_mouse_drag_xy', { startX: 1270, startY: 400, endX: 1276, endY: 400 }, drawn(slide)],
  ['browser_mouse_wheel', { deltaX: 0, deltaY: 50 }, drawn(mouse('mouseWheel', { deltaX: 0, deltaY: 50 }))],
  ['browser_scroll', {}, drawn(js('scrollBy(0, 648)')), /[Ss]croll/],
  [
    'browser_resize',
    { width: 1200, height: 720 },
    drawn(cdp('Emulation.setDeviceMetricsOverride', { width: 1200, height: 720, deviceScaleFactor: 1, mobile: false })),
  ],
  ['browser_resize', { width: 1280, height: 720 }],
  [
    'browser_emulate_media',
    { colorScheme: 'dark' },
    drawn(cdp('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value: 'dark' }] })),
  ],
  ['browser_emulate_media', { colorScheme: 'light' }],
];

/** The other tools, and those whose large cases are in `hard-cases.mjs`. `round` tells the runs apart. */
export const others = (url, round, axe) => {
  const name = `bench-${round}`;
  const fork = `fork-${round}`;
  const actions = [{ type: 'click', selector: '#add' }];
  const started = ({ last }) => JSON.parse(last).session_id;
  let run;
  return [
    ['browser_audit', {}, all(js(axe), js('axe.run().then(it => it.violations.length)')), /html-has-lang/],
    ['browser_compare', { baseline: 'page.png', update: true }, all(picture, picture), /Wrote/],
    ['browser_pdf_save', { filename: 'page.pdf' }, cdp('Page.printToPDF')],
    ['browser_read (a PDF)', { file: 'page.pdf' }, nothing, /Milk/],
    ['browser_profile', {}, load, /FCP/],
    ['browser_console_messages', {}, nothing],
    ['browser_network_requests', { static: true }, nothing, /200/],
    ['browser_network_request', { index: 1 }, nothing],
    ['browser_har', { filename: 'page.har' }, nothing],
    ['browser_get_config', {}, nothing],
    [
      'browser_route',
      { pattern: '**/none', status: 404 },
      cdp('Fetch.enable', { patterns: [{ urlPattern: '*/none' }] }),
    ],
    ['browser_route_list', {}, nothing, /none/],
    ['browser_unroute', {}, cdp('Fetch.disable')],
    ['browser_network_state_set', { state: 'online' }, cdp('Network.enable')],
    ['browser_cookie_set', { name: 'k', value: 'v' }, cdp('Network.setCookie', { name: 'k', value: 'v', url })],
    ['browser_cookie_get', { name: 'k' }, cookies, /k=v/],
    ['browser_cookie_list', {}, cookies, /k=v/],
    ['browser_storage_state', { filename: 'state.json' }, all(cookies, js('({ ...localStorage })'))],
    ['browser_cookie_delete', { name: 'k' }, cdp('Network.deleteCookies', { name: 'k', url })],
    ['browser_cookie_clear', {}, cdp('Network.clearBrowserCookies')],
    ['browser_set_storage_state', { filename: 'state.json' }, cdp('Network.setCookie', { name: 'k', value: 'v', url })],
    ...storage('local'),
    ...storage('session'),
    ['browser_run_code_unsafe', { code: 'page => page.title()' }],
    ['browser_run_code_unsafe', { code: 'page => page.evaluate(() => 6 * 7)' }, js('6 * 7'), /42/],
    ['browser_start_tracing', {}, picture],
    ['browser_stop_tracing', {}, nothing],
    ['browser_start_recording', {}, js('0')],
    ['browser_stop_recording', {}, js('0')],
    ['browser_start_video', {}, cdp('Page.startScreencast')],
    ['browser_video_show_actions', {}, nothing],
    ['browser_video_chapter', { title: 'One', duration: 1 }, drawn(found)],
    ['browser_video_hide_actions', {}, nothing],
    ['browser_stop_video', {}, cdp('Page.stopScreencast')],
    ['browser_tabs', { action: 'list' }, cdp('Target.getTargets'), /current/],
    ['browser_navigate', { url: `${url}&next` }],
    ['browser_navigate_back', {}, load, /Add one/],
    ['browser_close', {}, Object.assign(page => shut(page), { prepare: another })],
    ['create_session', { name, profileMode: 'isolated' }, nothing],
    ['resume_session', { sessionId: name, url }, another],
    ['save_session', { sessionId: name }, cookies],
    ['fork_session', { sourceSessionId: name, name: fork }, cookies],
    ['restart_session', { sessionId: name }, all(shut, another)],
    ['list_sessions', {}, nothing, /fork/],
    ['list_activity', {}, nothing, /browser_click/],
    ['pool_status', {}, nothing],
    ['list_local_profiles', {}, nothing],
    ['cleanup_sessions', {}, nothing],
    ['close_session', { sessionId: name, discard: true }, shut],
    ['browser_instance_create', { instanceId: name }, nothing],
    ['browser_instance_list', {}, nothing, /bench/],
    ['browser_instance_close', { instanceId: name }, nothing],
    ['browser_session_start', { url }, another],
    ['browser_session_action', state => ({ session_id: (run = started(state)), actions }), drawn(press('#add'))],
    ['browser_session_list', {}, nothing],
    ['browser_session_close', () => ({ session_id: run }), shut],
    ['browser_control', { url, actions }, all(another, page => drawn(press('#add'))(page.others[0]), shut)],
  ];
};

/** With the family of flows, each call is also recorded as a step. */
export const recorded = (url, round) => [
  ['browser_close', {}],
  ['browser_navigate', { url: new URL('/form', url).href }],
  ['browser_navigate (recorded)', { url }, load],
  ['browser_click (recorded)', CLICK.arguments, drawn(press('#add')), /Added/],
  ['flow_steps', {}, nothing, /Add one/],
  ['flow_save', { name: `bench-${round}` }, nothing],
  ['flow_list', {}, nothing, /bench/],
  ['flow_run', { name: `bench-${round}` }, all(load, drawn(press('#add'))), /done/],
];
