// Form controls, and the heading, notes and function bar that the profile views share.

import type { Piece } from "./data";
import { add, button, html, note, type Child } from "./dom";
import * as format from "./format";
import {
  formatChange,
  formatSum,
  otherBases,
  formatWithShare,
  profileName,
  formatGrowthShare,
  type ProfileSelection,
} from "./selection";
import { addTo, secondsOf, sumWhere } from "./stacks";
import { sharedParams, navigate, currentParams, linkTo, updateUrl, type UrlParams } from "./url_params";

const SEARCH_DEBOUNCE_MS = 100;

type Option = [value: string, label: string];

export function dropdown(
  label: string,
  options: Option[],
  selected: string,
  onChange: (value: string) => void,
): HTMLElement {
  const select = html("select", { id: `pick-${label.toLowerCase().replaceAll(" ", "-")}` });
  add(select, ...options.map(([value, text]) => html("option", { value, selected: value === selected }, text)));
  select.addEventListener("change", () => onChange(select.value));
  return html("div", { class: "field" }, html("label", { for: select.id }, label), select);
}

/** Calls `draw` at once, and again as the user types. All typing since the box got the focus is one history entry. */
export function searchBox(hint: string, draw: (search: string, typed: boolean) => void): HTMLElement {
  const value = currentParams().search ?? "";
  const input = html("input", { id: "search", type: "search", placeholder: hint, value, spellcheck: "false" });
  let historyEntry: "new" | "current" = "new";
  let timer = 0;
  input.addEventListener("focus", () => (historyEntry = "new"));
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      if (!input.isConnected || input.value === (currentParams().search ?? "")) return;
      updateUrl({ search: input.value }, historyEntry);
      historyEntry = "current";
      draw(input.value, true);
    }, SEARCH_DEBOUNCE_MS);
  });
  draw(value, false);
  return html("div", { class: "field search" }, html("label", { for: "search" }, "Search"), input);
}

export function toggle(label: string, key: keyof UrlParams, changes: UrlParams = {}): HTMLElement {
  const on = Boolean(currentParams()[key]);
  return button(label, () => navigate({ [key]: on ? "" : "1", ...changes }), { id: key, "aria-pressed": String(on) });
}

function pieceOptions(pieces: Piece[], edge: "time" | "end"): Option[] {
  return pieces.map((piece, i) => [String(i + 1), `${i + 1} · ${format.timeOfDay(piece[edge]) || piece.files[0]}`]);
}

function timeDropdowns({ slice, from, to }: ProfileSelection): Child[] {
  const { pieces, span } = slice.profile;
  if (pieces.length < 2) return [];
  if (span !== "window")
    return [dropdown("Snapshot", pieceOptions(pieces, "time"), String(to), (value) => navigate({ to: value }))];
  return [
    dropdown("From", pieceOptions(pieces, "time"), String(from), (value) =>
      navigate({ from: value, to: String(Math.max(to, Number(value))) }),
    ),
    dropdown("To", pieceOptions(pieces, "end"), String(to), (value) => navigate({ to: value })),
  ];
}

function baseDropdown({ data, target, slice }: ProfileSelection): Child {
  const { pieces } = slice.profile;
  const options: Option[] = pieces.length > 1 ? pieceOptions(pieces, "time") : [];
  for (const key of otherBases(data, target, slice).keys()) options.push([key, key.replace(/^@/, "")]);
  if (!options.length) return false;
  return dropdown("Compare with", [["", "nothing"], ...options], currentParams().base ?? "", (base) =>
    navigate({ base }),
  );
}

export function profileControls(selection: ProfileSelection): HTMLElement {
  const { target, slice, type } = selection;
  const names = target.profiles.map((profile) => profileName(target, profile));
  const types = slice.profile.types.map(({ name }) => name);
  const asOptions = (words: string[]) => words.map((word): Option => [word, word]);
  const resetParams = { type: "", from: "", to: "", base: "", zoom: "", finding: "" };
  return html(
    "div",
    { class: "controls" },
    dropdown("Profile", asOptions(names), profileName(target, slice.profile), (profile) =>
      navigate({ ...resetParams, profile }),
    ),
    types.length > 1 && dropdown("Sample type", asOptions(types), type.name, (name) => navigate({ type: name })),
    ...timeDropdowns(selection),
    baseDropdown(selection),
  );
}

