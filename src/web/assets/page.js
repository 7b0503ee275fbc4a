// What all views share: building elements, running one task at a time, and the address bar.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

const SVG = "http://www.w3.org/2000/svg";

/**
 * Strings among the children become text nodes, so no name or config is ever read as markup.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children.flat().flatMap((child) => (child == null || child === false ? [] : child instanceof Node ? child : String(child))));
  return element;
}

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes, ...children: (Child | Child[])[]) => HTMLElementTagNameMap[K]} */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: (Child | Child[])[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

/** @param {string} label @param {Node} control */
export const field = (label, control) => html("label", { class: "field" }, html("span", {}, label), control);

/** @param {string} label @param {() => unknown} onclick @param {Attributes} attributes */
export const button = (label, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, label);

/** Really disabling a button would drop the keyboard's focus. @param {Element} control @param {boolean} isOff */
export const dim = (control, isOff) => control.setAttribute("aria-disabled", String(isOff));

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number} value */
export const signed = (value) => (Math.abs(value) < 0.005 ? "0" : (value < 0 ? "−" : "+") + Number(Math.abs(value).toFixed(2)));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} count */
export const range = (count) => Array.from({ length: count }, (_, at) => at);

/** @param {number} milliseconds @param {AbortSignal} signal */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds)).then(() => signal.throwIfAborted());
}

/**
 * Runs one task at a time: starting another, or leaving the view, cancels it. A view that has been left starts none.
 * @param {AbortSignal} leaving @param {(error: Error) => void} onError
 * @returns {(task: (signal: AbortSignal) => Promise<unknown>) => void}
 */
export function latestOnly(leaving, onError) {
  let current = new AbortController();
  leaving.addEventListener("abort", () => current.abort());
  return (task) => {
    if (leaving.aborted) return;
    current.abort();
    const { signal } = (current = new AbortController());
    task(signal).catch((error) => signal.aborted || onError(error));
  };
}

/** @typedef {Record<string, string> | string[][]} Query */

/** @param {string} view @param {Query} state */
export const link = (view, state) => `#${view}?${new URLSearchParams(state)}`;

/**
 * Keeps a view's state in the address, so that the link reopens it. With `keepsOld`, the browser's Back undoes that.
 * @param {string} view @param {Query} state
 */
export function remember(view, state, keepsOld = false) {
  history[keepsOld ? "pushState" : "replaceState"](null, "", link(view, state));
  document.querySelector(`nav a[href^="#${view}"]`)?.setAttribute("href", link(view, state));
}

/**
 * Keeps the children that are already in place, and with them the focus, the scrolling and what is unfolded.
 * @param {Element} parent @param {Element[]} children
 */
export function arrange(parent, children) {
  [...parent.children].filter((child) => !children.includes(child)).forEach((child) => child.remove());
  children.forEach((child, at) => parent.children[at] === child || parent.insertBefore(child, parent.children[at] ?? null));
}
