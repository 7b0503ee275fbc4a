// A game in progress: its state, its address, and the requests that move it on. It draws nothing.

import { HUMAN, adviserAmong, agentLabel, trainedAgents, usualGame, usualOpponent } from "./agents.js";
import { latestOnly, pause, remember } from "./page.js";
import { ask } from "./server.js";

/** @type {Side[]} */
export const SEATS = ["first", "second"];
/** Long enough to see each move. */
const MOVE_MS = 350;
const GAMES_KEPT = 12;

/** The games that a change has replaced, the newest first. @returns {GameState[]} */
export const earlierGames = () => JSON.parse(sessionStorage.getItem("earlier games") ?? "[]");

/** The game that was shown last, perhaps before another view was. @returns {GameState | null} */
const lastGame = () => JSON.parse(sessionStorage.getItem("last game") ?? "null");

/** @param {GameState} one @param {GameState} other */
const contains = (one, other) => one.game === other.game && other.moves.every((move, at) => one.moves[at] === move);

/** @param {GameState} old @param {GameState} current */
function keep(old, current) {
  const others = earlierGames().filter((game) => !contains(old, game) && !contains(current, game));
  sessionStorage.setItem("earlier games", JSON.stringify([old, ...others].slice(0, GAMES_KEPT)));
}

/** An empty seat is filled once the game is known. @param {URLSearchParams} address @param {Catalogue} catalogue @returns {GameState} */
function fromAddress(address, catalogue) {
  const ply = Number.parseInt(address.get("ply") ?? "", 10);
  return {
    game: address.get("game") ?? usualGame(catalogue),
    moves: address.get("moves")?.split(" ") ?? [],
    ply: ply >= 0 ? ply : Infinity,
    players: { first: address.get("first") ?? HUMAN, second: address.get("second") ?? "" },
    winner: address.get("winner"),
    showsValues: address.has("values"),
    isPaused: address.has("paused"),
  };
}

/** @param {GameState} state */
function toAddress({ game, moves, ply, players, winner, showsValues, isPaused }) {
  const flags = { ...(showsValues && { values: "1" }), ...(isPaused && { paused: "1" }) };
  return { game, moves: moves.join(" "), ...players, ...(ply < moves.length && { ply: String(ply) }), ...(winner !== null && { winner }), ...flags };
}

/** The changes that make these the game's moves, and go on from them. @param {string[]} moves */
const goingOnFrom = (moves) => ({ moves, ply: Infinity, winner: null, isPaused: false });

export class Game {
  /** The one that is shown. @type {Position | null} */
  position = null;
  /** @type {Position["history"]} */
  history = [];
  /** @type {{ adviser: string, byMove: Record<string, number> } | null} */
  values = null;
  /** The numbers of the moves for which an agent ran out of time. @type {Set<number>} */
  hurried = new Set();
  problem = "";
  notice = "";
  /** Whether the last change was refused, so that the controls must show the state again. */
  wasRefused = false;
  /** How many of the user's changes wait for their turn. */
  waiting = 0;
  #queue = Promise.resolve();
  #start;
  #startValues;
  #catalogue;
  #onChange;

