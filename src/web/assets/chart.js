// A line chart over updates, with the boundaries of stages.

import { html, percent, svg } from "./page.js";

const [WIDTH, HEIGHT] = [400, 220];
const [LEFT, RIGHT, TOP, BOTTOM] = [46, 388, 20, 196];

/** Round numbers that cover a range. */
function ticks(low, high) {
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 2.5, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(1, Math.ceil(high / step) - first) + 1 }, (_, at) => (first + at) * step);
}

const plain = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });

/** Each line has a run's `colour` and `stages`, and its `points`. `end` is the last update of any run. */
export function chart({ title, is_share: isShare }, lines, end) {
  const values = lines.flatMap((line) => line.points.map(([, value]) => value));
  const levels = isShare ? ticks(0, 1) : ticks(Math.min(0, ...values), Math.max(0, ...values));
  const x = (updates) => LEFT + ((RIGHT - LEFT) * updates) / end;
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const axes = [
    ...levels.flatMap((level) => [
      svg("line", { class: "level", x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, isShare ? `${100 * level}%` : plain(level)),
    ]),
    ...ticks(0, end)
      .filter((updates) => updates <= end && Number.isInteger(updates))
      .map((updates) => svg("text", { x: x(updates), y: BOTTOM + 16, "text-anchor": "middle" }, updates >= 1000 ? `${plain(updates / 1000)}k` : updates)),
  ];
  const draw = ({ colour, points, stages }, index) =>
    svg(
      "g",
      { "--colour": colour },
      stages.flatMap(([name, start], at) => [
        at > 0 && svg("line", { class: "boundary", x1: x(start), x2: x(start), y1: TOP - 12, y2: BOTTOM }),
        index === 0 && svg("text", { class: "stage", x: x(start) + 4, y: TOP - 5 }, at, svg("title", {}, name)),
      ]),
      svg("polyline", { class: "curve", points: points.map(([updates, value]) => `${x(updates)},${y(value)}`).join(" ") }),
      points.length < 40 ? points.map(([updates, value]) => svg("circle", { cx: x(updates), cy: y(value), r: 2.2 })) : [],
    );

  const readout = html("span", { class: "readout" });
  function read(updates) {
    const nearest = ({ points }) => points.reduce((a, b) => (Math.abs(b[0] - updates) < Math.abs(a[0] - updates) ? b : a));
    readout.replaceChildren(...lines.map((line) => html("b", { "--colour": line.colour }, (isShare ? percent : plain)(nearest(line)[1]))));
  }
  function onpointermove(event) {
    const box = event.currentTarget.getBoundingClientRect();
    read((end * (((event.clientX - box.left) * WIDTH) / box.width - LEFT)) / (RIGHT - LEFT));
  }
  read(end);
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}, by update`, onpointermove, onpointerleave: () => read(end) };
  return html("figure", { class: "card chart" }, html("figcaption", {}, title, readout), svg("svg", attributes, axes, lines.map(draw)));
}
