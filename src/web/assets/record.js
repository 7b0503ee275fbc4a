// A game's moves as a list, with buttons and keys to step through them.

import { button, dim, html } from "./page.js";

/** @param {(ply: number) => void} onStep */
export function moveList(onStep) {
  let [ply, plies] = [0, 0];
  /** @type {[string, string, string, () => number][]} */
  const steps = [
    ["«", "First position", "Home", () => 0],
    ["‹", "Previous move", "ArrowLeft", () => Math.max(0, ply - 1)],
    ["›", "Next move", "ArrowRight", () => Math.min(plies, ply + 1)],
    ["»", "Last position", "End", () => plies],
  ];
  const buttons = steps.map(([sign, label, , target]) => button(sign, () => onStep(target()), { "aria-label": label, title: label }));

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = steps.find(([, , key]) => key === event.key);
    if (!step) return;
    event.preventDefault();
    onStep(step[3]());
  }
  const list = html("ol", { class: "record", "aria-label": "Moves", onkeydown });

  /** @param {{ move: string, mark?: string, title?: string }[]} moves @param {number} current */
  function show(moves, current) {
    [ply, plies] = [current, moves.length];
    buttons.forEach((step, at) => dim(step, ply === (at < 2 ? 0 : plies)));
    const entries = moves.map(({ move, mark, title }, at) =>
      button(move, () => onStep(at + 1), { class: mark, title, "aria-current": at + 1 === ply && "step", tabindex: at + 1 === Math.max(1, ply) ? 0 : -1 }),
    );
    const [hadFocus, entry] = [list.contains(document.activeElement), entries[Math.max(0, ply - 1)]];
    list.replaceChildren(...entries.map((entry) => html("li", {}, entry)));
    // scrollIntoView would move the page too.
    if (entry) list.scrollTop = entry.offsetTop - list.clientHeight / 2;
    if (hadFocus) entry?.focus({ preventScroll: true });
  }

  return { element: html("div", { class: "stack" }, html("div", { class: "row" }, buttons), list), show };
}
