// The document that ../../html_*.c packs into the page. Times are seconds since 1970, and 0 is unknown.
// A function is a position in `names`, `shortNames` and `roles`.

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

/** What `--format json` prints. */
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
  /** What one of the profile's own units is worth in `unit`. */
  scale: number;
}

/** A snapshot, or one or more neighbouring windows. */
export interface Piece {
  time: number;
  end: number;
  /** The time that its windows cover. */
  seconds: number;
  files: string[];
  /** The nodes in which its stacks end; then, for each sample type, their values and the total. */
  nodes: number[];
  values: number[][];
  totals: number[];
  /** Of a window: values in stacks that lack the frame of their innermost caller: by that function, for each sample type. */
  hidden: { function: number; values: number[] }[];
}

export interface Profile {
  kind: string;
  span: "window" | "snapshot" | "cumulative";
  types: SampleType[];
  defaultType: number;
  /** A tree whose root is node 0. Node n is a call of `functions[n - 1]` from node `n - steps[n - 1]`. */
  steps: number[];
  functions: number[];
  /** How many stacks end early, in a frame with the role "pruned". */
  pruned: number;
  /** How many windows or snapshots the bundle has. There may be fewer pieces. */
  captured: number;
  pieces: Piece[];
}

export interface Group {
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

export interface Template {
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
  templates: Template[];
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
  /** Its like in the bundle that `--baseline` names. */
  baseline?: { profiles: Profile[] };
  goroutines?: { totals: number[]; groups: Group[]; groupCount: number };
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
  /** The ticket, the note and the like, by their labels; empty where there is none. */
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

const STEERING = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Writes controls as the text report does, so that none can hide or reorder what stands around it. */
export function visible(text: string): string {
  return text.replace(STEERING, (character) => {
    const code = character.charCodeAt(0);
    const [mark, digits] = code < 0x80 ? ["\\x", 2] : ["\\u", 4];
    return NAMED_ESCAPES[character] ?? mark + code.toString(16).padStart(digits, "0");
  });
}

function makeVisible(value: unknown): unknown {
  if (typeof value === "string") return visible(value);
  if (typeof value !== "object" || !value || (Array.isArray(value) && typeof value[0] === "number")) return value;
  const holder = value as Record<string, unknown>;
  for (const key of Object.keys(holder)) holder[key] = makeVisible(holder[key]);
  return holder;
}

/** Unpacks gzip in base64. Every string in the result is safe to show as text. */
export async function unpack(encoded: string): Promise<Data> {
  const binary = atob(encoded);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
  const plain = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return makeVisible(await new Response(plain).json()) as Data;
}
