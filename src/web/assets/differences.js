// How the configs of some runs differ.

import { html } from "./page.js";

const UNSET = "–";
const NO_STAGE = "no such stage";

const stageOf = (/** @type {string} */ key) => key.match(/^stages\.([^.]*)\./)?.[1];
const shortened = (/** @type {string} */ key) => key.replace(/^stages\.[^.]*\./, "");

/** A key that each run has one value for, in all its stages, is given once, as `--set` takes it. @param {RunCurves[]} runs */
function differences(runs) {
  const stagesOf = runs.map((run) => [...new Set(Object.keys(run.settings).flatMap((key) => stageOf(key) ?? []))]);
  const rows = new Map([["stages", stagesOf.map((stages) => stages.join(", "))]]);
  for (const key of new Set(runs.flatMap((run) => Object.keys(run.settings)))) {
    const stage = stageOf(key);
    const values = runs.map(({ settings }, at) => (stage && !stagesOf[at].includes(stage) ? NO_STAGE : (settings[key] ?? UNSET)));
    if (new Set(values.filter((value) => value !== NO_STAGE)).size < 2) continue;
    const inAllStages = runs.map(({ settings }, at) => [...new Set(stagesOf[at].map((one) => settings[`stages.${one}.${shortened(key)}`] ?? UNSET))]);
    if (stage && inAllStages.every((found) => found.length === 1)) rows.set(shortened(key), inAllStages.flat());
    else rows.set(key, values);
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