function describeTime({ slice }: ProfileSelection): string {
  const { span } = slice.profile;
  const start = format.timeOfDay(slice.pieces[0].time);
  let text = "";
  if (span === "window") {
    if (secondsOf(slice)) text += ` in ${format.seconds(secondsOf(slice))}`;
    if (start) text += `, from ${start} UTC`;
  } else {
    if (span === "cumulative") text += " since the process started";
    if (start) text += `, at ${start} UTC`;
  }
  return text;
}

function describeType({ slice, type }: ProfileSelection): string {
  const { kind } = slice.profile;
  if (type.name !== kind) return `${kind} ${type.name}`;
  if (type.unit === "number") return `in the ${kind} profile`;
  return kind;
}

/** The heading with the profile's total, kind and time. */
export function profileHeading(selection: ProfileSelection): HTMLElement {
  const { slice, type, total, base } = selection;
  const isCpuTime = slice.profile.kind === "cpu" && type.unit === "seconds" && secondsOf(slice) > 0;
  let scaled = "";
  if (base && Math.abs(base.factor - 1) > 0.01) scaled = `, scaled ×${format.number(base.factor)} to the same time`;
  const words = html(
    "span",
    {},
    html("strong", {}, format.amount(total, type)),
    ` ${describeType(selection)}${describeTime(selection)}`,
    isCpuTime && ` · ${format.number((total * type.scale) / secondsOf(slice))} cores`,
    base && ` · ${formatChange(selection, { value: total, base: base.total })} against the base${scaled}`,
  );
  return html("p", { class: "heading spread" }, words);
}

/** Notes on what was left out of this profile to keep the report small. */
export function profileNotes(selection: ProfileSelection): Child[] {
  const { pruned, captured, pieces, span } = selection.slice.profile;
  const notes = [];
  if (pruned > 0) {
    const prunedValue = sumWhere(selection.samples, (fn) => selection.data.roles[fn] === "pruned").value;
    notes.push(
      note(
        `To keep this file small, the lightest ${format.count(pruned, "stack")} end early, in “(pruned)”: `,
        `${formatWithShare(selection, prunedValue)} here. `,
        "The total is exact, and a function may lack part of that amount. ",
        "cprof-triage top has every stack.",
      ),
    );
  }
  if (captured > pieces.length) {
    const count = format.number(captured);
    if (span === "window") notes.push(note(`The bundle's ${count} windows are added together into ${pieces.length}.`));
    else notes.push(note(`This file holds ${pieces.length} of the bundle's ${count} snapshots, at even steps.`));
  }
  return notes;
}

/** The selected function's cum and flat values, with links to the other views of it. */
export function functionBar(selection: ProfileSelection, fn: number): HTMLElement {
  const params = currentParams();
  const name = selection.data.names[fn];
  const flat = { value: 0, base: 0 };
  for (const sample of selection.samples) if (sample.frames.at(-1) === fn) addTo(flat, sample);
  const cum = sumWhere(selection.samples, (other) => other === fn);
  const growth = formatGrowthShare(selection, cum);
  const link = (label: string, view: string, callers?: string) => {
    const isCurrent = params.view === view && params.callers === callers && !params.zoom;
    if (isCurrent) return false;
    return html("a", { href: linkTo({ ...sharedParams(params), view, function: name, callers }) }, label);
  };
  return html(
    "div",
    { class: "function-bar" },
    html(
      "div",
      {},
      html("code", {}, name),
      html(
        "div",
        {},
        `cum ${formatSum(selection, cum)} · flat ${formatSum(selection, flat)}`,
        growth && ` · ${growth} of all growth`,
      ),
    ),
    html(
      "div",
      { class: "links" },
      link("Callers and callees", "flame", "1"),
      link("Whole flame graph", "flame"),
      link("Call graph", "graph"),
      button("Clear", () => navigate({ function: "", callers: "", zoom: "" })),
    ),
  );
}
