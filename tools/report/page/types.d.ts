// What the C++ side writes into a page, and the libraries that the page carries. JSON gives null for NaN.

declare const Chart: any;
declare const THREE: any;

type Point = { x: number; y: number | null; name?: string };
type Position = [number, number, number];

interface Table {
  title: string;
  header: string[];
  rows: { text: string; best: boolean; failed: boolean; link: string }[][];
  notes: string[];
}

interface GraphNode {
  name: string;
  plugin: string;
  role: string;
  inputs: { input: string; from: string }[];
}

interface Summary {
  recording: string;
  frames: number;
  lost_frames: number;
  loops: number;
  threads: number;
  data_s: number;
  path_m: number;
  estimator_ms_mean: number;
  estimator_ms_p99: number;
  peak_rss_mb: number;
  interrupted: boolean;
  notes: string[];
  faults: Record<string, number>;
  graph: GraphNode[];
}

interface Column {
  name: string;
  values: (number | null)[];
}

interface Run {
  name: string;
  summary: Summary;
  path: Position[];
  /** The two ends of each loop, in turn. */
  loops: Position[];
  /** From the truth, or without one from the first run. */
  errors: Point[];
  columns: Column[];
  ate_m?: number;
  end_to_start_m: number;
  notes: string[];
}

interface PackedMap {
  run: string;
  origin: Position;
  step: number;
  positions: string;
  colours: string;
  total: number;
}

interface RunPage {
  version: string;
  verdict: string[];
  table?: Table;
  differences: Table;
  truth?: Position[];
  runs: Run[];
  map?: PackedMap;
}

interface Series {
  name: string;
  colour: string;
  points: Point[];
  /** Chart.js dataset options. */
  style?: object;
}

interface Axes {
  x?: string;
  y: string;
  logX?: boolean;
  logY?: boolean;
  /** Chart.js scale options. */
  xOptions?: object;
  yOptions?: object;
  size?: "tall" | "short";
  plugins?: object[];
}

interface Curve {
  name: string;
  points: Point[];
}

interface BenchPage {
  version: string;
  name: string;
  description: string;
  facts: string;
  verdict: string[];
  tables: Table[];
  sweeps: { title: string; key: string; labels: string[]; curves: Curve[] }[];
  /** Error against time per frame: a point for each recording. */
  tradeoff: Curve[];
  runs: Table;
}
