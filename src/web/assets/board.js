// Draws a position as a grid of buttons. The arrow keys move about it, and Enter or Space plays.
// A piece that moves is picked first, and then its destination.

import { button, html, range, signed } from "./page.js";

/** @type {Record<string, number[]>} */
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** @param {Position} position @param {Side} side */
export const sideName = (position, side) => position.sides[side];

/** A symbol's selector keeps a browser from drawing it as an emoji. @param {Side} owner @param {number | null} troops @param {string} [symbol] */
export const pieceOf = (owner, troops = null, symbol) => html("span", { class: `piece ${owner}` }, symbol ? `${symbol}\ufe0e` : troops);

/** @param {number} value @param {boolean} isBest */
function valueTag(value, isBest) {
  const size = Math.min(1, Math.abs(value));
  const text = (value <= -0.005 ? "−" : "") + size.toFixed(2).replace(/^0/, "").replace("1.00", "1");
  return html("span", { class: `value ${value < 0 ? "bad" : "good"}${isBest ? " best" : ""}`, "--strength": Math.sqrt(size) }, text);
}

/** @param {Record<string, number>} values */
export const bestMove = (values) => Object.keys(values).reduce((best, move) => (values[move] > values[best] ? move : best));

/**
 * @typedef {object} Marks
 * @property {Move[]} [moves] Those that are valued, and that can be picked if it `isOpen`.
 * @property {boolean} [isOpen]
 * @property {Record<string, number> | null} [values] Of all legal moves, so that only the very best is outlined.
 * @property {Map<number, number>} [fallen] From a cell to the troops that emptied it.
 * @property {boolean} [isMistake] Whether the last move was one.
 * @property {Move} [better] A better move than the last.
 */

