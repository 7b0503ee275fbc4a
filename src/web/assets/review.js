// The Review view: what each move of a game lost, and where the game turned.

import { HUMAN, agentLabel } from "./agents.js";
import { board } from "./board.js";
import { chart } from "./chart.js";
import { html, latestOnly, link, remember } from "./page.js";
import { moveList } from "./record.js";
import { reviewForm } from "./review-form.js";
import { ask } from "./server.js";

/** @typedef {{ question: ReviewQuestion, answer: Reviewed }} Exchange */

/** The moves that lead to the position after so many of the reviewed ones. @param {Review} review @param {number} ply */
const movesUpTo = ({ set_up: setUp, moves }, ply) => [...setUp, ...moves.slice(0, ply).flatMap(({ move, rolls = [] }) => [move, ...rolls])].join(" ");

/** @param {Review} review */
const addressOf = (review) => ({ game: review.game, moves: movesUpTo(review, Infinity), ...(review.set_up.length > 0 && { set_up: String(review.set_up.length) }) });

/** The last review, if it is of this address. So a reload takes no time, and keeps the record's text. @param {URLSearchParams} address */
function keptFor(address) {
  /** @type {Exchange | null} */
  const kept = JSON.parse(sessionStorage.getItem("review") ?? "null");
  return kept && Object.entries(addressOf(kept.answer.review)).every(([key, value]) => address.get(key) === value) ? kept : null;
}

/** @param {URLSearchParams} address @returns {ReviewQuestion} */
function questionOf(address) {
  const heading = address.has("game") ? `# game: ${address.get("game")}\n` : "";
  return { text: heading + address.get("moves"), game: "", index: 0, set_up: Math.max(0, Number.parseInt(address.get("set_up") ?? "", 10) || 0) };
}

/** @param {Reviewed} answer */
function method({ review: { game, moves }, agent, hurried }) {
  const exact = moves.filter((move) => move.exact).length;
  const judge = agent ? agentLabel(agent) : "a search on random games";
  const proof = exact === moves.length ? "Every value is proven." : `Proven values: ${exact} of ${moves.length}. The others are the opinion of ${judge}.`;
  return `Judged as ${game}. ${proof}${hurried ? " The time ran out; `trainer review` has no limit." : ""}`;
}

/** What each position is worth to the first player. @param {ReviewedMove[]} moves @returns {Point[]} */
function pointsOf(moves) {
  const forFirst = (/** @type {Side} */ mover, /** @type {number} */ value) => (mover === "first" ? value : 0 - value);
  const values = [forFirst(moves[0].mover, moves[0].value + moves[0].loss), ...moves.map(({ mover, value }) => forFirst(mover, value))];
  return values.map((value, ply) => [ply, value]);
}

/** You take the mover's seat, against the strongest level. @param {Position} position */
function linkToPlay({ game, history, to_move: mover, levels, has_pretrained: hasValues }) {
  const opponent = levels.at(-1) ?? "";
  const seats = mover === "first" ? { first: HUMAN, second: opponent } : { first: opponent, second: HUMAN };
  return link("play", { game, moves: history.map(({ move }) => move).join(" "), ...seats, ...(hasValues && { values: "1" }) });
}

