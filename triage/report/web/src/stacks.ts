// Adding a profile's stacks up, with the numbers that `cprof-triage top` gives. Nothing here touches the page.

import type { Piece, Profile } from "./data";

/** A distinct stack. `base` is its value in what it is being compared with, or 0. */
export interface Trace {
  frames: readonly number[];
  value: number;
  base: number;
}

/** Some of a profile's pieces, in one sample type. */
export interface Slice {
  profile: Profile;
  pieces: Piece[];
  type: number;
}

export interface Sum {
  value: number;
  base: number;
}

export interface Tally {
  function: number;
  flat: Sum;
  cum: Sum;
}

const known = new WeakMap<Profile, Map<number, number[]>>();

/** The functions from the root to a node. */
export function framesOf(profile: Profile, node: number): number[] {
  const stacks = known.get(profile) ?? new Map<number, number[]>();
  let frames = stacks.get(node);
  if (!frames) {
    frames = [];
    for (let at = node; at; at -= profile.steps[at - 1]) frames.push(profile.functions[at - 1]);
    known.set(profile, stacks.set(node, frames.reverse()));
  }
  return frames;
}

export function totalOf(slice: Slice): number {
  return slice.pieces.reduce((sum, piece) => sum + piece.totals[slice.type], 0);
}

export function secondsOf(slice: Slice): number {
  return slice.pieces.reduce((sum, piece) => sum + piece.seconds, 0);
}

/** What findings count for `fn` although the stacks lack its frame. */
export function hiddenValue(slice: Slice, fn: number): number {
  const rows = slice.pieces.flatMap((piece) => piece.hidden).filter((row) => row.function === fn);
  return rows.reduce((sum, row) => sum + row.values[slice.type], 0);
}

function pour(traces: Map<unknown, Trace>, slice: Slice, side: keyof Sum, factor: number, shared: boolean): void {
  for (const piece of slice.pieces) {
    piece.values[slice.type].forEach((value, row) => {
      if (!value) return;
      const frames = framesOf(slice.profile, piece.nodes[row]);
      const key = shared ? piece.nodes[row] : frames.join();
      let trace = traces.get(key);
      if (!trace) traces.set(key, (trace = { frames, value: 0, base: 0 }));
      trace[side] += value * factor;
    });
  }
}

/** Root first. The base's values are multiplied by `factor`. */
export function tracesOf(slice: Slice, base?: Slice, factor = 1): Trace[] {
  const traces = new Map<unknown, Trace>();
  const shared = !base || base.profile === slice.profile;
  pour(traces, slice, "value", 1, shared);
  if (base) pour(traces, base, "base", factor, shared);
  return [...traces.values()];
}

/** How much room a trace takes. In a comparison, what has gone stays in sight beside what has come. */
export function sizeOf(sum: Sum): number {
  return Math.max(Math.abs(sum.value), Math.abs(sum.base));
}

export function addTo(sum: Sum, more: Sum): void {
  sum.value += more.value;
  sum.base += more.base;
}

/** Of the traces that have such a function, each counted once. */
export function sumWhere(traces: Trace[], wanted: (fn: number) => boolean): Sum {
  const sum = { value: 0, base: 0 };
  for (const trace of traces) if (trace.frames.some(wanted)) addTo(sum, trace);
  return sum;
}

/** A trace adds to a function's cum once, however often the function is in it. */
export function tally(traces: Trace[]): Tally[] {
  const tallies: (Tally & { last?: Trace })[] = [];
  const byFunction: ((typeof tallies)[number] | undefined)[] = [];
  for (const trace of traces) {
    let one: (typeof byFunction)[number];
    for (const fn of trace.frames) {
      one = byFunction[fn];
      if (!one)
        tallies.push(
          (one = byFunction[fn] = { function: fn, flat: { value: 0, base: 0 }, cum: { value: 0, base: 0 } }),
        );
      if (one.last !== trace) addTo(one.cum, trace);
      one.last = trace;
    }
    if (one) addTo(one.flat, trace);
  }
  return tallies;
}

/** The functions that `wanted` accepts, the largest cum first. */
export function largestWhere(traces: Trace[], wanted: (fn: number) => boolean): Tally[] {
  const found = tally(traces).filter((row) => wanted(row.function));
  return found.sort((a, b) => sizeOf(b.cum) - sizeOf(a.cum) || a.function - b.function);
}

export function inverted(traces: Trace[]): Trace[] {
  return traces.map(({ frames, value, base }) => ({ frames: frames.slice().reverse(), value, base }));
}

/** The stacks that have `fn`, cut at its outermost call. Both halves start with `fn`, and lead away from it. */
export function around(traces: Trace[], fn: number): { callers: Trace[]; callees: Trace[] } {
  const callers: Trace[] = [];
  const callees: Trace[] = [];
  for (const { frames, value, base } of traces) {
    const at = frames.indexOf(fn);
    if (at < 0) continue;
    callers.push({ frames: frames.slice(0, at + 1).reverse(), value, base });
    callees.push({ frames: frames.slice(at), value, base });
  }
  return { callers, callees };
}
