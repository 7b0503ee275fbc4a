// What the server sends. `positions.rs`, `runs.rs`, `openings.rs` and `review.rs` write it.

type Side = "first" | "second";
type Point = [updates: number, value: number];

interface Armies {
  reserves: [number, number];
  initiative: Side | null;
  sweeps: { attacker: Side; fallen: [cell: number, attackers: number][] }[];
  survivors: [cells: number, troops: number][];
}

interface Move {
  move: string;
  from: number | null;
  cell: number | null;
  amount: number | null;
}

interface Position {
  game: string;
  rows: number;
  columns: number;
  cell_names: string[];
  scene: {
    look: "stones" | "discs" | "troops" | "beads" | "squares" | "text";
    cells: ({ owner: Side; troops: number | null; symbol?: string } | null)[];
    line_length: number | null;
    winning_cells: number[];
    armies: Armies | null;
  };
  sides: Record<Side, string>;
  text: string;
  to_move: Side | null;
  is_roll: boolean;
  outcome: Side | "draw" | null;
  is_cut_off: boolean;
  legal: Move[];
  /** A roll has no mover. */
  history: { move: string; mover: Side | null; from: number | null; cell: number | null }[];
  explanation: string;
  levels: string[];
  usual_level: string;
  agents: string[];
  objections: (string | null)[];
  is_built_in: boolean;
  is_solvable: boolean;
  has_pretrained: boolean;
}

interface Run {
  name: string;
  state: string;
  game: string | null;
  is_playable: boolean;
  smoke: boolean;
  stage: string | null;
  updates: number;
  best: { updates: number; score: number } | null;
  progress: { stage: number; stages: number; share: number; seconds_left: number | null } | null;
  problem: string | null;
}

interface Group {
  name: string;
  sweep: string | null;
  seeds: number;
  begun: { seed: number; run: Run }[];
}

interface Catalogue {
  games: string[];
  runs: Run[];
  groups: Group[];
  runs_folder: string;
}

interface Curve {
  tag: string;
  title: string;
  is_share: boolean;
  points: Point[];
  margins: number[];
}

interface RunCurves {
  name: string;
  curves: Curve[];
  stages: [name: string, start: number][];
  config: string;
  settings: Record<string, string>;
}

interface Opening {
  move: string;
  amount: number | null;
  value: number;
  sample: [interval: [number, number], distinctGames: number] | null;
}

interface Heatmap {
  columns: string[];
  rows: number[][];
  openings: Opening[][];
}

interface ReviewedMove {
  move: string;
  mover: Side;
  rolls?: string[];
  value: number;
  best: string;
  loss: number;
  exact: boolean;
  is_mistake: boolean;
  remark: string;
}

interface Review {
  game: string;
  caveats: string[];
  summary: string;
  turning_move: number | null;
  set_up: string[];
  moves: ReviewedMove[];
}

interface ReviewQuestion {
  text: string;
  game: string;
  index: number;
  set_up: number;
}

interface Reviewed {
  review: Review;
  count: number;
  agent: string | null;
  hurried: boolean;
}

interface Answers {
  catalogue: Catalogue;
  position: Position;
  move: { move: string; hurried: boolean };
  roll: { outcomes: string[] };
  record: { text: string; file: string; extension: string };
  values: Record<string, number>;
  run: RunCurves;
  review: Reviewed;
  "perfect-openings": Heatmap;
  "opening-values": Heatmap;
  "opening-win-rates": Heatmap;
}

/** A game on the page, as its address holds it. `winner` is whoever had the winning seat when it ended, or empty if you had both. */
interface GameState {
  game: string;
  moves: string[];
  ply: number;
  players: Record<Side, string>;
  winner: string | null;
  showsValues: boolean;
  isPaused: boolean;
}

type View = (address: URLSearchParams, catalogue: Catalogue, leaving: AbortSignal) => HTMLElement;
