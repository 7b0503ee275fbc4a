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

  /** @param {string} name */
  function newRow(name) {
    const box = html("input", { type: "checkbox", onchange: () => toggle(name) });
    const [state, facts, bar, play] = [html("span"), html("small"), html("progress", { "aria-label": "Progress" }), html("a", {}, "Play its agent")];
    return { box, state, facts, bar, play, element: html("div", { class: "run" }, html("label", {}, box, html("b", {}, name), state), facts, bar, play) };
  }

  /** @param {Catalogue} catalogue @param {Map<string, string>} colours Those of the chosen. */
  function show({ runs, groups, runs_folder: folder }, colours) {
    /** @param {string} name @param {string} state @param {string} facts @param {Run} [run] */
    function update(name, state, facts, run) {
      const row = rows.get(name) ?? newRow(name);
      rows.set(name, row);
      [row.box.checked, row.state.className, row.state.textContent, row.facts.textContent] = [colours.has(name), `badge ${state}`, state, facts];
      [row.bar.hidden, row.bar.value] = [state !== "training", run?.progress?.share ?? 0];
      [row.play.hidden, row.play.href] = [!run?.is_playable, link("play", { game: run?.game ?? "", second: `runs/${name}` })];
      row.element.style.setProperty("--colour", colours.get(name) ?? "transparent");
      return row.element;
    }
    const all = [
      ...groups.map(({ name, seeds, begun }) => update(name, "group", `the mean of ${counted(begun, "seed")}${begun < seeds ? `, of ${seeds} in all` : ""}`)),
      ...runs.toSorted((a, b) => a.name.localeCompare(b.name)).map((run) => update(run.name, run.state, describe(run), run)),
    ];
    if (all.length) arrange(element, runs.length ? [...all, why] : all);
    else if (element.dataset.empty !== folder) element.replaceChildren(advice(folder));
    element.dataset.empty = all.length ? "" : folder;
  }

  return { element, show };
}
