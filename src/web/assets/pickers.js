// The controls that choose a game and an agent.

import { field, html } from "./page.js";

export const HUMAN = "you";
const OTHER = "other";
const SEARCH = "search:600:";

/** The trained agents of a game: the newest first, and smoke runs last. */
export function trainedAgents(catalogue, game) {
  const runs = catalogue.runs.filter((run) => run.game === game);
  return runs.sort((a, b) => a.smoke - b.smoke).map((run) => `runs/${run.name}`);
}

export const isTrained = (agent) => /^(search:[^:]*:)?runs\//.test(agent);

export function agentLabel(agent) {
  if (agent === HUMAN) return "You";
  return agent.startsWith(SEARCH) ? `${agentLabel(agent.slice(SEARCH.length))}, with search` : agent.replace(/^runs\//, "");
}

/** Calls `onChange` with a game's name. `show` takes a position of the game that is in force. */
export function gamePicker(catalogue, onChange) {
  const options = catalogue.games.map((name) => html("option", { value: name }, name[0].toUpperCase() + name.slice(1)));
  const family = html("select", { name: "game", onchange: () => onChange(family.value) }, options);
  const number = (name) => html("input", { name, type: "number", min: 1, inputmode: "numeric", onchange: resize });
  const [rows, columns, length] = ["rows", "columns", "length"].map(number);
  const coarse = html("input", { name: "coarse", type: "checkbox", onchange: resize });
  const lengthField = field("In a row", length);
  const coarseField = html("label", { class: "check", title: "A reserve above 6 may only be spent as 1, half or all" }, coarse, "Coarse");

  function resize() {
    const option = lengthField.hidden ? (coarse.checked ? ":coarse" : "") : `:${length.value}`;
    onChange(`${family.value}:${rows.value}x${columns.value}${option}`);
  }

  function show(position) {
    family.value = position.game.split(":")[0];
    [rows.value, columns.value, length.value] = [position.rows, position.columns, position.scene.line_length];
    coarse.checked = position.game.endsWith(":coarse");
    [lengthField.hidden, coarseField.hidden] = [!position.scene.line_length, !position.scene.armies];
  }

  const sizes = html("div", { class: "row" }, field("Rows", rows), field("Columns", columns), lengthField, coarseField);
  return { element: html("div", { class: "stack" }, field("Game", family), sizes), show };
}

export function agentPicker(name, onChange) {
  const caption = html("span");
  const typed = html("input", {
    "aria-label": "An agent's name",
    placeholder: "minimax:6",
    hidden: true,
    onchange: () => typed.value.trim() && onChange(typed.value.trim()),
  });
  const list = html("select", {
    name,
    onchange: () => {
      typed.hidden = list.value !== OTHER;
      if (typed.hidden) onChange(list.value);
      else typed.focus();
    },
  });
  let listed = "";

  function show(label, chosen, { human = false, trained = [], builtIn = [] }) {
    caption.textContent = label;
    // Building the list again would close it under the user's hand.
    const contents = JSON.stringify([chosen, trained, builtIn]);
    if (contents === listed) return;
    listed = contents;
    const searching = trained.flatMap((agent) => [agent, SEARCH + agent]);
    const first = new Set([...(human ? [HUMAN] : []), ...([...searching, ...builtIn].includes(chosen) ? [] : [chosen])]);
    const option = (agent) => html("option", { value: agent }, agentLabel(agent));
    const group = (title, agents) => (agents.length ? [html("optgroup", { label: title }, agents.map(option))] : []);
    const other = html("option", { value: OTHER }, "Another agent…");
    list.replaceChildren(...[...first].map(option), ...group("Trained", searching), ...group("Built in", builtIn), other);
    [list.value, typed.hidden] = [chosen, true];
  }

  return { element: html("div", { class: "stack tight" }, html("label", { class: "field" }, caption, list), typed), show };
}
