// The list of runs and groups, with how far each has come.

import { arrange, counted, html, link, percent } from "./page.js";

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 90) return counted(Math.round(seconds), "second");
  return seconds < 5400 ? counted(Math.round(seconds / 60), "minute") : counted(Math.round(seconds / 360) / 10, "hour");
}

/** @param {Run} run */
function describe({ problem, game, updates, state, stage, progress, best }) {
  if (problem) return problem;
  const going = progress && state !== "finished" && `stage ${progress.stage} of ${progress.stages}, ${stage} · ${Math.floor(100 * progress.share)}% done`;
  const left = state === "training" && progress?.seconds_left && `about ${duration(progress.seconds_left)} left`;
  const kept = best && `its agent, from update ${best.updates.toLocaleString("en")}, scored ${percent(best.score)}`;
  return [game, counted(updates, "update"), going, left, kept].filter(Boolean).join(" · ");
}

/** What a row shows. `share` is how far it has come. @typedef {{ state: string, facts: string, share: number, links: [label: string, run: Run][] }} Standing */

/** @param {Run} run @returns {Standing} */
const ofRun = (run) => ({ state: run.state, facts: describe(run), share: run.progress?.share ?? 0, links: [["Play its agent", run]] });

/** How far the runs of some groups have come together. @param {Group[]} groups @param {string} noun What one of those runs is called. */
function together(groups, noun) {
  const runs = groups.flatMap(({ begun }) => begun.map(({ run }) => run));
  const count = groups.reduce((sum, { seeds }) => sum + seeds, 0);
  const finished = runs.filter((run) => run.state === "finished").length;
  const share = runs.reduce((sum, run) => sum + (run.state === "finished" ? 1 : (run.progress?.share ?? 0)), 0) / count;
  const facts = `${finished} of ${counted(count, noun)} finished${finished < count ? ` · ${Math.floor(100 * share)}% done` : ""}`;
  if (runs.some((run) => run.state === "training")) return { state: "training", facts, share };
  return { state: finished === count ? "finished" : runs.length ? "stopped" : "waiting", facts, share };
}

/** @param {Group} group @returns {Standing} */
function ofGroup(group) {
  const { state, facts, share } = together([group], "seed");
  const mean = group.begun.length > 0 && `the mean of ${counted(group.begun.length, "seed")}`;
  return { state, facts: [mean, state !== "finished" && facts].filter(Boolean).join(" · "), share, links: group.begun.map(({ seed, run }) => [`Play seed ${seed}`, run]) };
}

/** @param {string} folder */
function advice(folder) {
  const quoted = /^[\w./-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
  const command = `trainer run configs/smoke.toml${folder === "runs" ? "" : ` --runs ${quoted}`}`;
  return html("p", { class: "note" }, `There is no run in ${folder} yet. Start one with `, html("code", {}, command), ", or give ", html("code", {}, "trainer serve --runs"), " the folder that has yours.");
}

/** @param {(name: string) => void} toggle */
export function runList(toggle) {
  const element = html("div", { class: "runs" });
  /** @type {Map<string, ReturnType<typeof newRow>>} */
  const rows = new Map();
  const why = html(
    "p",
    { class: "note" },
    "A run's agent is its newest network that was not clearly weaker than the agent before it, above all in a match between the two. So its score can fall a little.",
  );

  /** A sweep's own row has no curves to choose. @param {string} name @param {boolean} isSweep */
  function newRow(name, isSweep) {
    const box = html("input", { type: "checkbox", hidden: isSweep, onchange: () => toggle(name) });
    const [state, facts, bar, links] = [html("span"), html("small"), html("progress", { "aria-label": "Progress" }), html("div", { class: "links" })];
    const title = html("label", {}, box, html("b", {}, isSweep ? `Sweep ${name}` : name), state);
    return { box, state, facts, bar, links, element: html("div", { class: isSweep ? "run sweep" : "run" }, title, facts, bar, links) };
  }

  /** @param {Catalogue} catalogue @param {Map<string, string>} colours Those of the chosen. */
  function show({ runs, groups, runs_folder: folder }, colours) {
    /** @param {string} name @param {Standing} standing */
    function update(name, { state, facts, share, links }, isSweep = false) {
      const row = rows.get(name) ?? newRow(name, isSweep);
      rows.set(name, row);
      [row.box.checked, row.state.className, row.state.textContent, row.facts.textContent] = [colours.has(name), `badge ${state}`, state, facts];
      [row.bar.hidden, row.bar.value] = [state !== "training", share];
      const anchors = links.filter(([, run]) => run.is_playable).map(([label, run]) => html("a", { href: link("play", { game: run.game ?? "", second: `runs/${run.name}` }) }, label));
      // Replacing them at each refresh would drop the keyboard's focus.
      if (String(anchors) !== String([...row.links.children])) row.links.replaceChildren(...anchors);
      row.element.style.setProperty("--colour", colours.get(name) ?? "transparent");
      return row.element;
    }
    const all = [];
    for (const [at, group] of groups.entries()) {
      const { name, sweep } = group;
      if (sweep && sweep !== groups[at - 1]?.sweep) all.push(update(sweep, { ...together(groups.filter((one) => one.sweep === sweep), "trial"), links: [] }, true));
      all.push(update(name, ofGroup(group)));
    }
    all.push(...runs.toSorted((a, b) => a.name.localeCompare(b.name)).map((run) => update(run.name, ofRun(run))));
    if (all.length) arrange(element, runs.length ? [...all, why] : all);
    else if (element.dataset.empty !== folder) element.replaceChildren(advice(folder));
    element.dataset.empty = all.length ? "" : folder;
  }

  return { element, show };
}
