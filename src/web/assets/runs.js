// The Runs view: the curves of the chosen runs and groups, kept up to date while they train.

import { chart } from "./chart.js";
import { differenceTable } from "./differences.js";
import { arrange, html, latestOnly, pause, range, remember } from "./page.js";
import { runList } from "./run-list.js";
import { ask } from "./server.js";

const REFRESH_MS = 2000;
const NAMED_COLOURS = 6;

/** Beyond the named ones, each hue lies at the golden angle from the last. @param {number} index */
const colourAt = (index) => (index < NAMED_COLOURS ? `var(--series-${index})` : `oklch(62% 0.15 ${(137.5 * index) % 360})`);

/** @type {View} */
export function runsView(address, catalogue, leaving) {
  /** Each chosen name keeps its colour for as long as it stays chosen. @type {Map<string, string>} */
  const colours = new Map();
  /** @type {Map<string, HTMLDetailsElement>} */
  const configs = new Map();
  /** By tag. A chart outlives a refresh, and with it what the pointer is at. @type {Map<string, ReturnType<typeof chart>>} */
  const drawn = new Map();
  const [problem, missing] = [html("p", { class: "problem", role: "alert" }), html("p", { class: "problem" })];
  const [charts, note, details] = [html("div", { class: "charts" }), html("p", { class: "note" }), html("div", { class: "stack" })];
  const colour = (/** @type {string} */ name) => colours.get(name) ?? "";
  let [plotted, isUntouched] = ["", !address.has("run")];

  /** @param {string} name */
  function choose(name) {
    const free = range(colours.size + 1).map(colourAt).find((one) => ![...colours.values()].includes(one));
    colours.set(name, String(free));
  }

  /** @param {string} name */
  function toggle(name) {
    if (!colours.delete(name)) choose(name);
    [isUntouched, missing.textContent] = [false, ""];
    start(follow);
  }

  /** @param {RunCurves} run */
  function config({ name, config }) {
    const element = configs.get(name) ?? html("details", { class: "card" }, html("summary", {}, `Config of ${name}`), html("pre", { tabindex: 0 }));
    configs.set(name, element);
    if (element.children[1].textContent !== config) element.children[1].textContent = config;
    return element;
  }

  /** @param {RunCurves[]} runs */
  function plot(runs) {
    const curves = runs.flatMap(({ name, stages, curves }) => curves.map((curve) => ({ ...curve, name, stages, colour: colour(name) })));
    const measures = [...new Map(curves.map((curve) => [curve.tag, curve])).values()].sort((a, b) => Number(b.is_share) - Number(a.is_share));
    const end = Math.max(1, ...curves.map(({ points }) => points[points.length - 1][0]));
    const figures = measures.map((measure) => {
      const figure = drawn.get(measure.tag) ?? chart("update");
      drawn.set(measure.tag, figure);
      figure.show(measure, curves.filter(({ tag }) => tag === measure.tag), end);
      return figure.element;
    });
    arrange(charts, figures);
    const stages = runs[0]?.stages.map(([name], at) => `${at + 1}: ${name}`).join(", ");
    const bands = curves.some(({ margins }) => margins.length) ? " A band is the 95% interval of the mean over seeds, cut off where it leaves the chart." : "";
    const empty = runs.length ? "Nothing is measured yet." : catalogue.runs.length + catalogue.groups.length ? "Choose a run to see its curves." : "";
    note.textContent = measures.length ? `Over updates. Dashed lines part the stages (${stages}).${bands}` : empty;
    arrange(details, [...(runs.length > 1 ? [differenceTable(runs, colour)] : []), ...runs.map(config)]);
  }

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    Object.assign(catalogue, await ask("catalogue", {}, signal));
    const all = [...catalogue.runs, ...catalogue.groups];
    const gone = [...colours.keys()].filter((name) => !all.some((one) => one.name === name));
    gone.forEach((name) => colours.delete(name));
    if (gone.length) [missing.textContent, isUntouched] = [`There is no run ${gone.join(", ")} in ${catalogue.runs_folder}.`, true];
    if (isUntouched && !colours.size && all.length) choose(all[0].name);
    if (all.length) remember("runs", (colours.size ? [...colours.keys()] : [""]).map((name) => ["run", name]));
    list.show(catalogue, colours);
    const chosen = [...colours.keys()].flatMap((name) => all.filter((one) => one.name === name && ("begun" in one ? one.begun.length : !one.problem)));
    const progress = JSON.stringify([chosen, [...colours], all.length]);
    if (progress !== plotted) plot(await Promise.all(chosen.map(({ name }) => ask("run", { run: name }, signal))));
    [plotted, problem.textContent] = [progress, ""];
  }

  /** @param {AbortSignal} signal */
  async function follow(signal) {
    for (;;) {
      await refresh(signal).catch((error) => signal.aborted || (problem.textContent = error.message));
      await pause(REFRESH_MS, signal);
    }
  }

  const [list, start] = [runList(toggle), latestOnly(leaving, (error) => (problem.textContent = error.message))];
  new Set(address.getAll("run").filter(Boolean)).forEach(choose);
  start(follow);
  const section = html("section", { class: "stack" }, missing, problem, charts, note, details);
  return html("div", { class: "split wide" }, html("aside", { class: "card" }, list.element), section);
}
