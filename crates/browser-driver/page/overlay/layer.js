// The layer that overlays are drawn on. It lies outside the body in a closed shadow root, where neither snapshots nor
// selectors reach, and it is inert. Styles are set through the CSSOM, which a content security policy allows.

const XHTML = 'http://www.w3.org/1999/xhtml';

/** @type {{ host: HTMLElement, layer: HTMLElement } | undefined} */
let mounted;

/**
 * @param {string} style CSS declarations
 * @param {string} [text]
 */
export function piece(style, text = '') {
  const element = /** @type {HTMLElement} */ (document.createElementNS(XHTML, 'div'));
  element.style.cssText = style;
  element.textContent = text;
  return element;
}

/**
 * Draws `element` above everything, modal dialogs included.
 * @param {HTMLElement} element
 */
export function draw(element) {
  if (!mounted) {
    const host = piece('display: contents !important');
    const layer = piece(`all: initial; position: fixed; inset: 0; overflow: hidden; pointer-events: none;
      font: 14px/1.4 system-ui, sans-serif; color: white`);
    host.inert = true;
    host.ariaHidden = 'true';
    layer.popover = 'manual';
    host.attachShadow({ mode: 'closed' }).append(layer);
    mounted = { host, layer };
  }
  const { host, layer } = mounted;
  if (!host.isConnected) document.documentElement.append(host);
  layer.append(element);
  // The top layer is stacked in the order of showing.
  layer.togglePopover(false);
  layer.togglePopover(true);
}

/**
 * Takes `element` away. With the last one the layer goes too, which leaves the document as it was.
 * @param {HTMLElement | undefined} element
 */
export function erase(element) {
  element?.remove();
  if (mounted && !mounted.layer.firstChild) mounted.host.remove();
}

/**
 * Draws `element` for a while. It goes by itself, whatever becomes of the call that asked for it.
 * @param {HTMLElement} element
 * @param {number} duration in milliseconds, fades included
 * @param {number} fade how long it takes to come and to go
 */
export function flash(element, duration, fade) {
  const edge = Math.min(0.5, fade / Math.max(duration, 1));
  draw(element);
  const showing = element.animate({ opacity: [0, 1, 1, 0], offset: [0, edge, 1 - edge, 1] }, { duration, fill: 'forwards' });
  showing.onfinish = () => erase(element);
}

/**
 * @param {HTMLElement} element
 * @param {{ x: number, y: number, width: number, height: number }} box
 */
export function cover(element, { x, y, width, height }) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
}
