// What the driver calls for lean answers, in the isolated world of each frame. Lines travel as JSON text, which the
// driver passes on unparsed.
import { safe } from '../inspect/dom/safe.js';
import { takeRestyled } from './appearance.js';
import { takeAttention } from './attention.js';
import { signsOfWork } from './busy.js';
import { keysLeftOut, keysOfContentStart } from './content/choose.js';
import { unshownParagraphs } from './content/unshown.js';
import { lastOnScreen, readElement, readPage } from './follow/page.js';
import { patchFor } from './follow/patch.js';
import { rivalsOf } from './follow/redraws.js';
import { inspector, selected } from './inspector.js';
import { popupsIn } from './layers.js';
import { takePassedMessages } from './meanwhile.js';
import { beginChoice, isListOpen, seekOption } from './options.js';
import { allWordsOf } from './read/line.js';
import { collectorOf, findVirtualListsAt } from './rows.js';
import { linesOnScreen, notableLines } from './screen.js';
import { scrollPane } from './scrolling.js';
import { readSlider } from './sliders.js';
/** @import { Line } from './read/line.js' */

/** Tells this document from every other. */
const DOCUMENT_ID = crypto.getRandomValues(new Uint32Array(2)).join('-');
/** @type {{ version: number, top: Line | undefined, answeredAt: string }} What the driver was last sent. */
const sent = { version: 0, top: undefined, answeredAt: '' };
const MOST_ELEMENTS_WEIGHED = 15_000;

/**
 * @param {Line | undefined} old
 * @param {Line} top
 * @param {boolean} isPage
 */
function report(old, top, isPage) {
  const onScreen = isPage ? lastOnScreen() : linesOnScreen(top);
  const notable = notableLines(top);
  const patch = patchFor(old, top);
  return {
    document: DOCUMENT_ID,
    patch: patch && JSON.stringify(patch),
    onScreen: onScreen.map(({ key }) => key),
    popups: isPage ? popupsIn(top, notable, onScreen) : [],
    frames: notable.filter(({ role }) => role === 'iframe').map(({ key, ref }) => ({ key, ref })),
    busy: signsOfWork(top, notable),
    isPdf: safe(document).contentType === 'application/pdf',
    title: safe(document).title.toWellFormed(),
    lastRef: inspector().lastRef(),
  };
}

const isWeighable = () => safe(document).getElementsByTagName('*').length < MOST_ELEMENTS_WEIGHED;

/** True once for each URL, if the page has not been scrolled, and is not so large that weighing it would be slow. */
function isFirstLookFromTop() {
  const isFirst = sent.answeredAt !== location.href;
  sent.answeredAt = location.href;
  return isFirst && scrollY === 0 && isWeighable();
}

export const api = {
  /**
   * The document's lines, as a patch on those of the version that the driver has. Null while it has no element.
   * @param {{ selector?: string | null, document?: string, version?: number, purpose?: 'lines' | 'content' | 'step' | 'answer' | 'quickAnswer' }} request
   */
  look({ selector, document, version, purpose = 'lines' }) {
    if (selector) return { ...report(undefined, readElement(selected(selector)), false), version: 0 };
    const top = readPage({ defersLists: purpose === 'quickAnswer' && !isWeighable() });
    if (!top) return null;
    const old = document === DOCUMENT_ID && version === sent.version ? sent.top : undefined;
    sent.top = top;
    const lines = { ...report(old, top, true), version: ++sent.version };
    if (purpose === 'lines') return lines;
    if (purpose === 'content') {
      const modals = lines.popups.filter(popup => popup.isModal).map(popup => popup.key);
      return { ...lines, leftOut: keysLeftOut(top, modals), unshown: top.children.length ? [] : unshownParagraphs() };
    }
    const restyled = takeRestyled(lastOnScreen(), !!old);
    if (purpose === 'step') return { ...lines, restyled };
    const contentStart = isFirstLookFromTop() ? keysOfContentStart(top) : [];
    return { ...lines, restyled, contentStart, ...takeAttention(), passed: takePassedMessages(top) };
  },

  /** The inspecting bundle calls this for a ref whose element has left the page. */
  followRedraws: () => void (sent.top && readPage()),
  /** @param {{ ref: string }} request */
  rivals({ ref }) {
    const top = sent.top && readPage();
    return { rivals: top ? rivalsOf(top, ref) : [], lastRef: inspector().lastRef() };
  },
  /**
   * An element in a few words.
   * @param {{ selector: string }} request
   */
  summary({ selector }) {
    const [line] = readElement(selected(selector)).children;
    const words = line?.isAtom ? line.name || line.note : line ? allWordsOf(line) : '';
    return { role: line?.role ?? 'generic', words: words.toWellFormed(), lastRef: inspector().lastRef() };
  },

  /** @param {{ selector?: string | null, keys?: number[] | null }} request */
  async virtualLists({ selector, keys }) {
    const element = selector ? selected(selector) : null;
    const top = element ? Object.assign(readElement(element), { element }) : readPage({ isForScreen: true });
    return top ? findVirtualListsAt(top, new Set(keys ?? [top.key])) : [];
  },
  /** @param {{ collector: number }} request */
  advanceRows: ({ collector }) => collectorOf(collector).advance(),
  /** @param {{ collector: number }} request */
  takeRows({ collector }) {
    const { holder, isLast } = collectorOf(collector).take();
    return { patch: JSON.stringify(patchFor(undefined, holder)), isLast, lastRef: inspector().lastRef() };
  },
  /** @param {{ collector: number }} request */
  leaveRows: ({ collector }) => collectorOf(collector).scrollTo(collectorOf(collector).home),

  scroll: scrollPane,
  readSlider,
  beginChoice,
  isListOpen,
  /** @param {Parameters<typeof seekOption>[0]} request */
  seekOption: async request => ({ ...(await seekOption(request)), lastRef: inspector().lastRef() }),
};
