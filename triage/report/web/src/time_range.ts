// The bar above the timelines: the chosen range of time, and links to the profiles that cover it.

import type { Profile, Target } from "./data";
import { button, html } from "./dom";
import * as format from "./format";
import { profileName } from "./selection";
import { navigate, linkTo, type UrlParams } from "./url_params";

export type Range = [start: number, end: number];

/** The URL parameters that select some of a profile's pieces, and a label for their time. */
interface Coverage {
  params: UrlParams;
  text: string;
}

export function selectedRange(params: UrlParams): Range | undefined {
  const start = Number(params.start);
  const end = Number(params.end);
  const isValid = end > start && format.dateTime(start) && format.dateTime(end);
  return isValid ? [start, end] : undefined;
}

export function goToRange(start: number, end: number): void {
  navigate({ start: start.toFixed(2), end: end.toFixed(2) });
}

/** The positions of the pieces that have a time and pass `test`. */
function positionsWhere({ pieces }: Profile, test: (time: number, end: number) => boolean): number[] {
  return pieces.flatMap(({ time, end }, i) => (time && test(time, end) ? [i] : []));
}

function overlappingWindows(profile: Profile, [start, end]: Range): Coverage | undefined {
  const found = positionsWhere(profile, (time, pieceEnd) => time < end && pieceEnd > start);
  if (!found.length) return undefined;
  const [first, last] = [found[0], found[found.length - 1]];
  const span = `${format.timeOfDay(profile.pieces[first].time)}–${format.timeOfDay(profile.pieces[last].end)}`;
  return {
    params: { from: String(first + 1), to: String(last + 1) },
    text: profile.pieces.length === 1 ? `${span} (its only window)` : span,
  };
}

/** The last snapshot in the range, or else the nearest. */
function nearestSnapshot(profile: Profile, [start, end]: Range): Coverage | undefined {
  const distance = (i: number) => Math.max(0, start - profile.pieces[i].time, profile.pieces[i].time - end);
  const timed = positionsWhere(profile, () => true);
  const best = timed.sort((a, b) => distance(a) - distance(b) || b - a).at(0);
  if (best === undefined) return undefined;
  const text = `at ${format.timeOfDay(profile.pieces[best].time)}${distance(best) > 0 ? " (nearest)" : ""}`;
  return { params: { to: String(best + 1) }, text };
}

/** A cumulative profile counts from the process's start, so a range is the difference of the snapshots around it. */
function snapshotsAround(profile: Profile, [start, end]: Range): Coverage | undefined {
  const first = positionsWhere(profile, (time) => time <= start).at(-1) ?? 0;
  const last = positionsWhere(profile, (time) => time >= end).at(0) ?? profile.pieces.length - 1;
  if (first >= last || !profile.pieces[first].time) return nearestSnapshot(profile, [start, end]);
  return {
    params: { base: String(first + 1), to: String(last + 1) },
    text: `${format.timeOfDay(profile.pieces[first].time)}–${format.timeOfDay(profile.pieces[last].time)}`,
  };
}

const COVERAGE_BY_SPAN = { window: overlappingWindows, snapshot: nearestSnapshot, cumulative: snapshotsAround };

function profileLinks(target: Target, range: Range): HTMLElement {
  const links = [];
  const uncovered = [];
  for (const profile of target.profiles) {
    const name = profileName(target, profile);
    const coverage = COVERAGE_BY_SPAN[profile.span](profile, range);
    if (!coverage) {
      uncovered.push(name);
      continue;
    }
    const href = linkTo({ view: "flame", target: target.name, profile: name, ...coverage.params });
    links.push(html("a", { id: `profile-${name}`, href }, `${name} `, html("small", {}, coverage.text)));
  }
  return html(
    "div",
    { class: "links" },
    links.length > 0 && "Flame graphs:",
    ...links,
    uncovered.length > 0 && html("span", { class: "hint" }, `No profile of this time: ${uncovered.join(", ")}`),
  );
}

/** Reads "2026-03-01 10:00:30" as UTC. The seconds are optional, and so is the date, which is then that of `near`. */
function parseTime(text: string, near: number): number {
  const parts = /^(?:(\d{4}-\d\d-\d\d)[ T])?(\d\d?):(\d\d(?::\d\d(?:\.\d+)?)?)Z?$/.exec(text.trim());
  if (!parts) return NaN;
  const date = parts.at(1) ?? format.dateTime(near).slice(0, 10);
  return Date.parse(`${date}T${parts[2].padStart(2, "0")}:${parts[3]}Z`) / 1000;
}

/** A text field for one end of the range. `rangeWith` returns the range that results from a typed time. */
function timeField(label: string, time: number, rangeWith: (time: number) => Range): HTMLElement {
  const id = `time-${label.toLowerCase()}`;
  const input = html("input", { id, type: "text", value: format.dateTime(time), size: 19, spellcheck: "false" });
  input.addEventListener("input", () => input.setCustomValidity(""));
  input.addEventListener("change", () => {
    const [start, end] = rangeWith(parseTime(input.value, time));
    if (start < end) {
      goToRange(start, end);
      return;
    }
    input.setCustomValidity(`Give a time within the capture, such as ${format.timeOfDay(time)}.`);
    input.reportValidity();
  });
  return html("span", {}, html("label", { for: id }, label), " ", input);
}

/** `whole` is the range of all charts. A time past the other end of `chosen` resets that end. */
export function rangeBar(target: Target, whole: Range, selected?: Range): HTMLElement {
  const [start, end] = selected ?? whole;
  const fields = html(
    "div",
    { class: "range" },
    timeField("From", start, (time) => [time, time < end ? end : whole[1]]),
    timeField("To", end, (time) => [time > start ? start : whole[0], time]),
    "UTC",
    selected && button("Show all", () => navigate({ start: "", end: "" }), { id: "show-all" }),
  );
  const hint = "Drag across a chart, or type a time, to zoom in and to open the profiles of that time.";
  const actions = selected ? profileLinks(target, selected) : html("div", { class: "hint" }, hint);
  return html("div", { id: "range-bar", class: "function-bar" }, fields, actions);
}
