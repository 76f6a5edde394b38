// Chooses a page's main content. Every page loses what surrounds it. Only an article is cut down to its prose, since on
// any other page a short line or a link may be the data that is wanted.
import { factsOf, survey } from '../../inspect/dom/facts.js';
import { wordSet } from '../../inspect/strings.js';
import { viewRole } from '../read/describe.js';
import { Line, allWordsOf } from '../read/line.js';
import { blocksUnder, lengthOf, proseOf, sumByElement, sumOf, weightOf } from './blocks.js';
import {
  asksForConsent,
  hasSurroundingName,
  hasSurroundingRole,
  holdsComments,
  isDialogBox,
  isNamedFooter,
  leadsElsewhere,
  standsBesideArticle,
} from './surroundings.js';
/** @import { Block } from './blocks.js' */

/** The most of a page's weight that an element can have, and still be left out for its role or for its name. */
const MOST_LOST_BY_ROLE = 0.9;
const MOST_LOST_BY_NAME = 0.3;
/** With less of the weight, a `main` element is not believed. */
const LEAST_OF_MAIN = 0.3;
/** An article has this much prose, and this share of its text is prose. */
const ARTICLE = { prose: 400, share: 0.3 };
/** The body of an article is the innermost element with this share of its weight. */
const BODY_SHARE = 0.72;
/** Comments are left out beside this much prose. With less, the page is a discussion. */
const PROSE_BESIDE_COMMENTS = 3000;
/** In an article, this many blocks with this share of their text in links are a list of other pages. */
const LINK_LIST = { blocks: 3, share: 0.7 };
/** Links that are longer than this on average are a listing's titles, and no menu. */
const LONGEST_MENU_ITEM = 20;
const LEAST_REPEATED = 60;
/** This many short blocks stay before an article's first paragraph, and after its last. */
const MARGIN_BLOCKS = 5;
const MOST_STARTING_BLOCKS = 12;
const MERE_CONTROLS = wordSet('button menuitem options searchbox');
const ALWAYS_READ_ROLES = wordSet('alert status');

/** @param {Block} block */
const isHeadingBlock = block => block.line.role === 'heading';
/** @param {Block} block */
const levelOfBlock = block => Number(block.line.marks.find(mark => mark.name === 'level')?.value ?? 2);
/** @type {(block: Block, element: Element) => boolean} */
const liesIn = (block, element) => block.lineage.includes(element);

/** @param {Block} block */
function isMereControl({ line }) {
  const [only] = line.pieces;
  const { role, pieces } = line.pieces.length === 1 && only instanceof Line && !line.name ? only : line;
  return MERE_CONTROLS.has(role) || (role === 'textbox' && !pieces.length);
}

/**
 * Leaves out the elements that pass a test, unless they have too much of the weight or hold the title.
 * @param {Block[]} blocks
 * @param {Block | undefined} title
 * @param {number} mostLost
 * @param {(element: Element) => boolean} test
 */
function without(blocks, title, mostLost, test) {
  /** @type {ReturnType<typeof sumByElement> | undefined} Most tests pass no element, and then nothing is weighed. */
  let weight;
  const most = sumOf(blocks, weightOf) * mostLost;
  const verdicts = new Map(title?.lineage.map(element => [element, false]));
  /** @param {Element} element */
  const isLeftOut = element => {
    let verdict = verdicts.get(element);
    if (verdict === undefined) {
      verdict = test(element) && (weight ??= sumByElement(blocks, weightOf))(element) <= most;
      verdicts.set(element, verdict);
    }
    return verdict;
  };
  const kept = blocks.filter(block => !block.lineage.some(isLeftOut));
  return kept.length ? kept : blocks;
}

/** @param {Block[]} blocks */
function withinMain(blocks) {
  const outside = new Set(without(blocks, undefined, 1, element => viewRole(factsOf(element)) === 'main'));
  const inside = blocks.filter(block => !outside.has(block));
  const isBelieved = sumOf(inside, weightOf) >= sumOf(blocks, weightOf) * LEAST_OF_MAIN;
  return inside.length && (isBelieved || inside.some(block => block.line.role === 'iframe')) ? inside : blocks;
}

