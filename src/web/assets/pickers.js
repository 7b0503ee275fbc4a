// The controls that choose a game and an agent.

import { HUMAN, SEARCH, agentLabel, describeAgent } from "./agents.js";
import { field, html } from "./page.js";

const OTHER = "other";

/** The games of the program, those of the runs that are not among them, and any `others`. @param {Catalogue} catalogue @param {string[]} others */
export function gameOptions({ games, runs }, others = []) {
  const isListed = (/** @type {string} */ name) => games.includes(name.split(":")[0]);
  const names = new Set([...games, ...runs.flatMap(({ game, is_playable }) => (game && is_playable && !isListed(game) ? [game] : [])), ...others]);
  return [...names].map((name) => html("option", { value: name }, name[0].toUpperCase() + name.slice(1)));
}

/**
 * `show` takes a position of the game that is in force.
 * @param {Catalogue} catalogue @param {(game: string) => void} onChange
 */
export function gamePicker(catalogue, onChange) {
  /** @type {HTMLSelectElement} */
  const family = html("select", { name: "game", onchange: () => onChange(family.value) }, gameOptions(catalogue));
  const number = (/** @type {string} */ name) => html("input", { name, type: "number", min: 1, inputmode: "numeric", onchange: resize });
  const [rows, columns, levels, length] = ["rows", "columns", "levels", "length"].map(number);
  const coarse = html("input", { name: "coarse", type: "checkbox", onchange: resize });
  const [levelsField, lengthField] = [field("Levels", levels), field("In a row", length)];
  const coarseField = html("label", { class: "check", title: "A reserve above 6 may only be spent as 1, half or all" }, coarse, "Coarse");
  const exact = html("input", { name: "exact", type: "checkbox", onchange: resize });
  const exactField = html("label", { class: "check" }, exact, "A longer row is no win");
  const sizes = html("div", { class: "row" }, field("Rows", rows), field("Columns", columns), levelsField, lengthField, coarseField);
  /** @type {HTMLInputElement} */
  const fullName = html("input", { name: "name", onchange: () => onChange(fullName.value) });
  const nameField = field("Name, with its options", fullName);
  let shown = "";

  function resize() {
    const size = [rows, columns, ...(levelsField.hidden ? [] : [levels])].map((side) => side.value).join("x");
    const option = lengthField.hidden ? (coarse.checked ? ":coarse" : "") : `:${length.value}`;
    onChange(`${shown.split(":")[0]}:${size}${option}${exact.checked ? ":exact" : ""}`);
  }

  /** @param {Position} position */
  function show({ game, rows: height, columns: width, scene, is_built_in: isBuiltIn }) {
    // Writing the fields again would undo what is being typed.
    if (game === shown) return;
    shown = game;
    const isBox = scene.look === "beads";
    const names = [...family.options].map((option) => option.value);
    const kin = names.filter((name) => name.split(":")[0] === game.split(":")[0]);
    const name = names.includes(game) ? game : kin.find((name) => name.includes(":") === isBox);
    if (!name) family.append(html("option", { value: game }, game));
    family.value = name ?? game;
    [rows.value, columns.value, levels.value, length.value] = [height, width, scene.cells.length / (height * width), scene.line_length].map(String);
    [coarse.checked, fullName.value] = [game.endsWith(":coarse"), game];
    [levelsField.hidden, lengthField.hidden, coarseField.hidden] = [!isBox, !scene.line_length, !scene.armies];
    [exact.checked, exactField.hidden] = [game.endsWith(":exact"), game.split(":")[0] !== "gomoku"];
    [sizes.hidden, nameField.hidden] = [!isBuiltIn, isBuiltIn];
  }

  /** After a choice that was refused. @param {Position} position */
  function reset(position) {
    shown = "";
    show(position);
  }

  return { element: html("div", { class: "stack" }, field("Game", family), sizes, exactField, nameField), show, reset };
}

/** @param {string} name @param {(agent: string) => void} onChange */
export function agentPicker(name, onChange) {
  const [caption, description] = [html("span"), html("p", { class: "note" })];
  /** @type {HTMLInputElement} */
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

  /** @param {string} label @param {string} chosen @param {{ human?: boolean, levels?: string[], trained: string[], builtIn: string[] }} offer */
  function show(label, chosen, { human = false, levels = [], trained, builtIn }) {
    [caption.textContent, description.textContent] = [label, describeAgent(chosen)];
    // Building the list again would close it under the user's hand.
    const contents = JSON.stringify([chosen, levels, trained, builtIn]);
    if (contents === listed) return;
    listed = contents;
    const searching = trained.flatMap((agent) => [agent, SEARCH + agent]);
    const first = new Set([...(human ? [HUMAN] : []), ...([...levels, ...searching, ...builtIn].includes(chosen) ? [] : [chosen])]);
    const option = (/** @type {string} */ agent) => html("option", { value: agent, title: describeAgent(agent) }, agentLabel(agent));
    /** @param {string} title @param {string[]} agents */
    const group = (title, agents) => (agents.length ? [html("optgroup", { label: title }, agents.map(option))] : []);
    const other = html("option", { value: OTHER }, "Another agent…");
    list.replaceChildren(...[...first].map(option), ...group("Levels", levels), ...group("Trained", searching), ...group("Built in", builtIn), other);
    [list.value, typed.hidden] = [chosen, true];
  }

  return { element: html("div", { class: "stack tight" }, html("label", { class: "field" }, caption, list), typed, description), show };
}
