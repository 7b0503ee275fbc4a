// The Play view: a game between any two of you and the agents.

import { HUMAN, agentLabel, trainedAgents } from "./agents.js";
import { armyPanel } from "./armies.js";
import { bestMove, board, pieceOf, sideName } from "./board.js";
import { Game, SEATS, earlierGames } from "./game.js";
import { keepingButtons } from "./keeping.js";
import { button, counted, dim, html, link, signed } from "./page.js";
import { agentPicker, gamePicker } from "./pickers.js";
import { moveList } from "./record.js";
import { connection } from "./server.js";

/** @param {Game} game @param {Position} position */
function statusText({ state, mover, isAtEnd, problem }, position) {
  const side = position.to_move ?? position.outcome;
  if (position.is_roll) return isAtEnd ? "Rolling the dice…" : `After move ${state.ply} of ${state.moves.length}: the dice are to be rolled.`;
  if (position.is_cut_off) return "A draw, since the game has reached its ply limit.";
  if (!side || side === "draw") return "A draw.";
  const name = sideName(position, side);
  if (!mover && !state.winner) return `${name} wins.`;
  if (!mover) return state.winner === HUMAN ? `You win as ${name}!` : `${agentLabel(String(state.winner))} wins as ${name}.`;
  if (!isAtEnd) return `After move ${state.ply} of ${state.moves.length}: ${name} to move.`;
  const last = position.history.at(-1);
  if (mover === HUMAN) return `${last && !last.mover ? `The dice gave ${last.move}. ` : ""}Your move as ${name}.`;
  if (connection.isLost) return `${agentLabel(mover)} is waiting for the server.`;
  if (state.isPaused) return `${problem ? "Stopped" : "Paused"}, with ${agentLabel(mover)} to move.`;
  return `${agentLabel(mover)} is thinking…`;
}

/** @param {Game} game */
function noteText({ state, values, hurried, notice }) {
  const hurry = hurried.has(state.ply) ? `The agent's time ran out on move ${state.ply}, so it played the best that it had found.` : "";
  const best = values && bestMove(values.byMove);
  const advice = best && `Values by ${agentLabel(values.adviser)}, for the side to move: +1 is a win and −1 a loss. Its best move is ${best}, at ${signed(values.byMove[best])}.`;
  return [notice, hurry, advice].filter(Boolean).join(" ");
}

/** @type {View} */
export function playView(address, catalogue, leaving) {
  const game = new Game(address, catalogue, leaving, draw);
  connection.addEventListener("change", draw, { signal: leaving });

  function drawBoard() {
    const { position, mover, values } = game;
    if (!position) return;
    army.show(position, mover === HUMAN || !!values);
    table.draw(position, { moves: army.choices(position), isOpen: mover === HUMAN, values: values?.byMove, fallen: army.fallen(position) });
  }

  function draw() {
    const { position, state, mover } = game;
    problem.textContent = game.problem;
    if (!position) return;
    drawBoard();
    const [side, isAgentsTurn] = [position.to_move ?? position.outcome, game.isAtEnd && !!mover && mover !== HUMAN];
    status.className = `status ${position.scene.look}${isAgentsTurn && !state.isPaused && !connection.isLost ? " thinking" : ""}`;
    status.dataset.outcome = position.outcome ?? "";
    status.replaceChildren(...(side && side !== "draw" ? [pieceOf(side)] : []), statusText(game, position));
    [note.textContent, overlay.checked] = [noteText(game), state.showsValues];
    const hasNoHuman = !Object.values(state.players).includes(HUMAN);
    [pausing.hidden, pausing.textContent] = [!isAgentsTurn || !(state.isPaused || hasNoHuman), state.isPaused ? "Let it move" : "Pause"];
    dim(undo, game.undoPly < 0);
    const marks = (/** @type {number} */ number) => game.hurried.has(number) && { mark: "hurried", title: "Played when the time ran out" };
    record.show(state.moves.map((move, at) => ({ move, ...marks(at + 1) })), state.ply);
    [reviewing.hidden, reviewing.href] = [!state.moves.length, link("review", { game: state.game, moves: state.moves.join(" ") })];
    keeping.show();
    // The controls already show the changes that are still to come.
    if (!game.waiting || game.wasRefused) drawSettings(position);
  }

  /** @param {Position} position */
  function drawSettings(position) {
    (game.wasRefused ? games.reset : games.show)(position);
    const offer = { human: true, levels: position.levels, trained: trainedAgents(catalogue, position), builtIn: position.agents };
    SEATS.forEach((seat, at) => seats[at].show(`${sideName(position, seat)}, moving ${seat}`, game.state.players[seat], offer));
    rules.hidden = !position.explanation;
    if (rules.dataset.game !== position.game) rulesText.replaceChildren(...position.explanation.split("\n").map((line) => html("p", {}, line)));
    rules.dataset.game = position.game;
    const restoring = (/** @type {GameState} */ old) =>
      button(`${old.game}, ${counted(old.moves.length, "move")}, to ${old.moves.at(-1)}`, () => game.change(() => ({ ...old, ply: Infinity, isPaused: true })));
    const listed = JSON.stringify(earlierGames());
    if (earlier.dataset.listed !== listed) earlierList.replaceChildren(...earlierGames().map(restoring));
    [earlier.dataset.listed, earlier.hidden] = [listed, !earlierList.children.length];
  }

  const status = html("p", { class: "status", role: "status" });
  const [problem, note] = [html("p", { class: "problem", role: "alert" }), html("p", { class: "note", "aria-live": "polite" })];
  const table = board((move) => game.play(move));
  const army = armyPanel(drawBoard);
  const record = moveList((step) => game.change(({ ply, moves }) => ({ ply: step(ply, moves.length) })));
  const games = gamePicker(catalogue, (name) => game.restart(() => ({ game: name, isPaused: true })));
  const seats = SEATS.map((seat) => agentPicker(seat, (agent) => game.seat(seat, agent)));
  const overlay = html("input", { type: "checkbox", name: "values", onchange: () => game.change(({ showsValues }) => ({ showsValues: !showsValues })) });
  const pausing = button("Pause", () => game.change(({ isPaused }) => ({ isPaused: !isPaused })), { class: "primary", hidden: true });
  const undo = button("Undo", () => game.undo());
  const swap = () => game.restart(({ players }) => ({ players: { first: players.second, second: players.first } }));
  const keeping = keepingButtons(() => game.state, leaving);
  const reviewing = html("a", { hidden: true }, "Review this game");
  const [rulesText, earlierList] = [html("div", { class: "stack tight" }), html("div", { class: "stack tight earlier" })];
  const rules = html("details", { class: "card rules", open: true, hidden: true }, html("summary", {}, "How to play"), rulesText);
  const earlier = html("details", { class: "card", open: true, hidden: true }, html("summary", {}, "Go back to an earlier game"), earlierList);

  const controls = html(
    "div",
    { class: "card stack" },
    html("div", { class: "row" }, button("New game", () => game.restart(), { class: "primary" }), undo),
    record.buttons,
    record.list,
    html("label", { class: "check" }, overlay, "Show the agent's values"),
    note,
    keeping.element,
    reviewing,
  );
  const settings = html("div", { class: "card stack" }, games.element, seats.map((seat) => seat.element), button("Swap seats and restart", swap));
  return html(
    "div",
    { class: "split playing" },
    html("section", { class: "stack" }, html("div", { class: "headline" }, status, pausing), problem, table.element, army.element, rules),
    html("aside", { class: "stack" }, controls, earlier, settings),
  );
}
