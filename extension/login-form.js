// The popup's form in which the person sees which origins go to which project, and confirms.

/** @import { Asked } from './logins.js' */
/** @import { Request, View } from './worker.js' */

const form = /** @type {HTMLFormElement} */ (document.getElementById('login'));
const told = /** @type {HTMLElement} */ (document.getElementById('told'));
/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
/** @type {{ tabId?: number, answers?: string }} */
let from = {};
/** @type {(request: Request) => Promise<View>} */
let ask;

/** @param {typeof ask} asker Sends a request to the worker, and shows its answer. */
export function connectForm(asker) {
  ask = asker;
}

/**
 * @param {Omit<Asked, 'id'>} terms
 * @param {typeof from} source
 */
function open({ name, project, origins, writes, hasOwnFence }, source) {
  from = source;
  for (const [key, value] of Object.entries({ session: name, project, origins: origins.join('\n') })) {
    Object.assign(field(key), { value, readOnly: !!source.answers });
  }
  field('origins').setAttribute('rows', String(Math.max(2, origins.length)));
  field('writes').value = writes ?? 'deny';
  /** @type {HTMLElement} */ (document.getElementById('own-fence')).hidden = !hasOwnFence;
  told.hidden = true;
  form.hidden = false;
}

/**
 * Offers to lend the login of a tab's site.
 * @param {number} tabId
 * @param {URL} url
 */
export async function openFor(tabId, url) {
  const { projects } = await ask({ type: 'projects' });
  if (!projects) return;
  document.getElementById('projects')?.replaceChildren(...projects.map((project) => new Option(project)));
  const name = url.hostname
    .replace(/^www\./, '')
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 60);
  open({ name, project: projects[0] ?? '', origins: [url.origin], writes: null, hasOwnFence: false }, { tabId });
}

/** @param {Asked | undefined} asked What the command line asks for. It does not replace a form that is being filled in. */
export function showAsked(asked) {
  if (from.answers && from.answers !== asked?.id) close();
  if (asked && form.hidden) open(asked, { answers: asked.id });
}

function close() {
  form.hidden = true;
  from = {};
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  const origins = field('origins')
    .value.split(/[\s,]+/)
    .filter(Boolean);
  const terms = {
    name: field('session').value,
    project: field('project').value,
    origins,
    writes: field('writes').value,
  };
  Object.assign(told, { textContent: 'Copying the login, and trying the copy…', hidden: false });
  form.inert = true;
  const answer = await ask({ type: 'lendLogin', terms, from }).finally(() => (form.inert = false));
  Object.assign(told, { textContent: answer.told, hidden: !answer.told });
  if (answer.told) close();
});
field('cancel').addEventListener('click', async () => {
  if (from.answers) await ask({ type: 'decline', answers: from.answers });
  close();
});
