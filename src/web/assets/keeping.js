// The buttons that keep a game: as a file, as text, or as a link.

import { HUMAN, agentLabel } from "./agents.js";
import { button, dim, html, latestOnly } from "./page.js";
import { ask } from "./server.js";

/** @param {() => GameState} currentState @param {AbortSignal} leaving */
export function keepingButtons(currentState, leaving) {
  const note = html("p", { class: "note", "aria-live": "polite" });
  const byHand = html("textarea", { rows: 3, readonly: true, hidden: true, "aria-label": "Text to copy" });
  const start = latestOnly(leaving, (error) => (note.textContent = error.message));
  let shownMoves = "";

  /** @param {(record: Answers["record"]) => unknown} use */
  function withRecord(use) {
    const { game, moves, players } = currentState();
    const names = [players.first, players.second].map((player) => (player === HUMAN ? agentLabel(player) : player));
    if (moves.length) start(async (signal) => use(await ask("record", { game, moves: moves.join(" "), names }, signal)));
  }

  /** @param {string} text @param {string} success */
  async function copy(text, success) {
    try {
      await navigator.clipboard.writeText(text);
      note.textContent = success;
    } catch {
      [note.textContent, byHand.value, byHand.hidden] = ["The browser does not let the page copy. Copy this yourself:", text, false];
      byHand.select();
    }
  }

  /** @param {Answers["record"]} record */
  function download({ file, extension }) {
    const name = `${currentState().game.replace(/\W+/g, "-")}-${new Date().toISOString().slice(0, 10)}.${extension}`;
    const href = URL.createObjectURL(new Blob([file]));
    html("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
    note.textContent = `Review reads ${name} back.`;
  }

  const ofMoves = [
    button("Download", () => withRecord(download)),
    button("Copy game", () => withRecord(({ text }) => copy(text, "The game is copied as text, which Review reads back."))),
  ];
  const ofLink = button("Copy link", () => copy(location.href, "The link is copied. It opens only on this machine."));

  function show() {
    const { moves } = currentState();
    ofMoves.forEach((one) => dim(one, !moves.length));
    if (shownMoves !== moves.join(" ")) [shownMoves, note.textContent, byHand.hidden] = [moves.join(" "), "", true];
  }

  return { element: html("div", { class: "stack tight" }, html("div", { class: "row compact" }, ofMoves, ofLink), note, byHand), show };
}
