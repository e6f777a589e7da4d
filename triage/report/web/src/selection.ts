// Resolves the URL parameters to a profile, a sample type, a time range and a base to compare with. A missing or
// invalid parameter gets the default of `cprof-triage top`: all windows together, or the last snapshot.

import type { Data, Profile, SampleType, Target } from "./data";
import * as format from "./format";
import { secondsOf, totalOf, samplesOf, type Slice, type Sum, type Sample } from "./stacks";
import type { UrlParams } from "./url_params";

export interface ProfileSelection {
  data: Data;
  target: Target;
  slice: Slice;
  type: SampleType;
  /** The first and last of the profile's pieces that are selected, counted from 1. */
  from: number;
  to: number;
  total: number;
  /** What the slice is compared with. `factor` scales the base's values to the slice's duration. */
  base?: { slice: Slice; factor: number; total: number };
  samples: Sample[];
}

export function selectedTarget(data: Data, params: UrlParams): Target {
  return data.targets.find((target) => target.name === params.target) ?? data.targets[0];
}

/** The profile's kind, with a number appended if the target has several of that kind. */
export function profileName(target: Target, profile: Profile): string {
  const position = target.profiles.filter((other) => other.kind === profile.kind).indexOf(profile);
  return position > 0 ? `${profile.kind}-${position + 1}` : profile.kind;
}

export function profileNamed(target: Target, name?: string): Profile | undefined {
  return target.profiles.find((profile) => profileName(target, profile) === name);
}

/** Parses a position from 1 to `count`. Returns undefined for anything else. */
function parsePosition(text: string | undefined, count: number): number | undefined {
  const number = Number(text);
  return Number.isInteger(number) && number >= 1 && number <= count ? number : undefined;
}

function pieceRange(profile: Profile, params: UrlParams): [number, number] {
  const count = profile.pieces.length;
  const to = parsePosition(params.to, count) ?? count;
  if (profile.span !== "window") return [to, to];
  const from = parsePosition(params.from, count) ?? 1;
  return [Math.min(from, to), to];
}

/** The default slice of another target's profile with the same kind and sample type. */
function matchingSlice(slice: Slice, other: { profiles: Profile[] }): Slice | undefined {
  const wanted = slice.profile.types[slice.type];
  for (const profile of other.profiles) {
    const type = profile.types.findIndex(({ name, scale }) => name === wanted.name && scale === wanted.scale);
    if (profile.kind === slice.profile.kind && profile.span === slice.profile.span && type >= 0)
      return { profile, type, pieces: profile.pieces.slice(pieceRange(profile, {})[0] - 1) };
  }
  return undefined;
}

/**
 * The baseline and the other targets that a slice can be compared with, keyed by their value of the `base` parameter.
 */
export function otherBases(data: Data, target: Target, slice: Slice): Map<string, Slice> {
  const bases = new Map<string, Slice>();
  const baseline = target.baseline && matchingSlice(slice, target.baseline);
  if (baseline) bases.set("baseline", baseline);
  for (const other of data.targets) {
    if (other === target) continue;
    const base = matchingSlice(slice, other);
    if (base) bases.set(`@${other.name}`, base);
  }
  return bases;
}

/** The ratio of the two durations or, if either is unknown, of the numbers of pieces. */
function scaleFactor(slice: Slice, base: Slice): number {
  if (secondsOf(slice) && secondsOf(base)) return secondsOf(slice) / secondsOf(base);
  return slice.pieces.length / base.pieces.length;
}

function baseOf(data: Data, slice: Slice, params: UrlParams): ProfileSelection["base"] {
  const position = parsePosition(params.base, slice.profile.pieces.length);
  let base: Slice | undefined;
  if (position) base = { ...slice, pieces: [slice.profile.pieces[position - 1]] };
  else base = otherBases(data, selectedTarget(data, params), slice).get(params.base ?? "");
  if (!base) return undefined;
  const factor = scaleFactor(slice, base);
  return { slice: base, factor, total: totalOf(base) * factor };
}

let cached: { key: string; selection: ProfileSelection } | undefined;

/** Returns undefined if the target has no profile. The last result is cached. */
export function selectProfile(data: Data, params: UrlParams): ProfileSelection | undefined {
  const key = JSON.stringify([params.target, params.profile, params.type, params.from, params.to, params.base]);
  if (cached?.key === key) return cached.selection;
  const target = selectedTarget(data, params);
  const profile = profileNamed(target, params.profile) ?? target.profiles.at(0);
  if (!profile) return undefined;
  const typeIndex = profile.types.findIndex((type) => type.name === params.type);
  const [from, to] = pieceRange(profile, params);
  const slice = {
    profile,
    pieces: profile.pieces.slice(from - 1, to),
    type: typeIndex < 0 ? profile.defaultType : typeIndex,
  };
  const base = baseOf(data, slice, params);
  const samples = samplesOf(slice, base?.slice, base?.factor);
  const selection = {
    data,
    target,
    slice,
    type: profile.types[slice.type],
    from,
    to,
    total: totalOf(slice),
    base,
    samples,
  };
  cached = { key, selection };
  return selection;
}

/** Formats a value with its share of the total, as in "1.5s (43.0%)". */
export function formatWithShare(selection: ProfileSelection, value: number): string {
  return `${format.amount(value, selection.type)} (${format.share(value, selection.total)})`;
}

export function formatChange(selection: ProfileSelection, sum: Sum): string {
  return format.signed(format.amount(Math.round(sum.value - sum.base), selection.type));
}

/** Formats a function's share of the profile's growth. Returns "" without a base, or if the share is not in (0, 1]. */
export function formatGrowthShare(selection: ProfileSelection, sum: Sum): string {
  const growth = selection.base ? selection.total - selection.base.total : 0;
  const part = sum.value - sum.base;
  return growth > 0 && part > 0 && part <= growth ? format.share(part, growth) : "";
}

/** Formats a value with its share, and with its change if there is a base. */
export function formatSum(selection: ProfileSelection, sum: Sum): string {
  const text = formatWithShare(selection, sum.value);
  return selection.base
    ? `${text}, ${formatChange(selection, sum)} from ${format.amount(sum.base, selection.type)}`
    : text;
}
