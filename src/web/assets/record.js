// A game's moves as a list, with buttons and keys to step through them.

import { button, dim, html } from "./page.js";

/** Where a step leads from the ply that is then shown, so that quick steps add up. @typedef {(ply: number, plies: number) => number} Step */

/** @type {[sign: string, label: string, key: string, step: Step][]} */
const STEPS = [
  ["«", "First position", "Home", () => 0],
  ["‹", "Previous move", "ArrowLeft", (ply) => Math.max(0, ply - 1)],
  ["›", "Next move", "ArrowRight", (ply, plies) => Math.min(plies, ply + 1)],
  ["»", "Last position", "End", (_, plies) => plies],
];

/** @param {(step: Step) => void} onStep */
export function moveList(onStep) {
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const found = STEPS.find(([, , key]) => key === event.key);
    if (!found || event.defaultPrevented || event.altKey || event.metaKey) return;
    event.preventDefault();
    onStep(found[3]);
  }
  const buttons = STEPS.map(([sign, label, , step]) => button(sign, () => onStep(step), { "aria-label": label, title: label }));
  const list = html("ol", { class: "record", "aria-label": "Moves", onkeydown });

  /** @param {{ move: string, mark?: string, title?: string }[]} moves @param {number} ply */
  function show(moves, ply) {
    buttons.forEach((step, at) => dim(step, ply === (at < 2 ? 0 : moves.length)));
    const entries = moves.map(({ move, mark, title }, at) =>
      button(move, () => onStep(() => at + 1), { class: mark, title, "aria-current": at + 1 === ply && "step", tabindex: at + 1 === Math.max(1, ply) ? 0 : -1 }),
    );
    const [hadFocus, entry] = [list.contains(document.activeElement), entries[Math.max(0, ply - 1)]];
    list.replaceChildren(...entries.map((entry) => html("li", {}, entry)));
    // scrollIntoView would move the page too.
    if (entry) list.scrollTop = entry.offsetTop - list.clientHeight / 2;
    if (hadFocus) entry?.focus({ preventScroll: true });
  }

  return { buttons: html("div", { class: "row", onkeydown }, buttons), list, show, onkeydown };
}