/**
 * Leaves out the elements that begin with a heading such as "Related articles", unless the page is mostly such lists.
 * @param {Block[]} blocks
 * @param {Block | undefined} title
 */
function withoutOtherPages(blocks, title) {
  const starts = blocks.flatMap((block, index) => {
    if (block.isData || (block.inControls && !isHeadingBlock(block)) || !leadsElsewhere(block.text)) return [];
    return [block.lineage.findLast(element => !index || !liesIn(blocks[index - 1], element))];
  });
  const rest = without(blocks, title, MOST_LOST_BY_NAME, element => starts.includes(element));
  return sumOf(rest, lengthOf) * 2 > sumOf(blocks, lengthOf) ? rest : blocks;
}

/** @param {Block[]} blocks */
function isArticle(blocks) {
  const prose = sumOf(blocks, block => (block.line.role === 'row' ? 0 : block.prose));
  return prose >= ARTICLE.prose && prose >= sumOf(blocks, lengthOf) * ARTICLE.share;
}

/**
 * The innermost element with most of the weight, and the title with the prose between it and that element.
 * @param {Block[]} blocks
 * @param {Block | undefined} title
 */
function withinBody(blocks, title) {
  const weight = sumByElement(blocks, weightOf);
  const least = sumOf(blocks, weightOf) * BODY_SHARE;
  const holders = blocks.map(block => block.lineage.slice(1).filter(element => weight(element) >= least));
  const [body] = holders.reduce((most, holder) => (holder.length > most.length ? holder : most));
  if (!body) return blocks;
  const [from, to] = [title ? blocks.indexOf(title) : Infinity, blocks.findIndex(block => liesIn(block, body))];
  const isLead = (/** @type {number} */ index) => index === from || (index > from && index < to && blocks[index].prose);
  return blocks.filter((block, index) => liesIn(block, body) || isLead(index) || block.line.role === 'row');
}

/**
 * @param {Block[]} blocks
 * @param {Block | undefined} title
 */
function withoutLinkLists(blocks, title) {
  const length = sumByElement(blocks, lengthOf);
  const inControls = sumByElement(blocks, block => block.inControls);
  const linking = sumByElement(blocks, block => Math.sign(block.inControls));
  /** @param {Element} element */
  const isList = element =>
    linking(element) >= LINK_LIST.blocks && inControls(element) > length(element) * LINK_LIST.share;
  return without(blocks, title, MOST_LOST_BY_NAME, isList);
}

/**
 * @param {Block[]} blocks
 * @param {Block | undefined} title
 */
function withoutLinks(blocks, title) {
  const rest = new Set(withoutLinkLists(blocks, title));
  /** @param {Block} block */
  const standsAlone = ({ line, text, inControls }) =>
    !!text && inControls >= text.length * LINK_LIST.share && line.role !== 'heading' && line.role !== 'listitem';
  return blocks.filter(block => block.isData || (rest.has(block) && !standsAlone(block)));
}

/**
 * @param {Block[]} all
 * @param {Block | undefined} title
 */
function proseOfArticle(all, title) {
  const seen = new Set();
  /** @param {Block} block */
  const isNew = ({ line, text }) =>
    text.length < LEAST_REPEATED || line.role === 'row' || (!seen.has(text) && !!seen.add(text));
  const apart = without(all.filter(isNew), title, MOST_LOST_BY_NAME, standsBesideArticle);
  const blocks = withoutLinks(withinBody(apart, title), title);
  const start = Math.min(blocks.findIndex(proseOf) - MARGIN_BLOCKS, title ? blocks.indexOf(title) : Infinity);
  const last = blocks.findLastIndex(proseOf);
  // A list or a section that follows the last paragraph in its element is still a part of the article.
  const holder = blocks[last]?.lineage[1];
  const kept = blocks.filter(
    (block, index) => index >= start && (index <= last + MARGIN_BLOCKS || liesIn(block, holder)),
  );
  const followers = new Map(all.map((block, index) => [block, all[index + 1]]));
  /** @type {(block: Block, next: Block | undefined) => boolean} */
  const hasLostItsSection = (block, next) =>
    next !== followers.get(block) && (!next || (isHeadingBlock(next) && levelOfBlock(next) <= levelOfBlock(block)));
  return kept.filter(
    (block, index) =>
      block === title || !isHeadingBlock(block) || block.inControls || !hasLostItsSection(block, kept[index + 1]),
  );
}

