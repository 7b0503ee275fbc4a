// The Play view: a game between any two of you and the agents.

import { board, pieceOf, sideName } from "./board.js";
import { ask, button, field, html, latestOnly, pause, remember } from "./page.js";
import { HUMAN, agentLabel, agentPicker, gamePicker, isTrained, trainedAgents } from "./pickers.js";

const SEATS = ["first", "second"];
/** Long enough to see each move and each sweep of combat. */
const MOVE_MS = 350;
const SWEEP_MS = 1100;

/** Aggression's reserves, amount and combat. */
function armyPanel(onChange) {
  const state = { amount: 1, sweepsShown: 0 };
  const setAmount = (amount) => {
    state.amount = amount;
    onChange();
  };
  let amounts = [1];
  const slider = html("input", { type: "range", name: "amount", min: 0, oninput: () => setAmount(amounts[slider.value]) });
  const shown = html("b", { "aria-hidden": "true" });
  const chooser = html("div", { class: "amount" }, field("Troops to place", slider), shown);
  const [reserves, combat] = [html("p", { class: "reserves" }), html("div", { class: "combat" })];
  const stageButtons = ["Before combat", "Sweep 1", "Sweep 2"].map((label, sweeps) =>
    button(label, () => {
      state.sweepsShown = sweeps;
      onChange(true);
    }),
  );
  const stages = html("div", { class: "row" }, stageButtons);
  const element = html("div", { class: "stack armies", hidden: true }, reserves, chooser, stages, combat);

  function show(position, isYourTurn) {
    const { armies, cells } = position.scene;
    element.hidden = !armies;
    if (!armies) return;
    if (isYourTurn) {
      amounts = [...new Set(position.legal.map((move) => move.amount))];
      state.amount = amounts.findLast((amount) => amount <= state.amount);
    }
    [slider.max, slider.value, slider.disabled] = [amounts.length - 1, amounts.indexOf(state.amount), !isYourTurn];
    slider.setAttribute("aria-valuetext", (shown.textContent = state.amount));
    [chooser.hidden, stages.hidden] = [!!position.outcome, !position.outcome];
    const name = (player) => sideName(position, player);
    reserves.replaceChildren(
      ...SEATS.map((seat, at) => html("span", {}, `${name(seat)} reserve `, html("b", {}, armies.reserves[at]))),
      html("span", {}, "Initiative ", html("b", {}, armies.initiative ? name(armies.initiative) : "open")),
    );
    stageButtons.forEach((stage, sweeps) => stage.setAttribute("aria-pressed", sweeps === state.sweepsShown));
    const loss = ([cell, attackers]) => `${position.cell_names[cell]} (${attackers} against ${cells[cell].troops})`;
    const sweep = ({ attacker, fallen }, at) => `Sweep ${at + 1}: ${name(attacker)} empties ${fallen.map(loss).join(", ") || "nothing"}.`;
    const left = (what) => SEATS.map((seat, at) => `${name(seat)} ${armies.survivors[at][what]}`).join(", ");
    const lines = position.outcome ? [...armies.sweeps.map(sweep), `Cells left: ${left(0)}.`, `Troops left: ${left(1)}.`] : [];
    combat.replaceChildren(...lines.map((line) => html("p", {}, line)));
  }

  const fallen = (position) => new Map(position.scene.armies?.sweeps.slice(0, state.sweepsShown).flatMap((sweep) => sweep.fallen));
  return { element, state, show, fallen };
}

