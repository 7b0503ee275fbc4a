// The Review view: what each move of a game lost, and where the game turned.

import { agentLabel } from "./agents.js";
import { board, sideName } from "./board.js";
import { chart } from "./chart.js";
import { button, field, html, latestOnly, link, remember, signed } from "./page.js";
import { gameOptions } from "./pickers.js";
import { moveList } from "./record.js";
import { ask } from "./server.js";

const MAX_BYTES = 1 << 20;
/** A smaller estimated loss is taken for noise. */
const LEAST_MISTAKE = 0.2;

/** @param {Reviewed} answer */
function verdict({ review: { moves, turning_move: number }, agent, other_rules: rules, hurried }) {
  const turn = number && moves[number - 1];
  const exact = moves.filter((move) => move.exact).length;
  return [
    turn ? `The game ${turn.exact ? "turned" : "seems to have turned"} on move ${number}, ${turn.move}; ${turn.best} was better.` : "No move turned the game.",
    exact === moves.length ? "The solver has proved every value." : `The solver has proved ${exact} of ${moves.length} values; the others are the opinion of ${agent ? agentLabel(agent) : "a search on random games"}.`,
    rules && `It was played under ${rules}, and is judged by our rules.`,
    hurried && "The time ran out; `trainer review` has no limit.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {ReviewedMove} move @param {number} number */
function comment({ move, value, best, loss, exact }, number) {
  const worth = exact ? ["a loss", "a draw", "a win"][value + 1] : signed(value);
  return `Move ${number}, ${move}: ${worth} for its player. ${loss >= 0.005 ? `${best} was better, by ${Number(loss.toFixed(2))}.` : "No move was better."}`;
}

/** Unlike `File.text`, this heeds a byte-order mark. @param {File} file @returns {Promise<string>} */
function readText(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(String(reader.result)), onerror: () => reject(reader.error) });
    reader.readAsText(file);
  });
}

/** @type {View} */
export function reviewView(address, catalogue, leaving) {
  /** @type {Reviewed["review"]} */
  let review = { game: "", moves: [], turning_move: null };
  const fail = (/** @type {Error} */ error) => ([problem.textContent, status.hidden] = [error.message, true]);
  const [start, startStep] = [latestOnly(leaving, fail), latestOnly(leaving, fail)];

  /** @param {number} ply */
  const step = (ply) =>
    startStep(async (signal) => {
      const { game, moves, turning_move: turn } = review;
      const [all, played] = [moves, moves.slice(0, ply)].map((some) => some.map(({ move }) => move).join(" "));
      const position = await ask("position", { game, moves: played }, signal);
      table.draw(position);
      record.show(moves.map(({ move, loss }, at) => ({ move, mark: at + 1 === turn ? "turning" : loss >= LEAST_MISTAKE ? "mistake" : undefined })), ply);
      remark.textContent = ply ? comment(moves[ply - 1], ply) : "The start.";
      playing.href = link("play", { game, moves: all, ply: String(Math.max(0, ply - 1)), first: "you", second: "you", values: "1" });
      if (!graph.children.length && moves.length) graph.append(graphOf(position));
      remember("review", { game, moves: all });
      shown.forEach((part) => (part.hidden = false));
    });

  /** @param {Position} position */
  function graphOf(position) {
    const { moves } = review;
    /** @type {Point[]} */
    const points = moves.map(({ mover, value }, at) => [at + 1, mover === "first" ? value : 0 - value]);
    const onPick = (/** @type {number} */ place) => step(Math.max(0, Math.min(moves.length, Math.round(place))));
    const title = `The game for ${sideName(position, "first")}: +1 is a win`;
    return chart({ title, unit: "move", span: [-1, 1], onPick }, [{ name: title, colour: "var(--series-0)", points }], moves.length);
  }

  /** @param {number} index @param {File} [file] */
  const load = (index, file) =>
    start(async (signal) => {
      const tooLarge = new Error("The page takes up to 1 MiB of records; `trainer review` takes more.");
      if (file && file.size > MAX_BYTES) throw tooLarge;
      if (file) text.value = await readText(file);
      if (new Blob([text.value]).size > MAX_BYTES) throw tooLarge;
      [problem.textContent, status.hidden] = ["", false];
      shown.forEach((part) => (part.hidden = true));
      const answer = await ask("review", { text: text.value, game: games.value, index }, signal);
      [review, summary.textContent, status.hidden] = [answer.review, verdict(answer), true];
      [number.max, number.value, numberField.hidden] = [String(answer.count), String(index + 1), answer.count < 2];
      numberField.children[0].textContent = `Which of the ${answer.count} games`;
      graph.replaceChildren();
      step(review.turning_move ?? review.moves.length);
    });

  const [status, problem] = [html("p", { class: "status thinking", role: "status", hidden: true }, "Reviewing…"), html("p", { class: "problem", role: "alert" })];
  const [summary, remark, graph, playing] = [html("p", { class: "verdict" }), html("p", { "aria-live": "polite" }), html("div"), html("a", {}, "Try another move here")];
  const [table, record] = [board(() => {}), moveList(step)];
  const text = html("textarea", { rows: 4, spellcheck: "false", placeholder: "h8i9j7, 4453, SGF or .psq" }, address.get("moves"));
  /** @type {HTMLInputElement} */
  const chooser = html("input", { type: "file", onchange: () => load(0, chooser.files?.[0]) });
  const games = html("select", { name: "game" }, html("option", { value: "" }, "Tell from the moves"), gameOptions(catalogue));
  /** @type {HTMLInputElement} */
  const number = html("input", { type: "number", min: 1, onchange: () => load(Math.max(0, Math.floor(Number(number.value)) - 1)) });
  const numberField = Object.assign(field("", number), { hidden: true });
  const shown = [html("div", { class: "stack", hidden: true }, summary, table.element), html("div", { class: "stack", hidden: true }, graph, html("div", { class: "card stack" }, remark, record.element, playing))];
  for (const name of [address.get("game"), "gomoku:15x15"]) {
    if (name && ![...games.options].some((option) => option.value === name)) games.append(html("option", {}, name));
  }
  games.value = address.get("game") ?? "";
  if (text.value) load(0);

  const hint = html("p", { class: "note" }, "Paste a game, or choose a file such as ", html("code", {}, "trainer eval --save"), " writes.");
  const reviewing = button("Review", () => load(0), { class: "primary" });
  const form = html("div", { class: "card stack" }, hint, field("Moves or records", text), field("A file", chooser), field("Game, unless the record names it", games), reviewing, numberField);
  return html("div", { class: "split" }, html("section", { class: "stack" }, status, problem, shown[0]), html("aside", { class: "stack" }, shown[1], form));
}
