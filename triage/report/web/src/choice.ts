// From a place to the stacks that it means. Whatever the place leaves out or gets wrong falls back on the defaults of
// `cprof-triage top`: all windows together, or the last snapshot.

import type { Data, Profile, SampleType, Target } from "./data";
import * as format from "./format";
import type { Place } from "./place";
import { secondsOf, totalOf, tracesOf, type Slice, type Sum, type Trace } from "./stacks";

export interface Choice {
  data: Data;
  target: Target;
  slice: Slice;
  type: SampleType;
  /** Positions among the profile's pieces, from 1. */
  from: number;
  to: number;
  total: number;
  /** Windows of another length are scaled by `factor` to that of the slice. */
  base?: { slice: Slice; factor: number; total: number };
  traces: Trace[];
}

export function targetAt(data: Data, place: Place): Target {
  return data.targets.find((target) => target.name === place.target) ?? data.targets[0];
}

/** Its kind, with a number where the target has several of that kind. */
export function profileName(target: Target, profile: Profile): string {
  const position = target.profiles.filter((other) => other.kind === profile.kind).indexOf(profile);
  return position > 0 ? `${profile.kind}-${position + 1}` : profile.kind;
}

export function profileNamed(target: Target, name?: string): Profile | undefined {
  return target.profiles.find((profile) => profileName(target, profile) === name);
}

function position(text: string | undefined, count: number): number | undefined {
  const number = Number(text);
  return Number.isInteger(number) && number >= 1 && number <= count ? number : undefined;
}

function rangeOf(profile: Profile, place: Place): [number, number] {
  const count = profile.pieces.length;
  const to = position(place.to, count) ?? count;
  return [profile.span === "window" ? Math.min(position(place.from, count) ?? 1, to) : to, to];
}

/** The same kind and sample type in another target. */
function counterpart(slice: Slice, other: { profiles: Profile[] }): Slice | undefined {
  const wanted = slice.profile.types[slice.type];
  for (const profile of other.profiles) {
    const type = profile.types.findIndex(({ name, scale }) => name === wanted.name && scale === wanted.scale);
    if (profile.kind === slice.profile.kind && profile.span === slice.profile.span && type >= 0)
      return { profile, type, pieces: profile.pieces.slice(rangeOf(profile, {})[0] - 1) };
  }
  return undefined;
}

/** What a slice can be compared with, beside its own profile's pieces, by the words of `base`. */
export function otherBases(data: Data, target: Target, slice: Slice): Map<string, Slice> {
  const bases = new Map<string, Slice>();
  const offer = (word: string, base?: Slice) => base && bases.set(word, base);
  offer("baseline", target.baseline && counterpart(slice, target.baseline));
  for (const other of data.targets) if (other !== target) offer(`@${other.name}`, counterpart(slice, other));
  return bases;
}

function baseOf(data: Data, slice: Slice, place: Place): Choice["base"] {
  const piece = position(place.base, slice.profile.pieces.length);
  const base = piece
    ? { ...slice, pieces: [slice.profile.pieces[piece - 1]] }
    : otherBases(data, targetAt(data, place), slice).get(place.base ?? "");
  if (!base) return undefined;
  const factor =
    secondsOf(slice) && secondsOf(base) ? secondsOf(slice) / secondsOf(base) : slice.pieces.length / base.pieces.length;
  return { slice: base, factor, total: totalOf(base) * factor };
}

let latest: { key: string; choice: Choice } | undefined;

/** Undefined where the target has no profile. */
export function choose(data: Data, place: Place): Choice | undefined {
  const key = JSON.stringify([place.target, place.profile, place.type, place.from, place.to, place.base]);
  if (latest?.key === key) return latest.choice;
  const target = targetAt(data, place);
  const profile = profileNamed(target, place.profile) ?? target.profiles.at(0);
  if (!profile) return undefined;
  const named = profile.types.findIndex((type) => type.name === place.type);
  const [from, to] = rangeOf(profile, place);
  const slice = { profile, pieces: profile.pieces.slice(from - 1, to), type: named < 0 ? profile.defaultType : named };
  const base = baseOf(data, slice, place);
  const traces = tracesOf(slice, base?.slice, base?.factor);
  const choice = {
    data,
    target,
    slice,
    type: profile.types[slice.type],
    from,
    to,
    total: totalOf(slice),
    base,
    traces,
  };
  latest = { key, choice };
  return choice;
}

/** As in "1.5s (43.0%)". */
export function portion(choice: Choice, value: number): string {
  return `${format.amount(value, choice.type)} (${format.share(value, choice.total)})`;
}

export function change(choice: Choice, sum: Sum): string {
  return format.signed(format.amount(Math.round(sum.value - sum.base), choice.type));
}

/** A function's part of the whole profile's growth; "" where there is no base, or it is no part of a growth. */
export function shareOfGrowth(choice: Choice, sum: Sum): string {
  const growth = choice.base ? choice.total - choice.base.total : 0;
  const part = sum.value - sum.base;
  return growth > 0 && part > 0 && part <= growth ? format.share(part, growth) : "";
}

/** A portion, with the change where there is a base. */
export function describe(choice: Choice, sum: Sum): string {
  const text = portion(choice, sum.value);
  return choice.base ? `${text}, ${change(choice, sum)} from ${format.amount(sum.base, choice.type)}` : text;
}
