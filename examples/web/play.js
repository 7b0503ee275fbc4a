// The page: a person against the agent of an ONNX file.

import { Agent } from "./agent.js";
import { Game } from "./game.js";

const BASIC_PLANES = 3;

const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const board = /** @type {HTMLElement} */ (document.getElementById("board"));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));

/** @type {Agent | null} */
let agent = null;
/** @type {Game | null} */
let current = null;

/**
 * @param {Game} game
 * @param {number} you Your seat.
 */
function draw(game, you) {
  const mask = game.mask();
  const falls = game.actions === game.columns;
  const buttons = [];
  for (let place = 0; place < game.owners.length; place++) {
    const row = Math.floor(place / game.columns);
    const cell = (falls ? game.rows - 1 - row : row) * game.columns + (place % game.columns);
    const action = cell % game.actions;
    const button = document.createElement("button");
    button.ariaLabel = `row ${row + 1}, column ${(place % game.columns) + 1}`;
    button.dataset.owner = String(game.owners[cell]);
    button.disabled = game.mover !== you || !mask[action];
    button.onclick = () => {
      game.play(action);
      answer(game, you);
    };
    buttons.push(button);
  }
  board.style.gridTemplateColumns = `repeat(${game.columns}, 1fr)`;
  board.replaceChildren(...buttons);
  if (game.winner !== null) status.textContent = game.winner === you ? "You win." : "The agent wins.";
  else if (!mask.includes(true)) status.textContent = "A draw.";
  else status.textContent = game.mover === you ? "Your move." : "The agent is thinking.";
}

/**
 * @param {Game} game
 * @param {number} you
 */
async function answer(game, you) {
  draw(game, you);
  if (!agent || game.mover === you || !game.mask().includes(true)) return;
  game.play(await agent.bestAction(game.observation(), game.mask()));
  // A new game may have begun meanwhile.
  if (game === current) draw(game, you);
}

function newGame() {
  if (!agent || !input("length").reportValidity()) return;
  current = new Game(agent, input("length").valueAsNumber);
  answer(current, Number(input("second").checked));
}

async function openFile() {
  const file = input("file").files?.[0];
  if (!file) return;
  try {
    const opened = await Agent.open(new Uint8Array(await file.arrayBuffer()));
    const falls = opened.actions === opened.columns;
    if (!falls && opened.actions !== opened.rows * opened.columns) throw new Error("its actions are no cells or columns");
    await opened.qValues(Array(BASIC_PLANES * opened.rows * opened.columns).fill(0), Array(opened.actions).fill(true));
    agent = opened;
    input("length").valueAsNumber = falls ? 4 : 5;
    newGame();
  } catch (error) {
    status.textContent = `${file.name} is no agent of Gomoku or Connect4: ${error}`;
  }
}

input("file").onchange = openFile;
input("new").onclick = newGame;
