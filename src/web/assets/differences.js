// How the configs of some runs differ.

import { html } from "./page.js";

const UNSET = "–";

/** A key that differs in the same way in every stage is given once, as `--set` takes it. @param {RunCurves[]} runs */
function differences(runs) {
  const keys = [...new Set(runs.flatMap((run) => Object.keys(run.settings)))];
  const valuesOf = (/** @type {string} */ key) => runs.map((run) => run.settings[key] ?? UNSET);
  const stageOf = (/** @type {string} */ key) => key.match(/^stages\.([^.]*)\./)?.[1];
  const shortened = (/** @type {string} */ key) => key.replace(/^stages\.[^.]*\./, "");
  const stagesOf = runs.map((run) => [...new Set(Object.keys(run.settings).flatMap((key) => stageOf(key) ?? []))]);
  const shared = keys.filter((key) => stagesOf.every((stages) => [undefined, ...stages].includes(stageOf(key))));
  const rows = new Map([["stages", stagesOf.map((stages) => stages.join(", "))]]);
  for (const key of shared) {
    const isAlike = shared.every((other) => shortened(other) !== shortened(key) || String(valuesOf(other)) === String(valuesOf(key)));
    rows.set(isAlike ? shortened(key) : key, valuesOf(key));
  }
  return [...rows].filter(([, values]) => new Set(values).size > 1);
}

/** @param {RunCurves[]} runs @param {(name: string) => string} colour */
export function differenceTable(runs, colour) {
  const rows = differences(runs).map(([key, values]) => html("tr", {}, html("th", { scope: "row" }, key), values.map((value) => html("td", {}, value))));
  const head = html("tr", {}, html("td"), runs.map(({ name }) => html("th", { scope: "col", "--colour": colour(name) }, name)));
  const table = rows.length ? html("table", {}, html("thead", {}, head), html("tbody", {}, rows)) : html("p", { class: "note" }, "They are the same.");
  return html("figure", { class: "card differences", tabindex: 0 }, html("figcaption", {}, "How their configs differ"), table);
}
