// Shows the view that the address names.

import { openingsView } from "./openings.js";
import { ask, html } from "./page.js";
import { playView } from "./play.js";
import { runsView } from "./runs.js";

const VIEWS = new Map([
  ["play", playView],
  ["runs", runsView],
  ["openings", openingsView],
]);

let shown = new AbortController();

async function show() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  const [, asked, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const name = VIEWS.has(asked) ? asked : "play";
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash.startsWith(`#${name}`) ? "page" : "false");
  }
  const main = document.querySelector("main");
  try {
    const catalogue = await ask("catalogue", {}, signal);
    main.replaceChildren(VIEWS.get(name)(new URLSearchParams(query), catalogue, signal));
  } catch (error) {
    if (!signal.aborted) main.replaceChildren(html("p", { class: "problem", role: "alert" }, error.message));
  }
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "system";
document.getElementById("theme").addEventListener("click", () => {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme === "system" ? systemIsDark : root.dataset.theme === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});

addEventListener("hashchange", show);
show();
