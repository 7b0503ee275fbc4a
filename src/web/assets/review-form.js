// Where the records to review are pasted or chosen.

import { button, field, html } from "./page.js";
import { gameOptions } from "./pickers.js";

const MAX_BYTES = 1 << 20;
const OTHER_GAMES = ["gomoku:15x15", "gomoku:15x15:exact", "gomoku:19x19", "gomoku:20x20", "aggression:5x5"];

/** Unlike `File.text`, this heeds a byte-order mark. @param {File} file @returns {Promise<string>} */
function readText(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(String(reader.result)), onerror: () => reject(reader.error) });
    reader.readAsText(file);
  });
}

/**
 * `onAsk` is given a function that makes the question, or fails with the reason.
 * @param {Catalogue} catalogue @param {(question: () => Promise<ReviewQuestion>) => void} onAsk
 */
export function reviewForm(catalogue, onAsk) {
  /** @param {number} index @param {File} [file] */
  const submit = (index, file) =>
    onAsk(async () => {
      const tooLarge = new Error("The page takes up to 1 MiB of records; `trainer review` takes more.");
      if (file && file.size > MAX_BYTES) throw tooLarge;
      if (file) text.value = await readText(file);
      if (new Blob([text.value]).size > MAX_BYTES) throw tooLarge;
      if (!text.value.trim()) throw new Error("Paste a game first, or choose a file.");
      return { text: text.value, game: games.value, index, set_up: 0 };
    });

  const text = html("textarea", { rows: 4, spellcheck: "false", placeholder: "1. h8 2. i9 3. j7" });
  /** @type {HTMLInputElement} */
  const chooser = html("input", { type: "file", onchange: () => submit(0, chooser.files?.[0]) });
  const options = [html("option", { value: "" }, "Tell from the record"), ...gameOptions(catalogue, OTHER_GAMES)];
  /** @type {HTMLSelectElement} */
  const games = html("select", { name: "game", onchange: () => text.value.trim() && submit(0) }, options);
  /** @type {HTMLInputElement} */
  const number = html("input", { type: "number", min: 1, onchange: () => submit(Math.max(0, Math.floor(Number(number.value)) - 1)) });
  const numberField = Object.assign(field("", number), { hidden: true });

  /** @param {ReviewQuestion} question @param {number} count Of the games in its text. */
  function show(question, count) {
    [text.value, games.value] = [question.text, question.game];
    [number.max, number.value, numberField.hidden] = [String(count), String(question.index + 1), count < 2];
    numberField.children[0].textContent = `Which of the ${count} games`;
  }

  const hint = html("p", { class: "note" }, "Paste a game's moves on one line, or SGF, .psq or a ConnectX episode. Or choose such a file.");
  const reviewing = button("Review", () => submit(0), { class: "primary" });
  return { element: html("div", { class: "card stack" }, hint, field("Moves or records", text), field("A file", chooser), field("Game and rules", games), reviewing, numberField), show };
}
