// Draws a position as a grid of buttons. The arrow keys move about it, and Enter or Space plays.

import { html } from "./page.js";

const SIDES = {
  stones: { first: "Black", second: "White" },
  discs: { first: "Red", second: "Yellow" },
  troops: { first: "Blue", second: "Orange" },
};
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export const sideName = (position, player) => SIDES[position.scene.look][player];

export const pieceOf = (owner, troops) => html("span", { class: `piece ${owner}` }, troops);

function valueTag(value, isBest) {
  const size = Math.min(1, Math.abs(value));
  const text = (value <= -0.005 ? "−" : "") + size.toFixed(2).replace(/^0/, "").replace("1.00", "1");
  return html("span", { class: `value ${value < 0 ? "bad" : "good"}${isBest ? " best" : ""}`, "--strength": Math.sqrt(size) }, text);
}

/** `onPick` is given the cell that a move would fill. */
export function board(onPick) {
  const element = html("div", { class: "table" });
  let cursor = { row: 0, column: 0 };
  let drawn = { game: null, plies: 0 };

  /**
   * `open`: the cells that can be picked. `values`: a map from cell to value.
   * `fallen`: a map from cell to the troops that emptied it.
   */
  function draw(position, { open = new Set(), values = new Map(), fallen = new Map() } = {}) {
    const { rows, columns, scene, history, cell_names: names } = position;
    const falls = scene.look === "discs";
    const isFresh = drawn.game === position.game && drawn.plies + 1 === history.length;
    if (drawn.game !== position.game) cursor = { row: falls ? 0 : Math.floor(rows / 2), column: Math.floor(columns / 2) };
    drawn = { game: position.game, plies: history.length };
    const bestValue = Math.max(...values.values());

    function cellButton(row, column) {
      const cell = (falls ? rows - 1 - row : row) * columns + column;
      const [piece, value] = [scene.cells[cell], values.get(cell)];
      const target = falls ? [...open].find((landing) => landing % columns === column) : cell;
      const isLast = history.at(-1)?.cell === cell;
      const marks = {
        open: open.has(target),
        landing: open.has(cell),
        last: isLast,
        fresh: isLast && isFresh,
        winning: scene.winning_cells.includes(cell),
        fallen: fallen.has(cell),
        top: row === 0,
        bottom: row === rows - 1,
        left: column === 0,
        right: column === columns - 1,
      };
      const words = [
        falls ? `column ${column + 1}, row ${rows - row}` : names[cell],
        piece ? `${sideName(position, piece.owner)} ${piece.troops ?? ""}`.trim() : "empty",
        ...["last", "winning", "fallen"].filter((mark) => marks[mark]),
        ...(value === undefined ? [] : [`value ${value.toFixed(2)}`]),
      ];
      const attributes = {
        type: "button",
        class: ["cell", ...Object.keys(marks).filter((mark) => marks[mark])].join(" "),
        "data-cell": names[cell],
        "data-column": column,
        "aria-label": words.join(", "),
        "aria-disabled": String(!marks.open),
        tabindex: row === cursor.row && column === cursor.column ? 0 : -1,
        "--height": row + 1,
        onfocus: () => (cursor = { row, column }),
        onclick: () => marks.open && onPick(target),
        onpointerenter: () => aim(target),
        onpointerleave: () => aim(),
      };
      const attack = fallen.has(cell) && html("span", { class: "attack", title: "The troops that attacked here" }, fallen.get(cell));
      const tag = value !== undefined && valueTag(value, value === bestValue);
      return { cell, node: html("button", attributes, piece && pieceOf(piece.owner, piece.troops), attack, tag) };
    }

    const range = (count) => Array.from({ length: count }, (_, at) => at);
    const cells = range(rows).flatMap((row) => range(columns).map((column) => cellButton(row, column)));
    const aim = (target) => cells.forEach(({ cell, node }) => node.classList.toggle("aimed", cell === target && open.has(cell)));
    const atCursor = () => cells[cursor.row * columns + cursor.column].node;

    function onkeydown(event) {
      const step = STEPS[event.key];
      if (!step) return;
      event.preventDefault();
      const within = (at, count) => Math.max(0, Math.min(count - 1, at));
      atCursor().tabIndex = -1;
      cursor = { row: within(cursor.row + step[0], rows), column: within(cursor.column + step[1], columns) };
      atCursor().tabIndex = 0;
      atCursor().focus();
    }

    const labels = (kind, texts) => html("div", { class: kind, "aria-hidden": "true" }, texts.map((text) => html("span", {}, text)));
    const hadFocus = element.contains(document.activeElement);
    element.replaceChildren(
      html(
        "div",
        { class: `board ${scene.look}`, "data-mover": position.to_move, "--rows": rows, "--columns": columns },
        labels("column-labels", range(columns).map((column) => (falls ? column + 1 : names[column][0]))),
        !falls && labels("row-labels", range(rows).map((row) => row + 1)),
        html("div", { class: "cells", role: "group", "aria-label": "Board", onkeydown }, cells.map(({ node }) => node)),
      ),
    );
    if (hadFocus) atCursor().focus({ preventScroll: true });
  }

  return { element, draw };
}
