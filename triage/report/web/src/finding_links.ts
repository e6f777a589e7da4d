// Finds the view that shows a finding's evidence. Users can add rules, so this uses only the finding's own fields: the
// command that it suggests, the files that it cites, its culprit and its kind.

import type { Data, Finding, Piece, Profile } from "./data";
import * as format from "./format";
import { searchMatcher } from "./search";
import {
  formatChange,
  selectProfile,
  profileName,
  formatGrowthShare,
  selectedTarget,
  type ProfileSelection,
} from "./selection";
import { largestWhere, sumWhere, type Sum } from "./stacks";
import type { UrlParams } from "./url_params";

/** Under this share, a culprit is too narrow to read in the whole flame graph. */
const MIN_READABLE_SHARE = 0.05;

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

/** A link to a finding's stacks in a flame graph, with the profile and function that it selects. */
export interface StackLink {
  params: UrlParams;
  selection: ProfileSelection;
  culprit: number;
  cum: Sum;
}

function withDescendants(findings: Finding[]): Finding[] {
  return findings.flatMap((finding) => [finding, ...withDescendants([...finding.effects, ...(finding.alike ?? [])])]);
}

/** The value of the `finding` URL parameter: the finding's position in a pre-order walk, from 1. */
export function findingId(data: Data, finding: Finding): string {
  return String(withDescendants(data.report.findings).indexOf(finding) + 1);
}

export function selectedFinding(data: Data, params: UrlParams): Finding | undefined {
  return params.finding ? withDescendants(data.report.findings)[Number(params.finding) - 1] : undefined;
}

/** Splits the suggested command into words, and removes the shell quoting. */
function commandWords(finding: Finding): string[] {
  const words = finding.reproduce.match(/(?:'[^']*'|\\.|[^ '\\])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
}

/** The command of cprof-triage that the finding suggests, as in "goroutines". */
export function commandOf(finding: Finding): string {
  return commandWords(finding).at(1) ?? "";
}

/** An option of that command, given as `--name value` or `--name=value`. */
export function optionOf(finding: Finding, name: string): string | undefined {
  const words = commandWords(finding);
  const at = words.indexOf(`--${name}`);
  if (at >= 0) return words[at + 1];
  return words.find((word) => word.startsWith(`--${name}=`))?.slice(`--${name}=`.length);
}

export function chartIdOf(finding: Finding): string | undefined {
  return CHARTS_BY_KIND[finding.kind];
}

/** Sorts profiles: the kind that the suggested command reads, then those that the evidence cites, then the rest. */
function sortByRelevance(finding: Finding, profiles: Profile[]): Profile[] {
  const defaultKind = commandOf(finding) === "goroutines" ? "goroutine" : "";
  const kind = optionOf(finding, "profile") ?? defaultKind;
  const isCited = (piece: Piece) => finding.evidence.some(({ file }) => piece.files.includes(file));
  const rank = (profile: Profile) => {
    if (profile.kind === kind) return 0;
    if (profile.pieces.some(isCited)) return 1;
    return 2;
  };
  return [...profiles].sort((a, b) => rank(a) - rank(b));
}

/** The functions whose stacks the finding is about: those that its command focuses on, or else its culprit. */
function subjectOf(data: Data, finding: Finding): (fn: number) => boolean {
  const focus = optionOf(finding, "focus");
  const matches = data.names.map(focus ? searchMatcher(focus) : (name) => name === finding.culprit);
  return (fn) => matches[fn];
}

/** Whether `text` contains `figure` by itself: not as a rate, and not as part of a longer number. */
function hasFigure(text: string, figure: string): boolean {
  const escaped = figure.replaceAll(".", "\\.");
  return new RegExp(`(?<![\\w.,])${escaped}(?![\\w%/]|[.,]\\d)`).test(text);
}

