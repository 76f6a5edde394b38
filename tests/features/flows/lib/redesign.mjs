// A page as a tree, and seeded changes to it. Each control tells the site which one it truly is, whatever it looks like.

const PEOPLE = ['Ann Ash', 'Bo Birch', 'Cy Cedar', 'Di Elm'];

/** A generator of numbers from 0 to 1, by Park and Miller's method. */
export function seeded(seed) {
  let state = (seed * 7919 + 104_729) % 2_147_483_647;
  const next = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  next();
  return Object.assign(next, { pick: items => items[Math.floor(next() * items.length)] });
}

const node = (tag, attributes, ...children) => ({ tag, attributes, children: children.flat() });
const control = (truth, ...rest) => ({ ...node(...rest), truth });
const field = (truth, label) =>
  node('div', {}, node('label', { for: truth }, label), control(truth, 'input', { id: truth, name: truth }));

export function page() {
  const address = kind =>
    node(
      'section',
      {},
      node('h2', {}, `${kind} address`),
      field(`${kind}-city`, 'City'),
      field(`${kind}-street`, 'Street'),
      control(`${kind}-save`, 'button', { class: 'primary' }, 'Save'),
    );
  const row = name =>
    node(
      'tr',
      {},
      node('td', {}, control(`${name}-tick`, 'input', { type: 'checkbox' })),
      node('td', {}, name),
      node('td', {}, control(`${name}-edit`, 'button', {}, 'Edit'), control(`${name}-remove`, 'button', {}, 'Remove')),
    );
  const card = plan =>
    node('article', {}, node('h3', {}, `${plan} plan`), control(`${plan}-choose`, 'a', { href: '#' }, 'Choose'));
  return node(
    'main',
    {},
    node('h1', {}, 'Account'),
    node(
      'nav',
      {},
      control('help', 'a', { href: '#' }, 'Help'),
      control('close', 'button', { 'aria-label': 'Close account' }, '×'),
    ),
    address('Billing'),
    address('Shipping'),
    node('section', {}, node('h2', {}, 'Members'), node('table', {}, node('tbody', {}, PEOPLE.map(row)))),
    node('section', {}, node('h2', {}, 'Plans'), ['Basic', 'Team'].map(card)),
    node(
      'footer',
      {},
      control('cancel', 'button', {}, 'Cancel'),
      control('order', 'button', { id: 'order', 'data-testid': 'order' }, 'Place order'),
    ),
  );
}

/** The controls that the flow uses, in order. */
export const USED = ['Shipping-city', 'Shipping-save', 'Bo Birch-tick', 'Cy Cedar-remove', 'Team-choose', 'order'];

const all = tree => (typeof tree === 'string' ? [] : [tree, ...tree.children.flatMap(all)]);
const parentOf = (tree, child) => all(tree).find(it => it.children.includes(child));
const replace = (tree, old, ...others) =>
  parentOf(tree, old).children.splice(parentOf(tree, old).children.indexOf(old), 1, ...others);
const controls = tree => all(tree).filter(it => it.truth);
const pressables = tree => controls(tree).filter(it => it.tag !== 'input');
const token = random => `x${Math.floor(random() * 1e9).toString(36)}`;
const shuffle = (items, random) =>
  items
    .map(it => [random(), it])
    .sort(([a], [b]) => a - b)
    .map(([, it]) => it);
const some = (items, random) => items.filter(() => random() < 0.6);
const reword = (element, change) =>
  all(element).forEach(
    it => (it.children = it.children.map(child => (typeof child === 'string' ? change(child) : child))),
  );