  /** @param {URLSearchParams} address @param {Catalogue} catalogue @param {AbortSignal} leaving @param {() => void} onChange */
  constructor(address, catalogue, leaving, onChange) {
    this.state = fromAddress(address, catalogue);
    this.#catalogue = catalogue;
    this.#onChange = onChange;
    this.#start = latestOnly(leaving, (error) => {
      [this.problem, this.state.isPaused] = [error.message, true];
      onChange();
    });
    this.#startValues = latestOnly(leaving, (error) => {
      this.notice = error.message;
      onChange();
    });
    this.change(() => ({}));
  }

  get mover() {
    return this.position?.to_move ? this.state.players[this.position.to_move] : null;
  }

  get isAtEnd() {
    return this.state.ply === this.state.moves.length;
  }

  /** Where Undo leads: before your last move up to the shown one. */
  get undoPly() {
    return this.history.slice(0, this.state.ply).findLastIndex(({ mover }) => mover && this.state.players[mover] === HUMAN);
  }

  /** @param {string} move */
  play(move) {
    const isAllowed = () => this.mover === HUMAN && this.position?.legal.some((legal) => legal.move === move);
    this.change(({ moves, ply }) => (isAllowed() ? goingOnFrom([...moves.slice(0, ply), move]) : null));
  }

  undo() {
    this.change(({ moves }) => (this.undoPly < 0 ? null : goingOnFrom(moves.slice(0, this.undoPly))));
  }

  /** @param {(state: GameState) => Partial<GameState>} [others] */
  restart(others) {
    this.change((state) => ({ ...goingOnFrom([]), ...others?.(state) }));
  }

  /** No agent moves until the user has set both seats. @param {Side} seat @param {string} agent */
  seat(seat, agent) {
    this.change(({ players }) => ({ players: { ...players, [seat]: agent }, isPaused: true }));
  }

  /**
   * A change waits for those before it and is made on their result, so that none is lost however quickly they come.
   * @param {(state: GameState) => Partial<GameState> | null} changesOf
   */
  change(changesOf) {
    this.waiting += 1;
    this.#queue = this.#queue.then(async () => {
      this.waiting -= 1;
      const changes = changesOf(this.state);
      if (!changes) return this.#onChange();
      await new Promise((goOn) =>
        this.#start(async (signal) => {
          await this.#accept({ ...this.state, ...changes }, signal).finally(() => goOn(null));
          await this.#letAgentsMove(signal);
        }),
      );
    });
  }

  /** The dice roll by themselves, even in a pause. @param {AbortSignal} signal */
  async #letAgentsMove(signal) {
    while (this.isAtEnd) {
      const { game, moves } = this.state;
      if (this.position?.is_roll) {
        const [{ outcomes }] = await Promise.all([ask("roll", { game, moves: moves.join(" ") }, signal), pause(MOVE_MS, signal)]);
        await this.#load({ ...this.state, moves: [...moves, ...outcomes], ply: Infinity }, signal);
      } else if (!this.state.isPaused && this.mover && this.mover !== HUMAN) {
        const [{ move, hurried }] = await Promise.all([ask("move", { game, moves: moves.join(" "), agent: this.mover }, signal), pause(MOVE_MS, signal)]);
        await this.#load({ ...this.state, moves: [...moves, move], ply: Infinity }, signal, hurried);
      } else {
        return;
      }
    }
  }

  /** Nothing changes unless the server accepts it. @param {GameState} wanted @param {AbortSignal} signal */
  async #accept(wanted, signal) {
    const isFirst = !this.position;
    [this.problem, this.notice] = ["", ""];
    try {
      await this.#load(wanted, signal);
    } catch (error) {
      signal.throwIfAborted();
      const { message } = /** @type {Error} */ (error);
      [this.problem, this.wasRefused] = [isFirst ? `This link cannot be opened: ${message}` : message, true];
      await this.#load(isFirst ? fromAddress(new URLSearchParams(), this.#catalogue) : this.state, signal);
      this.wasRefused = false;
    }
  }

  /** @param {GameState} wanted @param {AbortSignal} signal */
  async #load(wanted, signal, wasHurried = false) {
    const [old, isFirst] = [this.state, !this.position];
    const isNew = (/** @type {Side} */ seat) => isFirst || wanted.game !== old.game || wanted.players[seat] !== old.players[seat];
    const [agent, opponent] = SEATS.map((seat) => (isNew(seat) && wanted.players[seat] !== HUMAN ? wanted.players[seat] : ""));
    const whole = await ask("position", { game: wanted.game, moves: wanted.moves.join(" "), agent, opponent }, signal);
    const moves = whole.history.map(({ move }) => move);
    const ply = Math.min(wanted.ply, moves.length);
    const shown = ply < moves.length ? await ask("position", { game: whole.game, moves: moves.slice(0, ply).join(" ") }, signal) : whole;
    const players = this.#seated(wanted.players, whole, isFirst || whole.game !== old.game);
    const isYouAgainstYou = SEATS.every((seat) => players[seat] === HUMAN);
    const winner = whole.outcome && whole.outcome !== "draw" ? (wanted.winner ?? (isYouAgainstYou ? "" : players[whole.outcome])) : null;
    const state = { ...wanted, game: whole.game, moves, ply, players, winner };

    const last = isFirst ? lastGame() : old;
    const isLost = !!last && last.moves.length > 0 && !contains(state, last);
    if (isLost) keep(last, state);
    sessionStorage.setItem("last game", JSON.stringify(state));
    this.hurried = new Set([...this.hurried].filter((number) => contains(state, { ...old, moves: old.moves.slice(0, number) })));
    if (wasHurried) this.hurried.add(moves.length);
    [this.state, this.position, this.history, this.values] = [state, shown, whole.history, null];
    remember("play", toAddress(state), isLost && !isFirst);
    this.#onChange();
    this.#startValues((signal) => this.#fetchValues(shown, signal));
  }

  /** An agent gives way, with a word, only if it cannot play a new game. @param {GameState["players"]} wanted @param {Position} position @param {boolean} isNewGame */
  #seated(wanted, position, isNewGame) {
    const [players, usual] = [{ ...wanted }, usualOpponent(this.#catalogue, position)];
    for (const [at, seat] of SEATS.entries()) {
      const objection = position.objections[at];
      if (objection && !isNewGame) throw new Error(objection);
      if (objection) this.notice += `${agentLabel(usual)} takes the place of ${agentLabel(players[seat])}: ${objection}. `;
      if (objection || !players[seat]) players[seat] = usual;
    }
    return players;
  }

  /** @param {Position} position @param {AbortSignal} signal */
  async #fetchValues(position, signal) {
    const { game, moves, ply, players, showsValues } = this.state;
    if (!showsValues || !position.to_move) return;
    // A search may not play its highest value, so its network speaks alone.
    const adviser = adviserAmong(Object.values(players)) ?? trainedAgents(this.#catalogue, position)[0];
    if (!adviser) throw new Error(`Values need a trained agent, and there is none for ${game}.`);
    this.values = { adviser, byMove: await ask("values", { game, moves: moves.slice(0, ply).join(" "), agent: adviser }, signal) };
    this.#onChange();
  }
}
