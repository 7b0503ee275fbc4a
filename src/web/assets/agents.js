// Which agents there are for a game, and how to speak of them.

export const HUMAN = "you";
export const SEARCH = "search:600:";
const PRETRAINED = "pretrained";

/** @type {Record<string, (argument: string) => string>} */
const DESCRIPTIONS = {
  easy: () => "Looks two moves ahead, and slips one time in four.",
  challenging: () => "Looks four moves ahead, and sometimes slips.",
  complex: () => "Another name for perfect.",
  perfect: () => "Solves the position, and never gives away a win or a draw.",
  random: () => "Plays any legal move.",
  threatening: (share) => `Blocks a threat ${Math.round(100 * Number(share))}% of the time, and otherwise plays at random.`,
  strategic: (share) => `Follows rules of thumb ${Math.round(100 * Number(share))}% of the time, and otherwise plays at random.`,
  minimax: (depth) => `Looks ${depth} moves ahead.`,
  mcts: (playouts) => `Plays ${Number(playouts).toLocaleString("en")} random games before each move.`,
  search: (evaluations) => `A trained network that looks at ${evaluations} positions before each move.`,
  pretrained: () => "The trained network that comes with the program. It does not look ahead.",
  cluster: () => "A style: plays beside and above its own discs.",
  stack: () => "A style: builds upwards.",
  shadow: () => "A style: stays close to its opponent's discs.",
  centre: () => "A style: keeps to the middle.",
  sparse: () => "A style: keeps away from its own discs.",
};

/** @param {string} agent */
export function describeAgent(agent) {
  if (agent.startsWith("runs/")) return "The best network of this run. It does not look ahead.";
  const [name, argument] = agent.toLowerCase().split(":");
  return Object.hasOwn(DESCRIPTIONS, name) ? DESCRIPTIONS[name](argument) : "";
}

/** @param {string} agent @returns {string} */
export function agentLabel(agent) {
  if (agent === HUMAN) return "You";
  return agent.startsWith(SEARCH) ? `${agentLabel(agent.slice(SEARCH.length))}, with search` : agent.replace(/^runs\//, "");
}

/** The network that an agent plays by, if any. @param {string} agent */
export const networkOf = (agent) => agent.match(/^(?:search:[^:]*:)?(runs\/.*|pretrained)$/s)?.[1];

/** The user's own come first, the newest ahead, and smoke runs last. @param {Catalogue} catalogue @param {Position} position */
export function trainedAgents(catalogue, { game, has_pretrained }) {
  /** @param {boolean} smoke */
  const runs = (smoke) => catalogue.runs.filter((run) => run.game === game && run.updates > 0 && run.smoke === smoke).map((run) => `runs/${run.name}`);
  return [...runs(false), ...(has_pretrained ? [PRETRAINED] : []), ...runs(true)];
}

/** @param {Catalogue} catalogue */
export const usualGame = ({ runs, games }) => runs.find((run) => run.is_playable && run.updates > 0 && !run.smoke)?.game ?? games[0];
