// The Openings view: what each first move is worth.

import { agentLabel, networkOf, trainedAgents, usualGame } from "./agents.js";
import { heatmap } from "./heatmap.js";
import { field, html, latestOnly, remember } from "./page.js";
import { agentPicker, gamePicker } from "./pickers.js";
import { ask } from "./server.js";

/** @typedef {"perfect-openings" | "opening-values" | "opening-win-rates"} Measure */

/** The surest first. @type {[Measure, string][]} */
const MEASURES = [
  ["perfect-openings", "The result under perfect play"],
  ["opening-values", "A trained agent's values"],
  ["opening-win-rates", "The score in up to 50 games"],
];

/** @type {View} */
export function openingsView(address, catalogue, leaving) {
  /** Only what the user has chosen. It outlives a game that it does not suit. @type {Record<string, string>} */
  let chosen = { game: usualGame(catalogue), ...Object.fromEntries(address) };
  /** @type {Record<string, string>} */
  let accepted = { game: catalogue.games[0] };
  let drawResult = () => {};
  const [status, result] = [html("p", { class: "status thinking", role: "status" }, "Working it out…"), html("div")];
  const [problem, note] = [html("p", { class: "problem", role: "alert" }), html("p", { class: "note" })];
  const start = latestOnly(leaving, (error) => ([problem.textContent, status.hidden] = [error.message, true]));

  /** What stands in for each choice that this game does not allow. @param {Position} position */
  function settle(position) {
    const [trained, notes] = [trainedAgents(catalogue, position), position.objections.filter(Boolean)];
    const [agent, opponent] = [chosen.agent, chosen.opponent].map((name, at) => (position.objections[at] ? "" : name));
    const network = agent && networkOf(agent) ? agent : trained[0];
    const allowed = MEASURES.filter((_, at) => [position.is_solvable, network, true][at]).map(([measure]) => measure);
    const measure = allowed.find((one) => one === chosen.measure) ?? allowed[0];
    if (chosen.measure && measure !== chosen.measure) notes.push(chosen.measure === "opening-values" ? "this game has no trained agent" : "this game cannot be solved");
    [...measures.options].forEach((option) => (option.disabled = !allowed.some((one) => one === option.value)));
    const first = measure === "opening-values" ? network : agent || "strategic:1.0";
    return { measure, agent: first, opponent: opponent || "strategic:1.0", trained, notes };
  }

  /** Goes back to the last choices that the server took, if it refuses these. @param {AbortSignal} signal */
  async function describeGame(signal) {
    try {
      return await ask("position", { game: chosen.game, agent: chosen.agent, opponent: chosen.opponent }, signal);
    } catch (error) {
      signal.throwIfAborted();
      [problem.textContent, chosen] = [/** @type {Error} */ (error).message, accepted];
      const position = await ask("position", { game: chosen.game, agent: chosen.agent, opponent: chosen.opponent }, signal);
      games.reset(position);
      return position;
    }
  }

  /** @param {AbortSignal} signal */
  async function load(signal) {
    problem.textContent = "";
    const position = await describeGame(signal);
    accepted = chosen;
    const { measure, agent, opponent, trained, notes } = settle(position);
    const [isExact, isPlayed] = [measure === "perfect-openings", measure === "opening-win-rates"];
    // The address has what stands in for a choice too, since another day's newest agent would give another map.
    const shown = { game: position.game, measure, ...(!isExact && { agent }), ...(isPlayed && { opponent }) };
    const rememberShown = () => remember("openings", { ...shown, ...(chosen.amount && { amount: chosen.amount }) });
    rememberShown();
    games.show(position);
    measures.value = measure;
    const players = { levels: position.levels, trained, builtIn: position.agents };
    agents.show("Agent, moving first", agent, isPlayed ? players : { trained, builtIn: [] });
    opponents.show("Opponent", opponent, players);
    [agents.element.hidden, opponents.element.hidden, amountField.hidden] = [isExact, !isPlayed, true];
    const standIns = isExact ? "" : ` Shown: ${[agent, opponent].slice(0, isPlayed ? 2 : 1).map(agentLabel).join(" against ")}.`;
    [note.textContent, status.hidden] = [notes.length ? `Your choice is kept for other games, but ${notes.join(", and ")}.${standIns}` : "", false];
    result.replaceChildren();
    const answer = await ask(measure, { game: position.game, agent, opponent, every_amount: true }, signal);
    const tried = answer.openings[0].flatMap(({ amount }) => (amount === null ? [] : [String(amount)]));
    amounts.replaceChildren(html("option", { value: "" }, "The best amount"), ...tried.map((amount) => html("option", {}, amount)));
    [amounts.value, amountField.hidden, status.hidden] = [tried.includes(chosen.amount) ? chosen.amount : "", !tried.length, true];
    drawResult = () => {
      rememberShown();
      result.replaceChildren(heatmap(answer, isExact, Number(amounts.value)));
    };
    drawResult();
  }

  /** @param {Record<string, string>} changes */
  function change(changes) {
    chosen = { ...chosen, ...changes };
    start(load);
  }

  function chooseAmount() {
    chosen = { ...chosen, amount: amounts.value };
    drawResult();
  }

  const games = gamePicker(catalogue, (game) => change({ game }));
  const options = MEASURES.map(([value, label]) => html("option", { value }, label));
  /** @type {HTMLSelectElement} */
  const measures = html("select", { name: "measure", onchange: () => change({ measure: measures.value }) }, options);
  const amounts = html("select", { name: "amount", onchange: chooseAmount });
  const amountField = field("Troops", amounts);
  const [agents, opponents] = ["agent", "opponent"].map((name) => agentPicker(name, (agent) => change({ [name]: agent })));
  change({});
  const controls = html("div", { class: "card stack" }, games.element, field("Score", measures), amountField, agents.element, opponents.element, note);
  return html("div", { class: "split roomy" }, html("section", { class: "stack" }, status, problem, result), html("aside", {}, controls));
}
