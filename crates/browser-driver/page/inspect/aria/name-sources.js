// Where particular elements get their text, as lists of sources to try in turn: accname's step 2C, and the tables of
// HTML-AAM and SVG-AAM for its step 2E.
import { factsOf } from '../dom/facts.js';
import { shownValue } from '../dom/preview.js';
import { labelsOf, referredBy } from '../dom/search.js';
import { roleOf } from './roles.js';
import { VIA } from './via.js';
/** @import { Facts } from '../dom/facts.js' */
/** @import { Naming } from './naming.js' */

/**
 * Null passes on to the next source, and after the last to the rest of the computation. An empty string ends it.
 * @typedef {(facts: Facts, naming: Naming, via: number) => string | null} Source
 */

/** @type {(read: (facts: Facts) => string | null | undefined | false) => Source} The element itself supplies the text. */
const own = read => (facts, naming) => {
  const text = read(facts);
  return typeof text === 'string' ? naming.credit(facts, text) : null;
};
/** @param {Facts} facts */
const asField = facts => /** @type {HTMLInputElement} */ (facts.element);
/** @param {string} text */
const always = text => own(() => text);
/** @param {string} name */
const ifPresent = name => own(facts => facts.attribute(name));
/** @param {string} name */
const ifFilled = name => own(facts => facts.attribute(name) || null);
/** @param {string} name */
const ifWorded = name => own(facts => !!facts.attribute(name)?.trim() && facts.attribute(name));

/** @type {(tag: string, how: number) => Source} */
const childCalled = (tag, how) => (facts, naming, via) => {
  let child = facts.dom.firstElementChild;
  while (child && factsOf(child).tag !== tag) child = factsOf(child).dom.nextElementSibling;
  return child && naming.follow(factsOf(child), via | how);
};

/** @type {Source} */
const LABELS = (facts, naming) => labelsOf(facts).length ? labelsOf(facts).flatMap(label => naming.follow(label, VIA.label) || []).join(' ') : null;
/** @type {Source} */
const LABELS_UNLESS_REFERRED = (facts, naming, via) => via & VIA.labelledBy ? null : LABELS(facts, naming, via);
const CAPTION_VALUE = own(facts => !!asField(facts).value.trim() && asField(facts).value);
const TITLE = ifFilled('title');
const NO_MORE = always('');

/** @type {Source} Only what was chosen speaks for a list. */
const CHOICE = (facts, naming, via) => {
  /** @type {(holder: Facts | undefined, role: string, css: string) => Facts[]} */
  const held = (holder, role, css) => !holder ? [] : [holder, ...referredBy(holder, 'aria-owns')]
    .flatMap((top, index) => [...index && top.dom.matches(css) ? [top] : [], ...Array.from(top.dom.querySelectorAll(css), factsOf)])
    .filter(found => roleOf(found) === role);
  const { element } = facts;
  const chosen = element instanceof HTMLSelectElement
    ? [...element.selectedOptions.length ? element.selectedOptions : element.options].slice(0, element.selectedOptions.length || 1).map(factsOf)
    : held(roleOf(facts) === 'listbox' ? facts : held(facts, 'listbox', '[role],select,datalist')[0], 'option', '[aria-selected=true]');
  return chosen.length ? chosen.map(option => naming.textFor(option, via)).join(' ') : null;
};

/** @param {Record<string, Source[]>} rows Each key is a list of words. */
const sourceTable = rows => new Map(Object.entries(rows).flatMap(([keys, sources]) => keys.split(' ').map(key => [key, sources])));

/** By role: a control inside another element's label stands for its value. */
const VALUE_SOURCES = sourceTable({
  'textbox searchbox': [own(facts => facts.dom.matches('input,textarea') ? shownValue(asField(facts)) : facts.dom.textContent)],
  'combobox listbox': [CHOICE, own(facts => facts.tag === 'input' && shownValue(asField(facts))), NO_MORE],
  'meter progressbar scrollbar slider spinbutton': [ifPresent('aria-valuetext'), ifPresent('aria-valuenow'), ifPresent('value'), NO_MORE],
  menu: [NO_MORE],
});

/** By tag, or by `:type` for an input. */
const HOST_SOURCES = sourceTable({
  ':button': [CAPTION_VALUE, TITLE, NO_MORE],
  ':submit': [CAPTION_VALUE, always('Submit')],
  ':reset': [CAPTION_VALUE, always('Reset')],
  ':file': [LABELS_UNLESS_REFERRED, always('Choose File')],
  ':image': [LABELS_UNLESS_REFERRED, ifWorded('alt'), ifWorded('title'), always('Submit')],
  'area img': [ifWorded('alt'), TITLE, NO_MORE],
  table: [childCalled('caption', VIA.caption), ifFilled('summary')],
});

/** The same, for the sources that `aria-labelledby` overrules even where it yields no text. */
const LABEL_SOURCES = sourceTable({
  ':email :number :password :search :tel :text :url textarea': [LABELS, TITLE, ifFilled('placeholder'), NO_MORE],
  'input meter output progress select': [LABELS, TITLE, NO_MORE],
  button: [LABELS],
  fieldset: [childCalled('legend', VIA.caption), TITLE, NO_MORE],
  figure: [childCalled('figcaption', VIA.caption), TITLE, NO_MORE],
});

const SVG_SOURCES = [childCalled('title', VIA.labelledBy)];
const SVG_LINK_SOURCES = [...SVG_SOURCES, ifWorded('xlink:title')];

/** @param {string} role */
export function valueSources(role) {
  return VALUE_SOURCES.get(role);
}

/**
 * @param {Facts} facts
 * @param {boolean} ariaLabelled
 */
export function hostSources(facts, ariaLabelled) {
  const { tag } = facts;
  if (facts.element instanceof SVGElement) return tag === 'a' ? SVG_LINK_SOURCES : SVG_SOURCES;
  const kind = tag === 'input' ? `:${asField(facts).type}` : tag;
  return HOST_SOURCES.get(kind) ?? (ariaLabelled ? undefined : LABEL_SOURCES.get(kind) ?? LABEL_SOURCES.get(tag));
}
