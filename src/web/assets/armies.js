// Aggression's reserves, the amount to place, and an account of the combat.

import { sideName } from "./board.js";
import { button, counted, field, html } from "./page.js";

const SWEEP_MS = 1100;

/** @param {Position} position @param {Armies} armies @param {Side} winner */
function account(position, { sweeps, survivors: [first, second], initiative }, winner) {
  const name = (/** @type {Side} */ side) => sideName(position, side);
  const fall = (/** @type {number[]} */ [cell, attackers]) =>
    `${position.cell_names[cell]} falls: its ${position.scene.cells[cell]?.troops} had ${counted(attackers, "attacker")} around it.`;
  const left = (/** @type {number} */ what) => `${name("first")} ${first[what]}, ${name("second")} ${second[what]}`;
  const lastResort = initiative ? "it has the initiative, for placing all its troops first" : "it moved first, and nobody placed all their troops";
  const reasons = ["it has more cells", "the cells are level, and it has more troops", `the cells and the troops are level, and ${lastResort}`];
  return [
    ...sweeps.map(({ attacker, fallen }, at) => `Sweep ${at + 1}: ${name(attacker)} attacks. ${fallen.map(fall).join(" ") || "No cell is outnumbered."}`),
    `Cells left: ${left(0)}. Troops left: ${left(1)}.`,
    `${name(winner)} wins: ${reasons[first[0] !== second[0] ? 0 : first[1] !== second[1] ? 1 : 2]}.`,
  ];
}

/** @param {() => void} redraw Called when the amount or the sweep that is shown changes. */
export function armyPanel(redraw) {
  let [amounts, amount, sweepsShown, shown] = [[1], 1, 0, ""];
  /** @type {number | undefined} */
  let animation;

  const choose = () => {
    amount = amounts[Number(slider.value)];
    redraw();
  };
  /** @param {number} count @param {boolean} goesOn */
  function showSweeps(count, goesOn) {
    clearTimeout(animation);
    if (goesOn && count < 2) animation = setTimeout(() => showSweeps(count + 1, true), SWEEP_MS);
    sweepsShown = count;
    if (count || !goesOn) redraw();
  }

  const slider = html("input", { type: "range", name: "amount", min: 0, oninput: choose });
  const number = html("b", { "aria-hidden": "true" });
  const chooser = html("div", { class: "amount" }, field("Troops to place", slider), number);
  const [reserves, combat] = [html("p", { class: "reserves" }), html("div", { class: "combat" })];
  const stageButtons = ["Before combat", "Sweep 1", "Sweep 2"].map((label, count) => button(label, () => showSweeps(count, false)));
  const stages = html("div", { class: "row" }, stageButtons);
  const element = html("div", { class: "stack armies", hidden: true }, reserves, chooser, stages, combat);

  /** @param {Position} position @param {boolean} canChoose */
  function show(position, canChoose) {
    const { outcome, scene, game, history } = position;
    element.hidden = !scene.armies;
    if (!scene.armies) return;
    const identity = [game, ...history.map(({ move }) => move)].join(" ");
    if (identity !== shown) {
      // An amount that carried over would spend a shrunken reserve whole.
      [shown, amount, sweepsShown] = [identity, 1, 0];
      clearTimeout(animation);
      if (outcome) showSweeps(0, true);
    }
    amounts = [...new Set(position.legal.map((move) => Number(move.amount)))];
    [slider.max, slider.value, slider.disabled] = [String(amounts.length - 1), String(amounts.indexOf(amount)), !canChoose];
    slider.setAttribute("aria-valuetext", (number.textContent = String(amount)));
    [chooser.hidden, stages.hidden] = [!!outcome, !outcome];
    const { reserves: left, initiative } = scene.armies;
    /** @param {string} label @param {string | number} value */
    const fact = (label, value) => html("span", {}, `${label} `, html("b", {}, value));
    reserves.replaceChildren(
      fact(`${sideName(position, "first")} reserve`, left[0]),
      fact(`${sideName(position, "second")} reserve`, left[1]),
      fact("Initiative", initiative ? sideName(position, initiative) : "open"),
    );
    stageButtons.forEach((stage, count) => stage.setAttribute("aria-pressed", String(count === sweepsShown)));
    const lines = outcome && outcome !== "draw" ? account(position, scene.armies, outcome) : [];
    combat.replaceChildren(...lines.map((line) => html("p", {}, line)));
  }

  return {
    element,
    show,
    /** The legal moves with the chosen amount, where there are amounts. */
    choices: (/** @type {Position} */ { legal }) => legal.filter((move) => move.amount === null || move.amount === amount),
    fallen: (/** @type {Position} */ { scene }) => new Map(scene.armies?.sweeps.slice(0, sweepsShown).flatMap((sweep) => sweep.fallen)),
  };
}
