// The controls above a view, and the lines that the views of a profile share.

import { change, describe, otherBases, portion, profileName, shareOfGrowth, type Choice } from "./choice";
import type { Piece } from "./data";
import { add, button, html, note, type Child } from "./dom";
import * as format from "./format";
import { carried, go, here, linkTo, remember, type Place } from "./place";
import { addTo, secondsOf, sumWhere } from "./stacks";

type Option = [value: string, label: string];

export function picker(label: string, options: Option[], chosen: string, pick: (value: string) => void): HTMLElement {
  const select = html("select", { id: `pick-${label.toLowerCase().replaceAll(" ", "-")}` });
  add(select, ...options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)));
  select.addEventListener("change", () => pick(select.value));
  return html("div", { class: "field" }, html("label", { for: select.id }, label), select);
}

/** Calls `draw` at once, and again as the reader types. Back undoes all that was typed since the box got the focus. */
export function searchBox(hint: string, draw: (search: string, typed: boolean) => void): HTMLElement {
  const value = here().search ?? "";
  const input = html("input", { id: "search", type: "search", placeholder: hint, value, spellcheck: "false" });
  let step: "new" | "current" = "new";
  let timer = 0;
  input.addEventListener("focus", () => (step = "new"));
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      if (!input.isConnected || input.value === (here().search ?? "")) return;
      remember({ search: input.value }, step);
      step = "current";
      draw(input.value, true);
    }, 100);
  });
  draw(value, false);
  return html("div", { class: "field search" }, html("label", { for: "search" }, "Search"), input);
}

export function toggle(label: string, key: keyof Place, changes: Place = {}): HTMLElement {
  const on = Boolean(here()[key]);
  return button(label, () => go({ [key]: on ? "" : "1", ...changes }), { id: key, "aria-pressed": String(on) });
}

function pieceOptions(pieces: Piece[], edge: "time" | "end"): Option[] {
  return pieces.map((piece, i) => [String(i + 1), `${i + 1} · ${format.clock(piece[edge]) || piece.files[0]}`]);
}

function timePickers({ slice, from, to }: Choice): Child[] {
  const { pieces, span } = slice.profile;
  if (pieces.length < 2) return [];
  if (span !== "window")
    return [picker("Snapshot", pieceOptions(pieces, "time"), String(to), (value) => go({ to: value }))];
  return [
    picker("From", pieceOptions(pieces, "time"), String(from), (value) =>
      go({ from: value, to: String(Math.max(to, Number(value))) }),
    ),
    picker("To", pieceOptions(pieces, "end"), String(to), (value) => go({ to: value })),
  ];
}

function basePicker({ data, target, slice }: Choice): Child {
  const { pieces } = slice.profile;
  const options = [
    ...(pieces.length > 1 ? pieceOptions(pieces, "time") : []),
    ...[...otherBases(data, target, slice).keys()].map((word): Option => [word, word.replace(/^@/, "")]),
  ];
  return (
    options.length > 0 &&
    picker("Compare with", [["", "nothing"], ...options], here().base ?? "", (base) => go({ base }))
  );
}

export function profileControls(choice: Choice): HTMLElement {
  const { target, slice, type } = choice;
  const names = target.profiles.map((profile) => profileName(target, profile));
  const types = slice.profile.types.map(({ name }) => name);
  const plain = (words: string[]) => words.map((word): Option => [word, word]);
  const afresh = { type: "", from: "", to: "", base: "", zoom: "", finding: "" };
  return html(
    "div",
    { class: "controls" },
    picker("Profile", plain(names), profileName(target, slice.profile), (profile) => go({ ...afresh, profile })),
    types.length > 1 && picker("Sample type", plain(types), type.name, (name) => go({ type: name })),
    ...timePickers(choice),
    basePicker(choice),
  );
}

function when({ slice }: Choice): string {
  const { span } = slice.profile;
  const start = format.clock(slice.pieces[0].time);
  if (span !== "window")
    return `${span === "cumulative" ? " since the process started" : ""}${start && `, at ${start} UTC`}`;
  return `${secondsOf(slice) ? ` in ${format.seconds(secondsOf(slice))}` : ""}${start && `, from ${start} UTC`}`;
}

/** Which profile this is, and how much it holds. */
export function profileHeading(choice: Choice): HTMLElement {
  const { slice, type, total, base } = choice;
  const busy = slice.profile.kind === "cpu" && type.unit === "seconds" && secondsOf(slice) > 0;
  const scaled =
    base && Math.abs(base.factor - 1) > 0.01 ? `, scaled ×${format.number(base.factor)} to the same time` : "";
  const { kind } = slice.profile;
  const what = type.name !== kind ? `${kind} ${type.name}` : type.unit === "number" ? `in the ${kind} profile` : kind;
  const words = html(
    "span",
    {},
    html("strong", {}, format.amount(total, type)),
    ` ${what}${when(choice)}`,
    busy && ` · ${format.number((total * type.scale) / secondsOf(slice))} cores`,
    base && ` · ${change(choice, { value: total, base: base.total })} against the base${scaled}`,
  );
  return html("p", { class: "heading spread" }, words);
}

/** What the file does not hold of this profile. */
export function profileNotes(choice: Choice): Child[] {
  const { pruned, captured, pieces, span } = choice.slice.profile;
  const lost = pruned ? sumWhere(choice.traces, (fn) => choice.data.roles[fn] === "pruned").value : 0;
  return [
    pruned > 0 &&
      note(
        `To keep this file small, the lightest ${format.count(pruned, "stack")} end early, in “(pruned)”: `,
        `${portion(choice, lost)} here. The total is exact, and a function may lack part of that amount. `,
        "cprof-triage top has every stack.",
      ),
    captured > pieces.length &&
      note(
        span === "window"
          ? `The bundle's ${format.number(captured)} windows are added together into ${pieces.length}.`
          : `This file holds ${pieces.length} of the bundle's ${format.number(captured)} snapshots, at even steps.`,
      ),
  ];
}

/** One function's numbers, and the ways to look at it. */
export function functionBar(choice: Choice, fn: number): HTMLElement {
  const place = here();
  const name = choice.data.names[fn];
  const flat = { value: 0, base: 0 };
  for (const trace of choice.traces) if (trace.frames.at(-1) === fn) addTo(flat, trace);
  const cum = sumWhere(choice.traces, (other) => other === fn);
  const growth = shareOfGrowth(choice, cum);
  const link = (label: string, view: string, callers?: string) =>
    !(place.view === view && place.callers === callers && !place.zoom) &&
    html("a", { href: linkTo({ ...carried(place), view, function: name, callers }) }, label);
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
        `cum ${describe(choice, cum)} · flat ${describe(choice, flat)}`,
        growth && ` · ${growth} of all growth`,
      ),
    ),
    html(
      "div",
      { class: "links" },
      link("Callers and callees", "flame", "1"),
      link("Whole flame graph", "flame"),
      link("Call graph", "graph"),
      button("Clear", () => go({ function: "", callers: "", zoom: "" })),
    ),
  );
}
