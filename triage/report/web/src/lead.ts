// Where in the page a finding's evidence is. Rules are data, so this goes by what a finding says of itself: the
// command that it suggests, the files that it cites, its culprit and its kind.

import { change, choose, profileName, shareOfGrowth, targetAt, type Choice } from "./choice";
import type { Data, Finding, Profile } from "./data";
import * as format from "./format";
import { matcher, type Place } from "./place";
import { largestWhere, sumWhere, type Sum } from "./stacks";

/** Under this share, a culprit is too narrow to read in the whole flame graph. */
const READABLE_SHARE = 0.05;

const CHARTS_BY_KIND: Record<string, string | undefined> = {
  "cpu-hot": "cpu",
  "cpu-throttled": "stalls",
  "disk-io": "stalls",
  "error-storm": "log",
  "fd-growth": "descriptors",
  "gc-pressure": "cpu",
  "goroutine-pileup": "goroutines",
  "heap-growth": "memory",
  "heap-large": "memory",
  "host-cpu": "host-cpu",
  "host-memory": "host-memory",
  "host-steal": "host-cpu",
  "memory-growth": "memory",
  "oom-kill": "memory",
  panic: "log",
  restart: "memory",
  "thread-pileup": "descriptors",
};

export interface Lead {
  place: Place;
  choice: Choice;
  culprit: number;
  cum: Sum;
}

function withDescendants(findings: Finding[]): Finding[] {
  return findings.flatMap((one) => [one, ...withDescendants([...one.effects, ...(one.alike ?? [])])]);
}

/** What the key `finding` of a place calls it. */
export function findingId(data: Data, finding: Finding): string {
  return String(withDescendants(data.report.findings).indexOf(finding) + 1);
}

export function findingAt(data: Data, place: Place): Finding | undefined {
  return place.finding ? withDescendants(data.report.findings)[Number(place.finding) - 1] : undefined;
}

/** The words of the suggested command, without the shell's quotes. */
function wordsOf(finding: Finding): string[] {
  const words = finding.reproduce.match(/(?:'[^']*'|\\.|[^ '\\])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
}

/** The command of cprof-triage that the finding suggests, as in "goroutines". */
export function commandOf(finding: Finding): string {
  return wordsOf(finding).at(1) ?? "";
}

/** An option of that command, given as `--name value` or `--name=value`. */
export function optionOf(finding: Finding, name: string): string | undefined {
  const words = wordsOf(finding);
  const at = words.indexOf(`--${name}`);
  if (at >= 0) return words[at + 1];
  return words.find((word) => word.startsWith(`--${name}=`))?.slice(`--${name}=`.length);
}

export function chartIdOf(finding: Finding): string | undefined {
  return CHARTS_BY_KIND[finding.kind];
}

function likeliestFirst(finding: Finding, profiles: Profile[]): Profile[] {
  const kind = optionOf(finding, "profile") ?? (commandOf(finding) === "goroutines" ? "goroutine" : "");
  const cited = ({ pieces }: Profile) =>
    pieces.some(({ files }) => finding.evidence.some(({ file }) => files.includes(file)));
  const rank = (profile: Profile) => (profile.kind === kind ? 0 : cited(profile) ? 1 : 2);
  return [...profiles].sort((a, b) => rank(a) - rank(b));
}

/** The functions whose stacks the finding is about: those that its command focuses on, or else its culprit. */
function subjectOf(data: Data, finding: Finding): (fn: number) => boolean {
  const focus = optionOf(finding, "focus");
  const matches = data.names.map(focus ? matcher(focus) : (name) => name === finding.culprit);
  return (fn) => matches[fn];
}

/** Whether `text` has `figure` as a whole number, and not as a rate or as a part of a longer one. */
function hasFigure(text: string, figure: string): boolean {
  const escaped = figure.replaceAll(".", "\\.");
  return new RegExp(`(?<![\\w.,])${escaped}(?![\\w%/]|[.,]\\d)`).test(text);
}

/** Whether the finding's title or one of its first two lines has this figure. */
export function quotes(finding: Finding, figure: string): boolean {
  const texts = [finding.title, ...finding.evidence.slice(0, 2).map(({ text }) => text)];
  return texts.some((text) => hasFigure(text, figure));
}

/** Whether the finding has a figure that the page shows for this choice. */
export function quotesFigure(finding: Finding, choice: Choice): boolean {
  const sum = sumWhere(choice.traces, subjectOf(choice.data, finding));
  if (!sum.value) return false;
  const figures = [format.share(sum.value, choice.total), format.amount(sum.value, choice.type)];
  if (choice.base) figures.push(change(choice, sum).replace("+", ""), shareOfGrowth(choice, sum));
  return figures.some((figure) => figure && quotes(finding, figure));
}

/** The time that the finding is about: the window that its command names, or else what has its figure. */
function timeOf(data: Data, finding: Finding, profile: Profile, place: Place): Place {
  const time = optionOf(finding, "snapshot");
  const named = profile.pieces.findIndex((piece) => piece.time && time?.includes(format.clock(piece.time))) + 1;
  if (named) return { from: String(named), to: String(named) };
  if (profile.span === "window" || profile.pieces.length < 2) return {};
  if (finding.trend.length === profile.pieces.length) {
    const quoted = finding.trend.map((count) => hasFigure(finding.title, format.number(count))).lastIndexOf(true);
    if (quoted >= 0) return { to: String(quoted + 1) };
  }
  const hasIt = (candidate: Place) => {
    const choice = choose(data, { ...place, ...candidate });
    return choice && quotesFigure(finding, choice);
  };
  const growth = { base: "1" };
  const countsFromStart = profile.span === "cumulative" || place.type?.startsWith("alloc_");
  return [{}, growth].find(hasIt) ?? (countsFromStart ? growth : {});
}

function leadInProfile(data: Data, finding: Finding, profile: Profile): Lead | undefined {
  const target = targetAt(data, finding);
  const whole = { target: target.name, profile: profileName(target, profile), type: optionOf(finding, "sample-index") };
  const place = { ...whole, ...timeOf(data, finding, profile, whole) };
  const choice = choose(data, place);
  if (!choice) return undefined;
  const isSubject = subjectOf(data, finding);
  const found = largestWhere(choice.traces, (fn) => isSubject(fn) || data.names[fn] === finding.culprit);
  const shown = found.find((row) => data.names[row.function] === finding.culprit) ?? found.at(0);
  if (!shown?.cum.value) return undefined;
  // A lock's holder is the culprit, but the finding counts the waiters, which only the focus matches.
  const subject = sumWhere(choice.traces, isSubject);
  const search = subject.value && subject.value !== shown.cum.value ? optionOf(finding, "focus") : "";
  const isNarrow = Math.abs(shown.cum.value) < choice.total * READABLE_SHARE;
  const selection = { function: data.names[shown.function], search, callers: isNarrow && !search ? "1" : "" };
  return {
    place: { ...place, ...selection, view: "flame", finding: findingId(data, finding) },
    choice,
    culprit: shown.function,
    cum: shown.cum,
  };
}

/** To the finding's stacks in a flame graph; undefined if no profile has them. */
export function leadOf(data: Data, finding: Finding): Lead | undefined {
  if (!data.names.includes(finding.culprit) && !optionOf(finding, "focus")) return undefined;
  for (const profile of likeliestFirst(finding, targetAt(data, finding).profiles)) {
    const lead = leadInProfile(data, finding, profile);
    if (lead) return lead;
  }
  return undefined;
}