/** @param {(move: string) => void} onPick */
export function board(onPick) {
  const element = html("div", { class: "table" });
  /** Its column runs on through the levels of a box. */
  let cursor = { row: 0, column: 0 };
  let drawn = { game: "", plies: 0 };

  /**
   * @param {Position} position
   * @param {Marks} given
   * @param {number | null} picked The cell of the piece that was clicked, and is about to move.
   */
  function draw(position, given = {}, picked = null) {
    const { moves = [], isOpen = false, values = null, fallen = new Map(), isMistake = false, better } = given;
    const { rows, columns, scene, history, cell_names: names } = position;
    const [falls, area] = [scene.look === "discs", rows * columns];
    const levels = scene.cells.length / area;
    const isFresh = drawn.game === position.game && drawn.plies + 1 === history.length;
    if (drawn.game !== position.game) cursor = { row: falls ? 0 : Math.floor(rows / 2), column: Math.floor(columns / 2) };
    drawn = { game: position.game, plies: history.length };
    const best = values && bestMove(values);
    // A move is played on the board if it has its cells to itself, and by a button if not.
    const isOnBoard = (/** @type {Move} */ move) =>
      levels > 0 && move.cell !== null && !moves.some((other) => other !== move && other.cell === move.cell && other.from === move.from);
    const onBoard = moves.filter(isOnBoard);
    const byCell = new Map(onBoard.filter((move) => move.from === picked).map((move) => [Number(move.cell), move.move]));
    const lastMove = history.findLast(({ mover }) => mover);

    /** The move from this cell with the highest value. @param {number} cell */
    function bestFrom(cell) {
      const own = onBoard.filter((move) => move.from === cell).map(({ move }) => move);
      return own.sort((one, other) => (values ? values[other] - values[one] : 0)).at(0);
    }

    /** @param {number} level @param {number} row @param {number} column */
    function cellButton(level, row, column) {
      const cell = level * area + (falls ? rows - 1 - row : row) * columns + column;
      const [piece, here] = [scene.cells[cell], byCell.get(cell)];
      const leaving = bestFrom(cell);
      // Until a piece is picked, each shows the value of its best move.
      const valued = here ?? (picked === null ? leaving : undefined);
      const value = valued === undefined ? undefined : values?.[valued];
      const lane = falls ? columns : area;
      const target = [...byCell.keys()].find((landing) => landing % lane === cell % lane);
      const isLast = lastMove?.cell === cell;
      const marks = {
        open: isOpen && target !== undefined,
        landing: isOpen && here !== undefined,
        movable: isOpen && leaving !== undefined,
        picked: cell === picked,
        destination: picked !== null && here !== undefined,
        vacated: lastMove?.from === cell,
        dark: (row + column) % 2 === 1,
        last: isLast,
        fresh: isLast && isFresh,
        winning: scene.winning_cells.includes(cell),
        fallen: fallen.has(cell),
        mistake: isLast && isMistake,
        better: cell === better?.cell || cell === better?.from,
        top: row === 0,
        bottom: row === rows - 1,
        left: column === 0,
        right: column === columns - 1,
      };
      const marked = Object.entries(marks).flatMap(([mark, holds]) => (holds ? [mark] : []));
      const words = [
        falls ? `column ${column + 1}, row ${rows - row}` : names[cell % area] + (levels > 1 ? `, level ${level + 1}` : ""),
        piece ? `${sideName(position, piece.owner)} ${piece.symbol ?? piece.troops ?? ""}`.trim() : "empty",
        ...marked.filter((mark) => ["movable", "picked", "destination", "last", "winning", "fallen", "mistake", "better"].includes(mark)),
        ...(value === undefined ? [] : [`value ${value.toFixed(2)}`]),
      ];
      const place = { row, column: level * columns + column };
      function onclick() {
        cursor = place;
        if (marks.open) onPick(String(byCell.get(Number(target))));
        else if (marks.movable && !marks.picked) draw(position, given, cell);
        else if (picked !== null) draw(position, given);
      }
      const attributes = {
        type: "button",
        class: ["cell", ...marked].join(" "),
        "data-cell": names[cell % area],
        "data-column": column,
        "aria-label": words.join(", "),
        "aria-disabled": String(!marks.open && !marks.movable),
        tabindex: row === cursor.row && place.column === cursor.column ? 0 : -1,
        "--height": row + 1,
        onfocus: () => (cursor = place),
        onclick,
        onpointerenter: () => aim(target),
        onpointerleave: () => aim(undefined),
      };
      const attack = fallen.has(cell) && html("span", { class: "attack", title: "The troops that attacked here" }, fallen.get(cell));
      const tag = value !== undefined && valueTag(value, valued === best);
      return { cell, node: html("button", attributes, piece && pieceOf(piece.owner, piece.troops, piece.symbol), attack, tag) };
    }

    const cells = range(levels).map((level) => range(rows).flatMap((row) => range(columns).map((column) => cellButton(level, row, column))));
    /** @type {(target: number | undefined) => void} */
    const aim = (target) => cells.flat().forEach(({ cell, node }) => node.classList.toggle("aimed", isOpen && cell === target));
    const atCursor = () => cells[Math.floor(cursor.column / columns)][cursor.row * columns + (cursor.column % columns)].node;

    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      if (event.key === "Escape" && picked !== null) draw(position, given);
      const step = STEPS[event.key];
      if (!step) return;
      event.preventDefault();
      /** @param {number} at @param {number} count */
      const within = (at, count) => Math.max(0, Math.min(count - 1, at));
      atCursor().tabIndex = -1;
      cursor = { row: within(cursor.row + step[0], rows), column: within(cursor.column + step[1], levels * columns) };
      atCursor().tabIndex = 0;
      atCursor().focus();
    }

    /** @param {string} kind @param {(string | number)[]} texts */
    const labels = (kind, texts) => html("div", { class: kind, "aria-hidden": "true" }, texts.map((text) => html("span", {}, text)));
    const levelBoard = (/** @type {number} */ level) =>
      html(
        "div",
        { class: `board ${scene.look}${values ? " valued" : ""}`, "data-mover": position.to_move, "--rows": rows, "--columns": columns },
        labels("column-labels", range(columns).map((column) => (falls ? column + 1 : names[column][0]))),
        !falls && labels("row-labels", range(rows).map((row) => row + 1)),
        html("div", { class: "cells", role: "group", "aria-label": "Board", onkeydown }, cells[level].map(({ node }) => node)),
        levels > 1 && html("span", { class: "level-name" }, level ? `Level ${level + 1}` : "Level 1, the bottom"),
      );
    const moveButton = (/** @type {Move} */ { move }) =>
      button(values ? `${move} (${signed(values[move])})` : move, () => isOpen && onPick(move), { "aria-disabled": String(!isOpen), class: move === best && "primary" });
    const others = isOpen || values ? moves.filter((move) => !isOnBoard(move)).map(moveButton) : [];
    const hadFocus = element.contains(document.activeElement);
    element.replaceChildren(
      levels ? html("div", { class: "levels" }, range(levels).map(levelBoard)) : html("pre", { class: "card diagram", tabindex: 0 }, position.text),
      html("div", { class: "other-moves", role: "group", "aria-label": "Moves to play" }, others),
    );
    if (hadFocus) (levels ? atCursor() : (others[0] ?? element.firstChild)).focus({ preventScroll: true });
  }

  return { element, draw };
}