/** Whether the finding's title or one of its first two lines has this figure. */
export function mentionsFigure(finding: Finding, figure: string): boolean {
  const texts = [finding.title, ...finding.evidence.slice(0, 2).map(({ text }) => text)];
  return texts.some((text) => hasFigure(text, figure));
}

/** Whether the finding has a figure that the page shows for this selection. */
export function mentionsSelection(finding: Finding, selection: ProfileSelection): boolean {
  const sum = sumWhere(selection.samples, subjectOf(selection.data, finding));
  if (!sum.value) return false;
  const figures = [format.share(sum.value, selection.total), format.amount(sum.value, selection.type)];
  if (selection.base) figures.push(formatChange(selection, sum).replace("+", ""), formatGrowthShare(selection, sum));
  return figures.some((figure) => figure && mentionsFigure(finding, figure));
}

/** The URL parameters for the finding's time: the piece that its command names, or else one that has its number. */
function timeParams(data: Data, finding: Finding, profile: Profile, params: UrlParams): UrlParams {
  const time = optionOf(finding, "snapshot");
  const index = profile.pieces.findIndex((piece) => piece.time && time?.includes(format.timeOfDay(piece.time)));
  if (index >= 0) return { from: String(index + 1), to: String(index + 1) };
  if (profile.span === "window" || profile.pieces.length < 2) return {};
  if (finding.trend.length === profile.pieces.length) {
    const quoted = finding.trend.map((count) => hasFigure(finding.title, format.number(count))).lastIndexOf(true);
    if (quoted >= 0) return { to: String(quoted + 1) };
  }
  const matchesFinding = (candidate: UrlParams) => {
    const selection = selectProfile(data, { ...params, ...candidate });
    return selection && mentionsSelection(finding, selection);
  };
  const lastSnapshot = {};
  const growthSinceFirst = { base: "1" };
  if (matchesFinding(lastSnapshot)) return lastSnapshot;
  if (matchesFinding(growthSinceFirst)) return growthSinceFirst;
  const countsFromStart = profile.span === "cumulative" || params.type?.startsWith("alloc_");
  return countsFromStart ? growthSinceFirst : lastSnapshot;
}

function stackLinkInProfile(data: Data, finding: Finding, profile: Profile): StackLink | undefined {
  const target = selectedTarget(data, finding);
  const profileParams = {
    target: target.name,
    profile: profileName(target, profile),
    type: optionOf(finding, "sample-index"),
  };
  const params = { ...profileParams, ...timeParams(data, finding, profile, profileParams) };
  const selection = selectProfile(data, params);
  if (!selection) return undefined;
  const isSubject = subjectOf(data, finding);
  const found = largestWhere(selection.samples, (fn) => isSubject(fn) || data.names[fn] === finding.culprit);
  const shown = found.find((row) => data.names[row.function] === finding.culprit) ?? found.at(0);
  if (!shown?.cum.value) return undefined;
  // A lock's holder is the culprit, but the finding counts the waiters, which only the focus matches.
  const subject = sumWhere(selection.samples, isSubject);
  const search = subject.value && subject.value !== shown.cum.value ? optionOf(finding, "focus") : "";
  const isNarrow = Math.abs(shown.cum.value) < selection.total * MIN_READABLE_SHARE;
  const highlight = { function: data.names[shown.function], search, callers: isNarrow && !search ? "1" : "" };
  return {
    params: { ...params, ...highlight, view: "flame", finding: findingId(data, finding) },
    selection,
    culprit: shown.function,
    cum: shown.cum,
  };
}

/** Returns undefined if no profile has the finding's stacks. */
export function findStackLink(data: Data, finding: Finding): StackLink | undefined {
  if (!data.names.includes(finding.culprit) && !optionOf(finding, "focus")) return undefined;
  for (const profile of sortByRelevance(finding, selectedTarget(data, finding).profiles)) {
    const stackLink = stackLinkInProfile(data, finding, profile);
    if (stackLink) return stackLink;
  }
  return undefined;
}
