// Draws the walk's next step. A step is `[tool, arguments]`, where a target is an element's id.

const CONTROLS =
  /^(button|checkbox|columnheader|combobox|gridcell|link|listitem|menuitem\w*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
const FIELDS = /^(searchbox|spinbutton|textbox)$/;
/** A walk that has logged out has nowhere left to go. */
const DEAD_ENDS = /Log ?out/i;
/** These may be run in a notebook, and do no harm there. */
const TEXTS = ['7', '42', '3 + 4', 'alpha', 'Hinges', 'it\'s "é" <b>', ''];
const KEYS = [
  'Tab',
  'Shift+Tab',
  'Enter',
  'Escape',
  'ArrowDown',
  'ArrowRight',
  'Space',
  'End',
  'PageDown',
  'Backspace',
];
export const UPLOAD = 'upload.txt';

const staysOn = (origin, url = '') => URL.canParse(url, origin) && new URL(url, origin).origin === origin;

/** `view` is `{ text, elements, timedOut }` of the page now, and `earlier` that of the step before. */
export function drawStep(random, origin, view, earlier) {
  if (view.text.includes('[File chooser]')) return ['file_upload', { paths: [UPLOAD] }];
  if (view.text.includes('browser_handle_dialog')) return ['handle_dialog', { accept: random.below(3) > 0 }];
  // An open menu or dialog covers the rest of the page.
  if (view.timedOut && random.below(2)) return ['press_key', { key: 'Escape' }];
  const tabs = view.text.match(/^- \d+: /gm)?.length ?? 1;
  if (tabs > 1 && !random.below(3))
    return [
      'tabs',
      random.pick([
        { action: 'select', index: random.below(tabs) },
        { action: 'close', index: tabs - 1 },
      ]),
    ];

  const allowed = view.elements.filter(({ line, url }) => !DEAD_ENDS.test(line) && staysOn(origin, url));
  const controls = allowed.filter(({ role, line }) => CONTROLS.test(role) || line.includes('[cursor=pointer]'));
  if (!controls.length) return ['navigate', { url: origin }];
  const control = drawControl(random, controls, earlier);
  const any = random.pick(allowed);
  const rare = [
    ['press_key', { key: random.pick(KEYS) }],
    ['press_key', { key: random.pick(KEYS) }],
    ['press_key', { key: 'Escape' }],
    ['hover', { target: control.id }],
    ['click', { target: any.id }],
    ['click', { target: control.id, doubleClick: true }],
    ['click', { target: control.id, button: 'right' }],
    ['drag', { startTarget: control.id, endTarget: any.id }],
    ['snapshot', { target: any.id, depth: 1 + random.below(4), boxes: true }],
    ['evaluate', { target: any.id, function: 'element => element.localName' }],
    ['find', { text: /"(\w+)/.exec(control.line)?.[1] ?? control.role }],
  ];
  return random.below(5) < 2 ? random.pick(rare) : usualStep(random, control);
}

/** Mostly something that has just appeared, as in a menu. The role comes first, or a long list would take every step. */
function drawControl(random, controls, earlier) {
  const known = new Set(earlier?.elements.map(({ id }) => id));
  const fresh = controls.filter(({ id }) => !known.has(id));
  const pool = fresh.length && random.below(4) ? fresh : controls;
  const role = random.pick([...new Set(pool.map(each => each.role))]);
  return random.pick(pool.filter(each => each.role === role));
}

function usualStep(random, { id: target, role, line, options }) {
  if (options.length) return ['select_option', { target, values: [random.pick(options)] }];
  if (FIELDS.test(role))
    return ['type', { target, text: random.pick(TEXTS), submit: random.below(2) > 0, slowly: !random.below(3) }];
  const field = (type, value) => ['fill_form', { fields: [{ name: role, target, type, value }] }];
  if (role === 'slider') return field('slider', `${1 + random.below(12)}`);
  if (role === 'checkbox' && !random.below(3)) return field('checkbox', `${!line.includes('[checked]')}`);
  return ['click', { target }];
}
