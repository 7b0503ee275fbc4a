// Shows the view that the address names.

import { openingsView } from "./openings.js";
import { html } from "./page.js";
import { playView } from "./play.js";
import { reviewView } from "./review.js";
import { runsView } from "./runs.js";
import { ask, connection } from "./server.js";

const VIEWS = new Map([
  ["play", playView],
  ["runs", runsView],
  ["openings", openingsView],
  ["review", reviewView],
]);

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

let shown = new AbortController();

async function show() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  const [, asked, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s) ?? [];
  const name = VIEWS.has(asked) ? asked : "play";
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.getAttribute("href")?.startsWith(`#${name}`) ? "page" : "false");
  }
  // While the server is away the next view is long in coming, and the last one must not be used meanwhile.
  part("main").replaceChildren();
  try {
    const catalogue = await ask("catalogue", {}, signal);
    // A server that has returned may have other runs.
    const renew = () => connection.isLost || ask("catalogue", {}, signal).then((now) => Object.assign(catalogue, now), () => {});
    connection.addEventListener("change", renew, { signal });
    part("main").replaceChildren((VIEWS.get(name) ?? playView)(new URLSearchParams(query), catalogue, signal));
  } catch (error) {
    if (!signal.aborted) part("main").replaceChildren(html("p", { class: "problem", role: "alert" }, String(error)));
  }
}

connection.addEventListener("change", () => {
  part("#offline").textContent = connection.isLost ? "The server does not answer. The page goes on once `trainer serve` runs again." : "";
});

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "system";
part("#theme").addEventListener("click", () => {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme === "system" ? systemIsDark : root.dataset.theme === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});

addEventListener("hashchange", show);
show();
