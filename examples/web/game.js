// The rules of Gomoku and Connect4. For another game, write its moves, its mask and its observation here.

const DIRECTIONS = [[0, 1], [1, 0], [1, 1], [1, -1]];

export class Game {
  /**
   * With an action for each column, stones fall, and row 0 is the bottom.
   * @param {{rows: number, columns: number, actions: number}} sizes
   * @param {number} length How many in a row win.
   */
  constructor({ rows, columns, actions }, length) {
    this.rows = rows;
    this.columns = columns;
    this.actions = actions;
    this.length = length;
    /** @type {(number | null)[]} */
    this.owners = Array(rows * columns).fill(null);
    this.mover = 0;
    /** @type {number | null} */
    this.winner = null;
  }

  /** @param {number} action */
  landingCell(action) {
    return this.owners.findIndex((owner, cell) => owner === null && cell % this.actions === action);
  }

  mask() {
    return Array.from({ length: this.actions }, (_, action) => this.winner === null && this.landingCell(action) >= 0);
  }

  /** The basic planes: the mover's stones, the other side's, and +1 for the first seat or −1. */
  observation() {
    const stonesOf = (/** @type {number} */ side) => this.owners.map((owner) => Number(owner === side));
    const seat = this.owners.map(() => (this.mover === 0 ? 1 : -1));
    return [...stonesOf(this.mover), ...stonesOf(1 - this.mover), ...seat];
  }

  /** @param {number} action */
  play(action) {
    const cell = this.landingCell(action);
    this.owners[cell] = this.mover;
    for (const [down, right] of DIRECTIONS) {
      if (1 + this.run(cell, down, right) + this.run(cell, -down, -right) >= this.length) this.winner = this.mover;
    }
    this.mover = 1 - this.mover;
  }

  /**
   * How many of the mover's stones follow a cell in one direction.
   * @param {number} cell
   * @param {number} down
   * @param {number} right
   */
  run(cell, down, right) {
    for (let steps = 1; ; steps++) {
      const row = Math.floor(cell / this.columns) + steps * down;
      const column = (cell % this.columns) + steps * right;
      if (column < 0 || column >= this.columns || this.owners[row * this.columns + column] !== this.mover) return steps - 1;
    }
  }
}
