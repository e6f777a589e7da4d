// The JSON document that triage/report/html embeds in the page, and its decoder.
// Times are Unix seconds, and 0 means unknown. A function is an index into `names`, `shortNames` and `roles`.

export type Unit = "number" | "seconds" | "bytes" | "percent";
export type Role = "own" | "library" | "runtime" | "gc" | "pruned";

export interface Finding {
  rule: string;
  kind: string;
  severity: "critical" | "warning" | "info";
  target: string;
  culprit: string;
  title: string;
  evidence: { text: string; file: string }[];
  stack: string[];
  trend: number[];
  advice: string;
  link: string;
  reproduce: string;
  effects: Finding[];
  alike?: Finding[];
}

/** Unknown numbers are null. */
export interface ServedRequest {
  target: string;
  request: string;
  rate: number | null;
  mean_s: number | null;
  p50_s: number | null;
  p99_s: number | null;
  error_share: number | null;
  in_flight: number | null;
  clients: string[];
}

export interface TimelineEvent {
  time: string | null;
  target: string;
  text: string;
}

/** What `--format json` prints. */
export interface Report {
  bundle: { path: string; layout: string; targets: { name: string; service: string; version: string }[] };
  verdict: "critical" | "warning" | "healthy" | "insufficient";
  follow_up?: string;
  findings: Finding[];
  changes?: { topic: string; target: string; name: string | null; title: string }[];
  glance: { requests: ServedRequest[]; request_count: number; timeline: TimelineEvent[]; event_count: number };
  skipped: { rule: string; target: string; reason: string }[];
  problems: { file: string; message: string }[];
}

export interface SampleType {
  name: string;
  unit: Unit;
  /** Multiplying a sample value by this converts it to `unit`. */
  scale: number;
}

/** A snapshot, or one or more neighbouring windows. */
export interface Piece {
  time: number;
  end: number;
  /** The time that its windows cover. */
  seconds: number;
  files: string[];
  /** The leaf node of each stack. `values[type][i]` belongs to `nodes[i]`, and `totals[type]` is their total. */
  nodes: number[];
  values: number[][];
  totals: number[];
  /** Windows only: the values of stacks that lack their innermost caller's frame, by that caller and sample type. */
  hidden: { function: number; values: number[] }[];
}

export interface Profile {
  kind: string;
  span: "window" | "snapshot" | "cumulative";
  types: SampleType[];
  defaultType: number;
  /** A delta-encoded call tree with root 0. Node n is a call of `functions[n - 1]` from node `n - steps[n - 1]`. */
  steps: number[];
  functions: number[];
  /** How many stacks end early, in a frame with the role "pruned". */
  pruned: number;
  /** How many windows or snapshots the bundle has. There may be fewer pieces. */
  captured: number;
  pieces: Piece[];
}

/** Goroutines with the same stack. `counts` has one entry for each snapshot. */
export interface GoroutineGroup {
  counts: number[];
  state: string;
  creator: string;
  minutes: number;
  /** The innermost of `depth` frames, leaf first, and the file and line of each. */
  stack: number[];
  places: string[];
  depth: number;
}

export interface Points {
  times: number[];
  values: number[];
}

export interface Series extends Points {
  name: string;
  labels: string;
  counter: boolean;
  /** The seconds within which each value was counted, or 0. */
  window: number;
}

export interface LogTemplate {
  text: string;
  example: string;
  file: string;
  level: string;
  count: number;
  first: number;
  last: number;
}

export interface Log {
  lines: number;
  templates: LogTemplate[];
  templateCount: number;
  requests: { method: string; pattern: string; client: string; count: number; seconds: number }[];
  requestCount: number;
  /** Lines a second by level, in steps of `step` seconds from `start`. */
  rates: Record<string, number[] | undefined>;
  start: number;
  step: number;
}

export interface Target {
  name: string;
  absent: { capture: string; reason: string }[];
  profiles: Profile[];
  profilesLeftOut: number;
  /** The matching target in the bundle that `--baseline` names. */
  baseline?: { profiles: Profile[] };
  goroutines?: { totals: number[]; groups: GoroutineGroup[]; groupCount: number };
  metrics: Record<string, Points | undefined>;
  series: Series[];
  seriesLeftOut: number;
  log?: Log;
}

export interface Data {
  version: string;
  report: Report;
  heading: string;
  /** The relative URL of the index that lists this report, or "". */
  indexLink: string;
  /** Details of the collection, such as the ticket and the note, by label. */
  occasion: Record<string, string>;
  glance: { label: string; text: string }[];
  fine: string;
  unchecked: string;
  verdictReason: string;
  /** With a baseline: how much has changed, and what could not be compared. */
  comparison?: string;
  uncompared?: string;
  /** The rules whose trends are sizes. */
  trendsInBytes: string[];
  files: { path: string; size: number; time: number; content: string; note: string }[];
  fileCount: number;
  names: string[];
  shortNames: string[];
  roles: Role[];
  targets: Target[];
}

const CONTROL_CHARACTERS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Escapes control and bidi characters as the text report does, so that they can't hide or reorder nearby text. */
export function escapeControls(text: string): string {
  return text.replace(CONTROL_CHARACTERS, (character) => {
    if (character in NAMED_ESCAPES) return NAMED_ESCAPES[character];
    const code = character.charCodeAt(0);
    if (code < 0x80) return `\\x${code.toString(16).padStart(2, "0")}`;
    return `\\u${code.toString(16).padStart(4, "0")}`;
  });
}

function escapeStrings(value: unknown): unknown {
  if (typeof value === "string") return escapeControls(value);
  if (typeof value !== "object" || !value) return value;
  // Arrays of numbers are most of the document, and have nothing to escape.
  if (Array.isArray(value) && typeof value[0] === "number") return value;
  const object = value as Record<string, unknown>;
  for (const key of Object.keys(object)) object[key] = escapeStrings(object[key]);
  return object;
}

/** Decodes base64 of gzipped JSON. Every string in the result is safe to show as text. */
export async function decodeData(encoded: string): Promise<Data> {
  const binary = atob(encoded);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
  const plain = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return escapeStrings(await new Response(plain).json()) as Data;
}
