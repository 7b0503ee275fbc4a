// The Runs view: the curves of the chosen runs, kept up to date while they train.

import { chart } from "./chart.js";
import { ask, html, latestOnly, pause, percent, remember } from "./page.js";

const REFRESH_MS = 2000;
const COLOURS = 6;

function describe(run) {
  if (run.problem) return run.problem;
  const best = run.best ? ` · best score ${percent(run.best.score)}` : "";
  return `${run.game} · ${run.updates.toLocaleString("en")} updates${best}`;
}

/** Keeps the children that are already in place, and with them the focus, the scrolling and what is unfolded. */
function arrange(parent, children) {
  [...parent.children].filter((child) => !children.includes(child)).forEach((child) => child.remove());
  children.forEach((child, at) => parent.children[at] === child || parent.insertBefore(child, parent.children[at] ?? null));
}

export function runsView(address, catalogue, leaving) {
  let chosen = address.getAll("run").filter(Boolean);
  const [rows, configs] = [new Map(), new Map()];
  const problem = html("p", { class: "problem", role: "alert" });
  const [list, charts, configList] = [html("div", { class: "runs" }), html("div", { class: "charts" }), html("div", { class: "stack" })];
  const note = html("p", { class: "note" });
  const colour = (name) => `var(--series-${chosen.indexOf(name) % COLOURS})`;
  let [plotted, isUntouched] = ["", !address.has("run")];

  function toggle(name) {
    chosen = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
    isUntouched = false;
    start(follow);
  }

  function row(run) {
    if (!rows.has(run.name)) {
      const parts = { box: html("input", { type: "checkbox", onchange: () => toggle(run.name) }), state: html("span"), facts: html("small") };
      rows.set(run.name, { ...parts, element: html("label", { class: "run" }, parts.box, html("b", {}, run.name), parts.state, parts.facts) });
    }
    const { element, box, state, facts } = rows.get(run.name);
    [box.checked, state.className, state.textContent, facts.textContent] = [chosen.includes(run.name), `badge ${run.state}`, run.state, describe(run)];
    element.style.setProperty("--colour", box.checked ? colour(run.name) : "transparent");
    return element;
  }

  function config(run) {
    if (!configs.has(run.name)) configs.set(run.name, html("details", { class: "card" }, html("summary", {}, `Config of ${run.name}`), html("pre", { tabindex: 0 })));
    const text = configs.get(run.name).lastChild;
    if (text.textContent !== run.config) text.textContent = run.config;
    return configs.get(run.name);
  }

  function plot(runs) {
    const measures = new Map(runs.flatMap((run) => run.curves).map((curve) => [curve.tag, curve]));
    const end = Math.max(1, ...runs.flatMap((run) => run.curves.map((curve) => curve.points.at(-1)[0])));
    const lines = (tag) =>
      runs.flatMap((run) => run.curves.filter((curve) => curve.tag === tag).map(({ points }) => ({ points, stages: run.stages, colour: colour(run.name) })));
    charts.replaceChildren(...[...measures.values()].sort((a, b) => b.is_share - a.is_share).map((measure) => chart(measure, lines(measure.tag), end)));
    const stages = runs[0]?.stages.map(([name], at) => `${at}: ${name}`).join(", ");
    note.textContent = measures.size ? `Over updates. Dashed lines part the stages (${stages}).` : runs.length ? "Nothing is measured yet." : "";
    arrange(configList, runs.map(config));
  }

  async function refresh(signal) {
    const { runs } = await ask("catalogue", {}, signal);
    if (isUntouched && !chosen.length) chosen = runs.slice(0, 1).map((run) => run.name);
    chosen = chosen.filter((name) => runs.some((run) => run.name === name));
    if (runs.length) remember("runs", (chosen.length ? chosen : [""]).map((name) => ["run", name]));
    const empty = html("p", { class: "note" }, "There is no run yet. Start one with ", html("code", {}, "trainer run configs/smoke.toml"), " and it appears here.");
    arrange(list, runs.length ? runs.toSorted((a, b) => a.name.localeCompare(b.name)).map(row) : [empty]);
    const readable = chosen.map((name) => runs.find((run) => run.name === name)).filter((run) => !run.problem);
    const progress = JSON.stringify(readable);
    if (progress !== plotted) plot(await Promise.all(readable.map(({ name }) => ask("run", { run: name }, signal))));
    [plotted, problem.textContent] = [progress, ""];
  }

  async function follow(signal) {
    for (;;) {
      await refresh(signal).catch((error) => signal.aborted || (problem.textContent = error.message));
      await pause(REFRESH_MS, signal);
    }
  }

  const start = latestOnly(leaving, (error) => (problem.textContent = error.message));
  start(follow);
  return html("div", { class: "split wide" }, html("aside", { class: "card" }, list), html("section", { class: "stack" }, problem, charts, note, configList));
}
