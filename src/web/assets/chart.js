// A line chart, with the boundaries of stages and bands over seeds.

import { html, percent, svg } from "./page.js";

const [WIDTH, HEIGHT] = [400, 224];
const [LEFT, RIGHT, TOP, BOTTOM] = [52, 384, 22, 198];

/** @typedef {{ name: string, colour: string, points: Point[], margins?: number[], stages?: RunCurves["stages"] }} Line */
/** @typedef {{ title: string, is_share?: boolean, span?: number[] }} Measure */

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

/** Where things go in a chart whose right edge is `end`. @param {Measure} measure @param {Line[]} lines @param {number} end */
function scaleOf({ is_share: isShare, span = [0] }, lines, end) {
  const values = [...span, ...lines.flatMap((line) => line.points.map(([, value]) => value))];
  const levels = isShare ? ticks(0, 1) : ticks(Math.min(...values), Math.max(...values));
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const x = (/** @type {number} */ place) => LEFT + ((RIGHT - LEFT) * place) / end;
  const y = (/** @type {number} */ value) => BOTTOM - ((BOTTOM - TOP) * (value - low)) / (high - low);
  return { isShare, levels, end, x, y };
}

/** @typedef {ReturnType<typeof scaleOf>} Scale */

/** @param {Scale} scale */
function axes({ isShare, levels, end, x, y }) {
  const places = ticks(0, end).filter((place) => place <= end && Number.isInteger(place));
  return [
    ...levels.flatMap((level) => [
      svg("line", { class: "level", x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, isShare ? `${100 * level}%` : plain(level)),
    ]),
    ...places.map((place) => svg("text", { x: x(place), y: BOTTOM + 19, "text-anchor": "middle" }, place >= 1000 ? `${plain(place / 1000)}k` : place)),
  ];
}

/** @param {Line} line @param {Scale} scale @param {boolean} numbersStages */
function drawLine({ colour, points, margins = [], stages = [] }, { x, y }, numbersStages) {
  const path = (/** @type {number[][]} */ corners) => corners.map(([place, value]) => `${x(place)},${y(value)}`).join(" ");
  const edge = (/** @type {number} */ sign) => margins.map((margin, at) => [points[at][0], points[at][1] + sign * margin]);
  // A band over few seeds can be far wider than the curves. An inner picture cuts it off at the axis.
  const inner = { "aria-hidden": "true", y: TOP, width: WIDTH, height: BOTTOM - TOP, viewBox: `0 ${TOP} ${WIDTH} ${BOTTOM - TOP}` };
  return svg(
    "g",
    { "--colour": colour },
    stages.flatMap(([name, start], at) => [
      at > 0 && svg("line", { class: "boundary", x1: x(start), x2: x(start), y1: TOP - 12, y2: BOTTOM }),
      numbersStages && svg("text", { class: "stage", x: x(start) + 4, y: TOP - 5 }, at + 1, svg("title", {}, name)),
    ]),
    margins.length > 0 && svg("svg", inner, svg("polygon", { class: "band", points: path([...edge(1), ...edge(-1).reverse()]) })),
    svg("polyline", { class: "curve", points: path(points) }),
    points.length < 40 ? points.map(([place, value]) => svg("circle", { cx: x(place), cy: y(value), r: 2.2 })) : [],
  );
}

/** The point nearest to a place, unless the line does not come near it. @param {Point[]} points @param {number} place @param {number} reach */
function pointAt(points, place, reach) {
  if (place < points[0][0] - reach || place > points[points.length - 1][0] + reach) return null;
  return points.reduce((a, b) => (Math.abs(b[0] - place) < Math.abs(a[0] - place) ? b : a));
}

/**
 * Below it stands each line's name with its value: under the pointer, or else at the marked place, or else its last.
 * @param {string} unit Of the places along the bottom.
 * @param {(place: number) => void} [onPick] Is given the place that is clicked.
 */
export function chart(unit, onPick) {
  /** @type {Line[]} */
  let lines = [];
  let scale = scaleOf({ title: "" }, lines, 1);
  /** @type {number | null} */
  let pointed = null;
  /** @type {number | null} */
  let marked = null;

  function read() {
    const { isShare, end, x, y } = scale;
    const place = pointed ?? marked;
    const found = lines.map(({ points }) => (place === null ? points[points.length - 1] : pointAt(points, place, end / 50)));
    const words = (/** @type {Point | null} */ point) => (point ? `${(isShare ? percent : plain)(point[1])} at ${unit} ${point[0].toLocaleString("en")}` : "none here");
    readout.replaceChildren(...lines.map(({ colour, name }, at) => html("p", { "--colour": colour }, html("span", {}, name), html("b", {}, words(found[at])))));
    const rings = found.flatMap((point, at) => (point ? [svg("circle", { class: "ring", "--colour": lines[at].colour, cx: x(point[0]), cy: y(point[1]), r: 4.5 })] : []));
    const marker = marked === null ? [] : [svg("line", { class: "marker", x1: x(marked), x2: x(marked), y1: TOP, y2: BOTTOM })];
    overlay.replaceChildren(...marker, ...rings);
  }

  /** @param {PointerEvent} event */
  function placeOf(event) {
    const box = picture.getBoundingClientRect();
    return (scale.end * (((event.clientX - box.left) * WIDTH) / box.width - LEFT)) / (RIGHT - LEFT);
  }

  /** @param {number | null} place */
  function point(place) {
    pointed = place;
    read();
  }

  /** @param {Measure} measure @param {Line[]} newLines @param {number} end The right edge. */
  function show(measure, newLines, end) {
    lines = newLines;
    scale = scaleOf(measure, lines, end);
    caption.textContent = measure.title;
    picture.setAttribute("aria-label", `${measure.title}, by ${unit}`);
    drawing.replaceChildren(...axes(scale), ...lines.map((line, index) => drawLine(line, scale, index === 0)));
    read();
  }

  /** @param {number} place */
  function mark(place) {
    marked = place;
    point(null);
  }

  const [caption, readout, drawing, overlay] = [html("figcaption"), html("div", { class: "readout" }), svg("g"), svg("g")];
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    onpointermove: (/** @type {PointerEvent} */ event) => point(placeOf(event)),
    onpointerleave: () => point(null),
    onclick: (/** @type {PointerEvent} */ event) => onPick?.(placeOf(event)),
  };
  const picture = svg("svg", attributes, drawing, overlay);
  return { element: html("figure", { class: "card chart" }, caption, picture, readout), show, mark };
}
