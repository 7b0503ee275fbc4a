// First moves as a table, coloured from a loss through a draw to a win.

import { counted, html, percent, signed } from "./page.js";

const RESULTS = ["loss", "draw", "win"];
/** More moves than this are counted, and not named. */
const MOST_NAMED = 6;

/** @param {Opening[]} openings */
const best = (openings) => openings.reduce((a, b) => (b.value > a.value ? b : a));

/** @param {number} value */
const share = (value) => (value + 1) / 2;

/** What a cell says, and what it says below that. @param {Opening} opening @param {boolean} isExact */
function words({ value, sample }, isExact) {
  if (!sample) return [isExact ? RESULTS[value + 1] : signed(value)];
  const [interval, distinct] = sample;
  const [score, low, high] = [value, ...interval].map((one) => Math.round(100 * share(one)));
  return [`${score}%`, distinct > 1 ? `${low}–${high}` : "1 game"];
}

/** A bare column would read as a count. @param {Opening} opening */
const moveName = ({ move }) => (/^\d+$/.test(move) ? `column ${move}` : move);

/** @param {Opening[]} openings */
function listed(openings) {
  return openings.length > MOST_NAMED ? counted(openings.length, "first move") : new Intl.ListFormat("en-GB").format(openings.map(moveName));
}

/** `all` has every amount, and `shown` is what the map shows. @param {Opening[]} all @param {Opening[]} shown */
function exactSummary(all, shown) {
  const whole = ["the second player wins, whatever the first does", "the game is a draw", "the first player wins"][best(all).value + 1];
  const groups = [1, 0, -1].flatMap((value) => {
    const some = shown.filter((opening) => opening.value === value);
    return some.length ? [`A ${RESULTS[value + 1]}: ${some.length === shown.length ? "every move shown" : listed(some)}.`] : [];
  });
  return `Under perfect play ${whole}. ${groups.join(" ")}`;
}

/** @param {Opening[]} shown */
function estimateSummary(shown) {
  const top = best(shown);
  const tied = shown.filter(({ value }) => value === top.value);
  if (!top.sample) return `The agent's opinion of each first move, from −1, a loss, to +1, a win. Of those shown it likes ${listed(tied)} best.`;
  const distinct = shown.map(({ sample }) => sample?.[1] ?? 0);
  const games = [...new Set([Math.min(...distinct), Math.max(...distinct)])].join(" to ");
  const method = `The first player's score, with a draw as half a win, and its 95% interval. Each rests on ${games} distinct ${games === "1" ? "game" : "games"}.`;
  if (tied.length === shown.length) return `${method} Every move shown scored ${percent(share(top.value))}.`;
  const rivals = shown.filter(({ sample }) => sample && top.sample && sample[0][1] >= top.sample[0][0]).length - tied.length;
  const doubt = rivals ? `, but the intervals of ${counted(rivals, "other")} overlap with that` : "";
  return `${method} Of those shown, ${listed(tied)} did best, with ${percent(share(top.value))}${doubt}.`;
}

/** `amount` picks the openings with so many troops; without it each cell shows its best. @param {Heatmap} heatmap @param {boolean} isExact @param {number} amount */
export function heatmap({ columns, rows, openings }, isExact, amount) {
  const shown = openings.map((cell) => cell.find((opening) => opening.amount === amount) ?? best(cell));
  // An agent's values often lie close together. Sampled scores keep the whole scale, or noise would look like a pattern.
  const reach = isExact || shown[0].sample ? 1 : Math.max(0.05, ...shown.map(({ value }) => Math.abs(value)));
  /** @param {Opening} opening @param {number} at */
  function cell(opening, at) {
    const [main, detail] = words(opening, isExact);
    const tied = openings[at].filter(({ value }) => isExact && value === opening.value).map((one) => one.amount);
    const amounts = amount || tied.length < 2 ? opening.amount : tied.length === openings[at].length ? "any" : tied.join(", ");
    const troops = opening.amount !== null && `${amounts} ${amounts === 1 ? "troop" : "troops"}`;
    const attributes = { class: opening.value < 0 ? "bad" : "good", "--strength": Math.abs(opening.value) / reach, title: opening.move };
    return html("td", attributes, html("b", {}, main), [detail, troops].map((text) => !!text && html("small", {}, text)));
  }
  const cells = shown.map(cell);
  const head = html("tr", {}, html("td"), columns.map((label) => html("th", { scope: "col" }, label)));
  const body = rows.map((_, row) => html("tr", {}, html("th", { scope: "row" }, rows.length > 1 ? row + 1 : ""), cells.slice(row * columns.length, (row + 1) * columns.length)));
  const ends = isExact ? ["loss", "win"] : shown[0].sample ? ["0%", "100%"] : [signed(-reach), signed(reach)];
  return html(
    "figure",
    { class: "card heatmap", "--columns": columns.length },
    html("figcaption", {}, isExact ? exactSummary(openings.flat(), shown) : estimateSummary(shown)),
    html("div", { class: "scrolling", tabindex: 0 }, html("table", {}, html("thead", {}, head), html("tbody", {}, body))),
    html("p", { class: "legend" }, ends[0], html("span"), ends[1]),
  );
}
