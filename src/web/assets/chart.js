// A line chart, with the boundaries of stages and bands over seeds.

import { html, percent, svg } from "./page.js";

const [WIDTH, HEIGHT] = [400, 224];
const [LEFT, RIGHT, TOP, BOTTOM] = [52, 384, 22, 198];

/** @typedef {{ name: string, colour: string, points: Point[], margins?: number[], stages?: RunCurves["stages"] }} Line */

/** Round numbers that cover a range. @param {number} low @param {number} high */
function ticks(low, high) {
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 2.5, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(1, Math.ceil(high / step) - first) + 1 }, (_, at) => (first + at) * step);
}

/** @param {number} number */
const plain = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });

/**
 * `end` is the right edge, in the `unit`. `onPick` is given the place that is clicked.
 * @param {{ title: string, is_share?: boolean, unit?: string, span?: number[], onPick?: (place: number) => void }} measure
 * @param {Line[]} lines @param {number} end
 */
export function chart({ title, is_share: isShare, unit = "update", span = [0], onPick }, lines, end) {
  const values = [...span, ...lines.flatMap((line) => line.points.map(([, value]) => value))];
  const levels = isShare ? ticks(0, 1) : ticks(Math.min(...values), Math.max(...values));
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const x = (/** @type {number} */ place) => LEFT + ((RIGHT - LEFT) * place) / end;
  const y = (/** @type {number} */ value) => BOTTOM - ((BOTTOM - TOP) * (Math.min(high, Math.max(low, value)) - low)) / (high - low);
  const path = (/** @type {number[][]} */ points) => points.map(([place, value]) => `${x(place)},${y(value)}`).join(" ");
  const axes = [
    ...levels.flatMap((level) => [
      svg("line", { class: "level", x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, isShare ? `${100 * level}%` : plain(level)),
    ]),
    ...ticks(0, end)
      .filter((place) => place <= end && Number.isInteger(place))
      .map((place) => svg("text", { x: x(place), y: BOTTOM + 19, "text-anchor": "middle" }, place >= 1000 ? `${plain(place / 1000)}k` : place)),
  ];

  /** @param {Line} line @param {number} index */
  function draw({ colour, points, margins = [], stages = [] }, index) {
    const edge = (/** @type {number} */ sign) => margins.map((margin, at) => [points[at][0], points[at][1] + sign * margin]);
    return svg(
      "g",
      { "--colour": colour },
      stages.flatMap(([name, start], at) => [
        at > 0 && svg("line", { class: "boundary", x1: x(start), x2: x(start), y1: TOP - 12, y2: BOTTOM }),
        index === 0 && svg("text", { class: "stage", x: x(start) + 4, y: TOP - 5 }, at + 1, svg("title", {}, name)),
      ]),
      margins.length > 0 && svg("polygon", { class: "band", points: path([...edge(1), ...edge(-1).reverse()]) }),
      svg("polyline", { class: "curve", points: path(points) }),
      points.length < 40 ? points.map(([place, value]) => svg("circle", { cx: x(place), cy: y(value), r: 2.2 })) : [],
    );
  }

  const [readout, rings] = [html("div", { class: "readout" }), svg("g")];
  /** Names and rings the point that each number is of. Without a place, it is each line's last. @param {number} [place] */
  function read(place) {
    const found = lines.map(({ points }) => {
      const last = points[points.length - 1];
      if (place === undefined) return last;
      const reach = end / 50;
      if (place < points[0][0] - reach || place > last[0] + reach) return null;
      return points.reduce((a, b) => (Math.abs(b[0] - place) < Math.abs(a[0] - place) ? b : a));
    });
    const words = (/** @type {Point | null} */ point) => (point ? `${(isShare ? percent : plain)(point[1])} at ${unit} ${point[0].toLocaleString("en")}` : "none here");
    readout.replaceChildren(...lines.map(({ colour, name }, at) => html("b", { "--colour": colour, title: name }, words(found[at]))));
    rings.replaceChildren(...found.flatMap((point, at) => (point ? [svg("circle", { class: "ring", "--colour": lines[at].colour, cx: x(point[0]), cy: y(point[1]), r: 4.5 })] : [])));
  }
  /** @param {PointerEvent} event */
  function placeOf(event) {
    const box = picture.getBoundingClientRect();
    return (end * (((event.clientX - box.left) * WIDTH) / box.width - LEFT)) / (RIGHT - LEFT);
  }
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": `${title}, by ${unit}`,
    onpointermove: (/** @type {PointerEvent} */ event) => read(placeOf(event)),
    onpointerleave: () => read(),
    onclick: (/** @type {PointerEvent} */ event) => onPick?.(placeOf(event)),
  };
  const picture = svg("svg", attributes, axes, lines.map(draw), rings);
  read();
  return html("figure", { class: "card chart" }, html("figcaption", {}, title), picture, readout);
}