export function playView(address, catalogue, leaving) {
  const usualOpponent = (game) => trainedAgents(catalogue, game)[0] ?? "challenging";
  const state = { game: address.get("game") ?? catalogue.runs.find((run) => run.game && !run.smoke)?.game ?? catalogue.games[0] };
  state.players = { first: address.get("first") ?? HUMAN, second: address.get("second") ?? usualOpponent(state.game) };
  state.moves = address.get("moves") ?? "";
  state.ply = Number.parseInt(address.get("ply"), 10);
  /** The whole game's moves, and the position that is shown, which is after `state.ply` of them. */
  let [line, position, values] = [[], null, null];
  /** The number of the last move, if an agent ran out of time for it. */
  let hurriedAt = null;

  const status = html("p", { class: "status", role: "status" });
  const problem = html("p", { class: "problem", role: "alert" });
  const note = html("p", { class: "note" });
  const start = latestOnly(leaving, (error) => {
    problem.textContent = error.message;
    status.classList.remove("thinking");
  });
  const startValues = latestOnly(leaving, (error) => (note.textContent = error.message));
  const movesText = (plies) => line.slice(0, plies).map((entry) => entry.move).join(" ");
  const isYourTurn = () => state.players[position.to_move] === HUMAN;

  function change(changes) {
    start((signal) => load({ ...state, ...changes }, signal));
  }

  /** Nothing changes unless the server accepts the game and its moves. */
  async function load(wanted, signal) {
    const whole = await ask("position", { game: wanted.game, moves: wanted.moves }, signal).catch((error) => {
      if (position) throw error;
      problem.textContent = `This link cannot be opened: ${error.message}`;
      return ask("position", { game: catalogue.games[0] }, signal);
    });
    const ply = wanted.ply >= 0 ? Math.min(wanted.ply, whole.history.length) : whole.history.length;
    const earlier = whole.history.slice(0, ply).map((entry) => entry.move).join(" ");
    const shown = ply < whole.history.length ? await ask("position", { game: whole.game, moves: earlier }, signal) : whole;
    if (position) problem.textContent = "";
    // An agent that was chosen for another game may not play this one.
    const fits = (agent) => !position || position.game === whole.game || [HUMAN, ...whole.agents].includes(agent);
    const players = Object.fromEntries(SEATS.map((seat) => [seat, fits(wanted.players[seat]) ? wanted.players[seat] : usualOpponent(whole.game)]));
    [line, position, values, army.state.sweepsShown] = [whole.history, shown, null, 0];
    Object.assign(state, { game: whole.game, moves: movesText(), ply, players });
    remember("play", { game: state.game, moves: state.moves, ...players, ...(ply < line.length && { ply }) });
    games.show(position);
    draw();
    fetchValues();
    await (position.outcome ? showCombat(signal) : letAgentMove(signal));
  }

  async function letAgentMove(signal) {
    if (isYourTurn() || state.ply < line.length) return;
    status.classList.add("thinking");
    const question = { game: state.game, moves: state.moves, agent: state.players[position.to_move] };
    const [{ move, hurried }] = await Promise.all([ask("move", question, signal), pause(MOVE_MS, signal)]);
    change({ moves: `${state.moves} ${move}`, ply: NaN });
    hurriedAt = hurried ? line.length + 1 : null;
  }

  async function showCombat(signal) {
    while (army.state.sweepsShown < (position.scene.armies?.sweeps.length ?? 0)) {
      await pause(SWEEP_MS, signal);
      army.state.sweepsShown += 1;
      draw();
    }
  }

  function fetchValues() {
    const adviser = [...Object.values(state.players).filter(isTrained), ...trainedAgents(catalogue, state.game)][0];
    note.textContent = "";
    startValues(async (signal) => {
      if (!overlay.checked || position.outcome) return;
      if (!adviser) throw new Error(`Values need a trained agent, and there is none for ${state.game}.`);
      values = await ask("values", { game: state.game, moves: movesText(state.ply), agent: adviser }, signal);
      note.textContent = `Values by ${agentLabel(adviser)}, for the side to move: +1 is a win and −1 a loss.`;
      drawBoard();
    });
  }

  /** The legal moves with the chosen amount, where there are amounts. */
  const choices = () => position.legal.filter(({ amount }) => amount === null || amount === army.state.amount);

  function drawBoard() {
    army.show(position, isYourTurn());
    const valued = new Map();
    for (const { cell, move } of values ? (isYourTurn() ? choices() : position.legal) : []) {
      valued.set(cell, Math.max(values[move], valued.get(cell) ?? -Infinity));
    }
    table.draw(position, { open: new Set(isYourTurn() ? choices().map(({ cell }) => cell) : []), values: valued, fallen: army.fallen(position) });
  }

  function statusText() {
    const side = position.to_move ?? position.outcome;
    if (side === "draw") return "A draw.";
    const [player, name] = [state.players[side], sideName(position, side)];
    if (position.outcome) return player === HUMAN ? `You win as ${name}!` : `${agentLabel(player)} wins as ${name}.`;
    if (state.ply < line.length) return `After move ${state.ply} of ${line.length}: ${name} to move.`;
    const hurry = hurriedAt === line.length ? " The agent's thinking time ran out." : "";
    return player === HUMAN ? `Your move as ${name}.${hurry}` : `${agentLabel(player)} is thinking…`;
  }

  const lastOfYours = () => line.slice(0, state.ply).findLastIndex(({ mover }) => state.players[mover] === HUMAN);

  function draw() {
    drawBoard();
    const side = position.to_move ?? position.outcome;
    status.className = `status ${position.scene.look}`;
    status.dataset.outcome = position.outcome ?? "";
    status.replaceChildren(...(side === "draw" ? [] : [pieceOf(side)]), statusText());
    const offer = { human: true, trained: trainedAgents(catalogue, state.game), builtIn: position.agents };
    SEATS.forEach((seat, at) => seats[at].show(`${sideName(position, seat)}, moving ${seat}`, state.players[seat], offer));
    // Disabling a button would drop the keyboard's focus.
    const disable = (control, isOff) => control.setAttribute("aria-disabled", isOff);
    steps.forEach((step, at) => disable(step, state.ply === (at < 2 ? 0 : line.length)));
    disable(undo, lastOfYours() < 0);
    const entry = ({ move }, at) => html("li", { class: at + 1 === state.ply && "current", onclick: () => change({ ply: at + 1 }) }, move);
    record.replaceChildren(...line.map(entry));
  }

  const table = board((cell) => change({ moves: `${movesText(state.ply)} ${choices().find((move) => move.cell === cell).move}`, ply: NaN }));
  const army = armyPanel((stopsAnimation) => {
    if (stopsAnimation) start(async () => {});
    drawBoard();
  });
  const games = gamePicker(catalogue, (game) => change({ game, moves: "", ply: NaN }));
  const seats = SEATS.map((seat) => agentPicker(seat, (agent) => change({ players: { ...state.players, [seat]: agent } })));
  const overlay = html("input", { type: "checkbox", name: "values", onchange: () => change({}) });
  const steps = [
    ["«", "First position", () => 0],
    ["‹", "Previous move", () => Math.max(0, state.ply - 1)],
    ["›", "Next move", () => state.ply + 1],
    ["»", "Last position", () => line.length],
  ].map(([sign, label, ply]) => button(sign, () => change({ ply: ply() }), { "aria-label": label, title: label }));
  const undo = button("Undo", () => lastOfYours() >= 0 && change({ moves: movesText(lastOfYours()), ply: NaN }));
  const swap = () => change({ players: { first: state.players.second, second: state.players.first }, moves: "", ply: NaN });
  const copyLink = () =>
    navigator.clipboard.writeText(location.href).then(
      () => (note.textContent = "The link to this position is copied."),
      () => (note.textContent = "Copy the link from the address bar."),
    );
  const record = html("ol", { class: "record", "aria-label": "Moves" });

  change({});
  const newGame = button("New game", () => change({ moves: "", ply: NaN }), { class: "primary" });
  return html(
    "div",
    { class: "split" },
    html("section", { class: "stack" }, status, problem, table.element, army.element),
    html(
      "aside",
      { class: "stack" },
      html(
        "div",
        { class: "card stack" },
        html("div", { class: "row" }, newGame, undo, button("Copy link", copyLink)),
        html("div", { class: "row" }, steps),
        html("label", { class: "check" }, overlay, "Show the agent's values"),
        note,
        record,
      ),
      html("div", { class: "card stack" }, games.element, seats.map((seat) => seat.element), button("Swap seats and restart", swap)),
    ),
  );
}
