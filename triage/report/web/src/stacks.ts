// Sums a profile's stacks, with the same results as `cprof-triage top`. This file does not use the DOM.

import type { Piece, Profile } from "./data";

/** A distinct stack and its value. `base` is its value in the profile that it is compared with, or 0. */
export interface Sample {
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

export interface FunctionTotals {
  function: number;
  flat: Sum;
  cum: Sum;
}

const framesCache = new WeakMap<Profile, Map<number, number[]>>();

/** The functions from the root to a node. */
export function framesOf(profile: Profile, node: number): number[] {
  let stacks = framesCache.get(profile);
  if (!stacks) {
    stacks = new Map();
    framesCache.set(profile, stacks);
  }
  let frames = stacks.get(node);
  if (!frames) {
    frames = [];
    for (let at = node; at; at -= profile.steps[at - 1]) frames.push(profile.functions[at - 1]);
    frames.reverse();
    stacks.set(node, frames);
  }
  return frames;
}

export function totalOf(slice: Slice): number {
  return slice.pieces.reduce((sum, piece) => sum + piece.totals[slice.type], 0);
}

export function secondsOf(slice: Slice): number {
  return slice.pieces.reduce((sum, piece) => sum + piece.seconds, 0);
}

/** The value that findings attribute to `fn` in stacks that lack its frame. */
export function missingFrameValue(slice: Slice, fn: number): number {
  const rows = slice.pieces.flatMap((piece) => piece.hidden).filter((row) => row.function === fn);
  return rows.reduce((sum, row) => sum + row.values[slice.type], 0);
}

function accumulate(
  samples: Map<unknown, Sample>,
  slice: Slice,
  side: keyof Sum,
  factor: number,
  sameProfile: boolean,
): void {
  for (const piece of slice.pieces) {
    piece.values[slice.type].forEach((value, row) => {
      if (!value) return;
      const frames = framesOf(slice.profile, piece.nodes[row]);
      const key = sameProfile ? piece.nodes[row] : frames.join();
      let sample = samples.get(key);
      if (!sample) {
        sample = { frames, value: 0, base: 0 };
        samples.set(key, sample);
      }
      sample[side] += value * factor;
    });
  }
}

/** The slice's samples, merged with the base's. Frames are root first. The base's values are multiplied by `factor`. */
export function samplesOf(slice: Slice, base?: Slice, factor = 1): Sample[] {
  const samples = new Map<unknown, Sample>();
  // Within one profile, a node identifies a stack. Across two, the frames must be compared.
  const sameProfile = !base || base.profile === slice.profile;
  accumulate(samples, slice, "value", 1, sameProfile);
  if (base) accumulate(samples, base, "base", factor, sameProfile);
  return [...samples.values()];
}

/** The size to draw: the larger of value and base, so that a comparison also shows what has disappeared. */
export function sizeOf(sum: Sum): number {
  return Math.max(Math.abs(sum.value), Math.abs(sum.base));
}

export function addTo(sum: Sum, more: Sum): void {
  sum.value += more.value;
  sum.base += more.base;
}

/** The sum of the samples that contain a matching function. Each sample counts once. */
export function sumWhere(samples: Sample[], wanted: (fn: number) => boolean): Sum {
  const sum = { value: 0, base: 0 };
  for (const sample of samples) if (sample.frames.some(wanted)) addTo(sum, sample);
  return sum;
}

/** Each function's flat and cum. A sample counts once towards a function's cum, even if the function recurses. */
export function totalsByFunction(samples: Sample[]): FunctionTotals[] {
  type Row = FunctionTotals & { lastSample?: Sample };
  const rows: Row[] = [];
  const byFunction: (Row | undefined)[] = [];
  for (const sample of samples) {
    let row: Row | undefined;
    for (const fn of sample.frames) {
      row = byFunction[fn];
      if (!row) {
        row = { function: fn, flat: { value: 0, base: 0 }, cum: { value: 0, base: 0 } };
        byFunction[fn] = row;
        rows.push(row);
      }
      if (row.lastSample !== sample) addTo(row.cum, sample);
      row.lastSample = sample;
    }
    // The last row is that of the leaf.
    if (row) addTo(row.flat, sample);
  }
  return rows;
}

/** The functions that `wanted` accepts, the largest cum first. */
export function largestWhere(samples: Sample[], wanted: (fn: number) => boolean): FunctionTotals[] {
  const found = totalsByFunction(samples).filter((row) => wanted(row.function));
  return found.sort((a, b) => sizeOf(b.cum) - sizeOf(a.cum) || a.function - b.function);
}

export function inverted(samples: Sample[]): Sample[] {
  return samples.map(({ frames, value, base }) => ({ frames: frames.slice().reverse(), value, base }));
}

/** Splits each stack that contains `fn` at its outermost call. Both halves start with `fn`. */
export function splitAtFunction(samples: Sample[], fn: number): { callers: Sample[]; callees: Sample[] } {
  const callers: Sample[] = [];
  const callees: Sample[] = [];
  for (const { frames, value, base } of samples) {
    const at = frames.indexOf(fn);
    if (at < 0) continue;
    callers.push({ frames: frames.slice(0, at + 1).reverse(), value, base });
    callees.push({ frames: frames.slice(at), value, base });
  }
  return { callers, callees };
}