/** @type {View} */
export function reviewView(address, catalogue, leaving) {
  /** The one that is shown. @type {Review | null} */
  let review = null;
  let ply = 0;
  const fail = (/** @type {Error} */ error) => ([problem.textContent, status.hidden] = [error.message, true]);
  const [startReview, startStep] = [latestOnly(leaving, fail), latestOnly(leaving, fail)];

  /** @param {import("./record.js").Step} target */
  function step(target) {
    const shown = review;
    if (!shown) return;
    ply = Math.max(0, Math.min(shown.moves.length, target(ply, shown.moves.length)));
    startStep((signal) => draw(shown, signal));
  }

  /** @param {Review} shown @param {AbortSignal} signal */
  async function draw(shown, signal) {
    const { game, moves, turning_move: turn } = shown;
    const positionAt = (/** @type {number} */ at) => ask("position", { game, moves: movesUpTo(shown, at) }, signal);
    const [before, position] = await Promise.all([positionAt(Math.max(0, ply - 1)), positionAt(ply)]);
    if (review !== shown) return;
    const last = moves[ply - 1];
    const better = last && last.best !== last.move ? before.legal.find(({ move }) => move === last.best) : undefined;
    table.draw(position, { better, isMistake: last?.is_mistake });
    record.show(moves.map((one, at) => ({ move: one.move, title: one.remark, mark: at + 1 === turn ? "turning" : one.is_mistake ? "mistake" : undefined })), ply);
    const rolled = before.history.slice(before.history.findLastIndex(({ mover }) => mover) + 1).map(({ move }) => move);
    const dice = [rolled.length && `Before it came ${rolled.join(" ")}.`, last?.rolls && `After it came ${last.rolls.join(" ")}.`].filter(Boolean);
    remark.textContent = last ? [`Move ${ply}: ${last.remark}`, ...dice].join(" ") : "Before the first move.";
    [playing.href, playing.hidden] = [linkToPlay(before), !before.to_move];
    graph.element.hidden = !moves.length;
    const { first, second } = position.sides;
    if (moves.length) graph.show({ title: `+1 is a win for ${first}, −1 for ${second}`, span: [-1, 1] }, [{ name: "Value", colour: "var(--series-0)", points: pointsOf(moves) }], moves.length);
    graph.mark(ply);
    remember("review", { ...addressOf(shown), ply: String(ply) });
    parts.forEach((part) => (part.hidden = false));
  }

  /** @param {Exchange} exchange @param {number} wantedPly Not a number, for the move on which the game turned. */
  function open({ question, answer }, wantedPly) {
    review = answer.review;
    form.show(question, answer.count);
    caveats.replaceChildren(...review.caveats.map((caveat) => html("p", {}, caveat)));
    [summary.textContent, note.textContent, status.hidden] = [review.summary, method(answer), true];
    step(() => (Number.isNaN(wantedPly) ? (answer.review.turning_move ?? Infinity) : wantedPly));
  }

  /** @param {() => Promise<ReviewQuestion>} makeQuestion */
  const load = (makeQuestion, wantedPly = NaN) =>
    startReview(async (signal) => {
      const question = await makeQuestion();
      [review, problem.textContent, status.hidden] = [null, "", false];
      parts.forEach((part) => (part.hidden = true));
      // On a phone the form is below the board.
      scrollTo(0, 0);
      const answer = await ask("review", question, signal);
      open({ question, answer }, wantedPly);
      sessionStorage.setItem("review", JSON.stringify({ question, answer }));
    });

  const [status, problem] = [html("p", { class: "status thinking", role: "status", hidden: true }, "Reviewing…"), html("p", { class: "problem", role: "alert" })];
  const [caveats, summary, note] = [html("div", { class: "caveats" }), html("p", { class: "verdict" }), html("p", { class: "note" })];
  const [remark, playing] = [html("p", { class: "remark", "aria-live": "polite" }), html("a", {}, "Try another move here")];
  const [table, record, form] = [board(() => {}), moveList(step), reviewForm(catalogue, load)];
  const graph = chart("move", (place) => step(() => Math.round(place)));
  const key = html("p", { class: "note" }, "On the board, a red ring marks a mistake and a dashed green one the better move.");
  const parts = [
    html("div", { class: "stack reviewed", hidden: true }, caveats, summary, table.element, record.buttons, remark),
    html("div", { class: "stack", hidden: true }, html("div", { class: "card stack" }, record.list, playing, key, note), graph.element),
  ];
  const isTyping = (/** @type {KeyboardEvent} */ event) => form.element.contains(/** @type {Node} */ (event.target));
  addEventListener("keydown", (event) => isTyping(event) || record.onkeydown(event), { signal: leaving });

  const [kept, linkedPly] = [keptFor(address), Number.parseInt(address.get("ply") ?? "", 10)];
  if (kept) {
    open(kept, linkedPly);
  } else if (address.get("moves")) {
    form.show(questionOf(address), 1);
    load(async () => questionOf(address), linkedPly);
  }
  return html("div", { class: "split" }, html("section", { class: "stack" }, status, problem, parts[0]), html("aside", { class: "stack" }, parts[1], form.element));
}