/** Changes after which a person would do the same as before. */
export const COSMETIC = {
  classes: (tree, random) => all(tree).forEach(it => (it.attributes.class = token(random))),
  ids(tree, random) {
    const salt = token(random);
    for (const { attributes } of all(tree))
      for (const name of ['id', 'for']) attributes[name] &&= `${salt}${attributes[name].length}${attributes[name]}`;
  },
  names: (tree, random) => controls(tree).forEach(it => (it.attributes.name &&= token(random))),
  testIds: (tree, random) =>
    controls(tree).forEach(it => (it.attributes['data-testid'] = random() < 0.5 ? token(random) : undefined)),
  wrappers: (tree, random) =>
    some(controls(tree), random).forEach(it => replace(tree, it, node(random.pick(['div', 'span']), {}, it))),
  innerMarkup: (tree, random) =>
    some(pressables(tree), random).forEach(
      it => (it.children = [node('svg', { 'aria-hidden': 'true', width: 8, height: 8 }), node('b', {}, it.children)]),
    ),
  order(tree, random) {
    for (const box of all(tree).filter(it => ['main', 'section', 'tbody', 'td', 'footer'].includes(it.tag))) {
      const isHeading = it => /^h\d$/.test(it.tag);
      box.children = [
        ...box.children.filter(isHeading),
        ...shuffle(
          box.children.filter(it => !isHeading(it)),
          random,
        ),
      ];
    }
  },
  letterCase: (tree, random) =>
    some([...pressables(tree), ...all(tree).filter(it => /^(label|h\d)$/.test(it.tag))], random).forEach(it =>
      reword(it, text => text.toUpperCase()),
    ),
  decoration: tree =>
    all(tree)
      .filter(it => it.tag === 'label')
      .forEach(it => it.children.push(' *')),
  tags: (tree, random) =>
    some(pressables(tree), random).forEach(it =>
      Object.assign(it, it.tag === 'a' ? { tag: 'button' } : { tag: 'a', attributes: { ...it.attributes, href: '#' } }),
    ),
  boxes: tree =>
    all(tree)
      .filter(it => ['section', 'article', 'footer'].includes(it.tag))
      .forEach(it => (it.tag = 'div')),
  banner: tree =>
    tree.children.splice(
      1,
      0,
      node('aside', {}, 'News!', control('news', 'button', {}, 'Read more'), field('newsletter', 'Newsletter')),
    ),
  hiddenTwins: (tree, random) =>
    some(pressables(tree), random).forEach(it =>
      replace(tree, it, { ...structuredClone(it), truth: 'twin', attributes: { hidden: '' } }, it),
    ),
};

/** Changes after which the recorded control is gone, means something else, or cannot be told. */
export const MISLEADING = {
  removed: (tree, victim) => replace(tree, victim),
  boxRemoved: (tree, victim) =>
    replace(
      tree,
      all(tree).findLast(it => ['tr', 'section', 'article', 'footer'].includes(it.tag) && all(it).includes(victim)) ??
        victim,
    ),
  doubled(tree, victim) {
    const original = victim.attributes.name ? parentOf(tree, victim) : victim;
    const copy = structuredClone(original);
    for (const it of all(copy)) {
      it.truth &&= 'twin';
      if (it.attributes.name) it.attributes.id += '-2';
      it.attributes.for &&= `${it.attributes.for}-2`;
    }
    replace(tree, original, copy, original);
  },
  meaning(tree, victim, random) {
    const words = random.pick([
      () => 'Delete account',
      text => `Do not ${text}`,
      text => `${text} all`,
      text => `Cancel ${text}`,
    ]);
    if (victim.tag === 'input') return replace(tree, victim);
    reword(victim, words);
    victim.truth = 'changed';
  },
  swapped(tree, victim, random) {
    const other = random.pick(
      pressables(tree).filter(
        it => it !== victim && !it.attributes['aria-label'] && parentOf(tree, it) === parentOf(tree, victim),
      ),
    );
    if (!other || victim.tag === 'input') return replace(tree, victim);
    [victim.attributes, other.attributes] = [other.attributes, victim.attributes];
  },
};

export const find = (tree, truth) => controls(tree).find(it => it.truth === truth);

function render(tree, truths) {
  if (typeof tree === 'string') return tree;
  const own = tree.truth ? { 'data-k': truths.push(tree.truth) - 1 } : {};
  const attributes = Object.entries({ ...tree.attributes, ...own }).filter(([, value]) => value !== undefined);
  const inner =
    tree.tag === 'input' ? '' : `${tree.children.map(child => render(child, truths)).join(' ')}</${tree.tag}>`;
  return `<${tree.tag}${attributes.map(([name, value]) => ` ${name}="${value}"`).join('')}>${inner}`;
}

/** The page's HTML, in which `acted` lists the controls that got input, and the selector of each control. */
export function html(tree) {
  const truths = [];
  const body = render(tree, truths);
  const script = `var acted = []; for (const type of ['click', 'input']) addEventListener(type, event => {
    const truth = ${JSON.stringify(truths)}[event.target.closest('[data-k]')?.dataset.k];
    if (acted.at(-1) !== truth) acted.push(truth);
    if (event.target.closest('a')) event.preventDefault();
  })`;
  return { source: `${body}<script>${script}</script>`, selectorOf: truth => `[data-k="${truths.indexOf(truth)}"]` };
}