/**
 * Leaves out the menus above a listing or a table, and a link that says again what another has said, as a card's picture does.
 * @param {Block[]} blocks
 * @param {Block | undefined} title
 */
function dataOfPage(blocks, title) {
  const start = title ? blocks.indexOf(title) : sumOf(blocks, proseOf) >= ARTICLE.prose ? blocks.findIndex(proseOf) : 0;
  const apart = new Set(withoutLinkLists(blocks.slice(0, start + 1), title ?? blocks[start]));
  /** @param {Block} block */
  const linkOf = ({ line, text }) => {
    const [link] = line.role === 'link' ? [line] : line.pieces;
    return link instanceof Line && link.url && link.name === text ? `${link.url} ${text}` : null;
  };
  const inHeadings = new Set(blocks.filter(isHeadingBlock).map(linkOf));
  /** @param {Block} block */
  const isRepeat = block => block.line.role === 'link' && !!linkOf(block) && inHeadings.has(linkOf(block));
  const above = blocks.slice(0, start).filter(block => !apart.has(block) && !block.isData);
  const menus = new Set(sumOf(above, lengthOf) < above.length * LONGEST_MENU_ITEM ? above : []);
  return blocks.filter(block => !menus.has(block) && !isRepeat(block));
}

/** @param {Block[]} all */
function chooseContent(all) {
  let blocks = without(all, undefined, 1, isDialogBox).filter(block => !isMereControl(block));
  blocks = withinMain(without(blocks, undefined, MOST_LOST_BY_ROLE, hasSurroundingRole));
  const title = blocks.find(block => isHeadingBlock(block) && levelOfBlock(block) === 1);
  // The small print of a footer can outweigh a product's few lines.
  blocks = without(blocks, title, title ? MOST_LOST_BY_ROLE : MOST_LOST_BY_NAME, isNamedFooter);
  blocks = without(blocks, title, MOST_LOST_BY_NAME, hasSurroundingName);
  const rest = withoutOtherPages(blocks, title);
  const uncommented = without(rest, title, 1, holdsComments);
  blocks = sumOf(uncommented, proseOf) > PROSE_BESIDE_COMMENTS ? uncommented : rest;
  return { title, blocks: isArticle(blocks) ? proseOfArticle(blocks, title) : dataOfPage(blocks, title) };
}

/**
 * The keys of the outermost lines that are no part of the main content.
 * @param {Line} top
 * @param {number[]} modals The keys of the modal dialogs, which are what a person is looking at.
 */
export function keysLeftOut(top, modals) {
  const kept = new Set(survey(() => chooseContent(blocksUnder(top))).blocks.map(block => block.line));
  /** @type {(line: Line) => number[] | null} Null if nothing of the line stays. */
  const leftOutUnder = line => {
    if (ALWAYS_READ_ROLES.has(line.role) || (modals.includes(line.key) && !asksForConsent(allWordsOf(line)))) return [];
    const inner = line.children.map(leftOutUnder);
    if (!kept.has(line) && inner.every(keys => !keys)) return null;
    return inner.flatMap((keys, index) => keys ?? [line.children[index].key]);
  };
  return leftOutUnder(top) ?? [];
}

/**
 * The keys of the first lines of the main content.
 * @param {Line} top
 */
export function keysOfContentStart(top) {
  const { title, blocks } = survey(() => chooseContent(blocksUnder(top)));
  const start = Math.max(0, title ? blocks.indexOf(title) : blocks.findIndex(proseOf) - 1);
  const worded = blocks.slice(start).filter(block => block.text);
  return worded.slice(0, MOST_STARTING_BLOCKS).map(block => block.line.key);
}
