// The Openings view: a score for each first move.

import { ask, field, html, latestOnly, remember } from "./page.js";
import { agentPicker, gamePicker, isTrained, trainedAgents } from "./pickers.js";

const MEASURES = new Map([
  ["opening-values", "A trained agent's values"],
  ["opening-win-rates", "Win rate, 50 games an opening"],
  ["perfect-openings", "Wins under perfect play"],
]);

function heatmap({ title, columns, rows, range, decimals }) {
  // Scores often lie close together, so the colours span only those that there are.
  const scores = rows.flat();
  const [low, high] = decimals && new Set(scores).size > 1 ? [Math.min(...scores), Math.max(...scores)] : range;
  const cell = (score) => {
    const level = (score - low) / (high - low);
    return html("td", { class: level > 0.55 && "deep", "--level": level }, score.toFixed(decimals));
  };
  const head = html("tr", {}, html("td"), columns.map((label) => html("th", { scope: "col" }, label)));
  const body = rows.map((row, at) => html("tr", {}, html("th", { scope: "row" }, rows.length > 1 ? at + 1 : ""), row.map(cell)));
  return html(
    "figure",
    { class: "card heatmap", "--columns": columns.length },
    html("figcaption", {}, title[0].toUpperCase() + title.slice(1)),
    html("table", {}, html("thead", {}, head), html("tbody", {}, body)),
    html("p", { class: "legend" }, low.toFixed(decimals), html("span"), high.toFixed(decimals)),
  );
}

export function openingsView(address, catalogue, leaving) {
  const firstGame = catalogue.runs.find((run) => run.game && !run.smoke)?.game ?? catalogue.games[0];
  let state = { game: firstGame, ...Object.fromEntries(address) };
  const [status, result] = [html("p", { class: "status", role: "status" }), html("div")];
  const problem = html("p", { class: "problem", role: "alert" });
  const start = latestOnly(leaving, (error) => {
    [problem.textContent, status.hidden] = [error.message, true];
    result.replaceChildren();
  });

  async function load(wanted, signal) {
    const position = await ask("position", { game: wanted.game }, signal);
    const trained = trainedAgents(catalogue, position.game);
    const usual = { measure: trained.length ? "opening-values" : "opening-win-rates", agent: trained[0] ?? "random", opponent: "random" };
    state = { ...usual, ...wanted, game: position.game };
    if (state.measure === "opening-values" && !isTrained(state.agent)) state.agent = usual.agent;
    const { measure, game, agent, opponent } = state;
    if (!MEASURES.has(measure)) return change({ measure: usual.measure });
    remember("openings", { game, measure, agent, opponent });
    games.show(position);
    measures.value = measure;
    agents.show("Agent, moving first", agent, { trained, builtIn: measure === "opening-values" ? [] : position.agents });
    opponents.show("Opponent", opponent, { trained, builtIn: position.agents });
    [agents.element.hidden, opponents.element.hidden] = [measure === "perfect-openings", measure !== "opening-win-rates"];
    [problem.textContent, status.textContent, status.className, status.hidden] = ["", "Working it out…", "status thinking", false];
    result.replaceChildren();
    result.append(heatmap(await ask(measure, { game, agent, opponent }, signal)));
    status.hidden = true;
  }

  function change(changes) {
    // Another game has other agents, and may have no trained one.
    const kept = changes.game ? (state.measure === "perfect-openings" ? { measure: state.measure } : {}) : state;
    const wanted = { ...kept, ...changes };
    start((signal) => load(wanted, signal));
  }

  const games = gamePicker(catalogue, (game) => change({ game }));
  const options = [...MEASURES].map(([value, label]) => html("option", { value }, label));
  const measures = html("select", { name: "measure", onchange: () => change({ measure: measures.value }) }, options);
  const [agents, opponents] = ["agent", "opponent"].map((name) => agentPicker(name, (agent) => change({ [name]: agent })));
  change({});
  const controls = html("div", { class: "card stack" }, games.element, field("Score", measures), agents.element, opponents.element);
  return html("div", { class: "split" }, html("section", { class: "stack" }, status, problem, result), html("aside", {}, controls));
}
