// Which agents there are for a game, and how to speak of them.

export const HUMAN = "you";
export const SEARCH = "search:600:";
const PRETRAINED = "pretrained";
const LEVELS = [
  "For a first game: it overlooks much.",
  "A beginner who has played a little.",
  "A beginner who pays attention.",
  "A casual player.",
  "A steady player who still slips.",
  "A good player.",
  "A strong player.",
  "The strongest search that answers in a second.",
];

/** @type {Record<string, (argument: string) => string>} */
const DESCRIPTIONS = {
  level: (number) => `${LEVELS[Number(number) - 1] ?? ""} It varies its play.`,
  easy: () => "Looks two moves ahead, and slips one time in four.",
  challenging: () => "Looks four moves ahead, and sometimes slips. It has no network, and is weaker than the high levels.",
  complex: () => "Another name for perfect.",
  perfect: () => "Solves the position, and never gives away a win or a draw.",
  random: () => "Plays any legal move.",
  threatening: (share) => `Blocks a threat ${Math.round(100 * Number(share))}% of the time, and otherwise plays at random.`,
  strategic: (share) => `Follows rules of thumb ${Math.round(100 * Number(share))}% of the time, and otherwise plays at random.`,
  minimax: (depth) => `Looks ${depth} moves ahead.`,
  mcts: (playouts) => `Plays ${Number(playouts).toLocaleString("en")} random games before each move.`,
  search: (evaluations) => `A trained network that looks at ${evaluations} positions before each move.`,
  pretrained: () => "The trained network that comes with the program. It does not look ahead, and always answers alike.",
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
  if (/^level:\d$/.test(agent)) return agent.replace("level:", "Level ");
  return agent.startsWith(SEARCH) ? `${agentLabel(agent.slice(SEARCH.length))}, with search` : agent.replace(/^runs\//, "");
}

/** The network that an agent plays by, if any. @param {string} agent */
export const networkOf = (agent) => agent.match(/^(?:search:[^:]*:)?(runs\/.*|pretrained)$/s)?.[1];

/** The user's own come first, the newest ahead. Smoke runs and sweeps' trials come last. @param {Catalogue} catalogue @param {Position} position */
export function trainedAgents({ runs, groups }, { game, has_pretrained }) {
  const names = (/** @type {Run[]} */ some) => some.filter((run) => run.game === game && run.is_playable && run.updates > 0).map((run) => `runs/${run.name}`);
  const trials = groups.flatMap(({ sweep, begun }) => (sweep ? begun.map(({ run }) => run) : []));
  return [...names(runs.filter((run) => !run.smoke)), ...(has_pretrained ? [PRETRAINED] : []), ...names(runs.filter((run) => run.smoke)), ...names(trials)];
}

/** The user's newest agent, or else a middling level. @param {Catalogue} catalogue @param {Position} position */
export function usualOpponent(catalogue, position) {
  const newest = trainedAgents(catalogue, position)[0] ?? "challenging";
  return newest === PRETRAINED ? position.usual_level : newest;
}

/** The network that gives the values in a game between these. @param {string[]} players */
export const adviserAmong = (players) => players.map((player) => (/^level:/i.test(player) ? PRETRAINED : networkOf(player))).find(Boolean);

/** @param {Catalogue} catalogue */
export const usualGame = ({ runs, games }) => runs.find((run) => run.is_playable && run.updates > 0 && !run.smoke)?.game ?? games[0];
