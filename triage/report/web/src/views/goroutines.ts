// The Goroutines tab: goroutines grouped by stack.

import { searchBox } from "../controls";
import type { Data, GoroutineGroup } from "../data";
import { add, html, note } from "../dom";
import { findingNote } from "../finding_note";
import * as format from "../format";
import { searchMatcher } from "../search";
import { sparkline, table, type Column } from "../table";
import { linkTo } from "../url_params";
import { trackOpen } from "../view_state";
import type { ViewContext, View } from "./view";

const COUNTS_REMARK =
  "The counts below are those of the last snapshot, " +
  "and include every goroutine that the search matches, waiting or not.";

const lastCount = (counts: number[]) => counts[counts.length - 1];
const growth = (counts: number[]) => lastCount(counts) - counts[0];

/** The innermost application function, or else the goroutine's entry function. */
function waitSite(data: Data, group: GoroutineGroup): number | undefined {
  return group.stack.find((fn) => data.roles[fn] === "own") ?? group.stack.at(-1);
}

function stackOf({ data, target }: ViewContext, group: GoroutineGroup): HTMLElement {
  const frames = group.stack.map((fn, i) => {
    const href = linkTo({
      view: "flame",
      target: target.name,
      profile: "goroutine",
      function: data.names[fn],
      callers: "1",
    });
    const name = html("a", { href, title: data.names[fn] }, html("code", {}, data.shortNames[fn]));
    return html(
      "li",
      { class: fn === waitSite(data, group) && "culprit" },
      name,
      " ",
      html("small", {}, group.places[i]),
    );
  });
  const more =
    group.depth > frames.length && html("li", {}, `and ${format.count(group.depth - frames.length, "more frame")}`);
  return html(
    "ol",
    { class: "stack" },
    ...frames,
    more,
    group.creator && html("li", {}, "started by ", html("code", {}, group.creator)),
  );
}

function whereCell(context: ViewContext, group: GoroutineGroup, open: boolean): HTMLElement {
  const { shortNames } = context.data;
  const site = waitSite(context.data, group);
  const inner = site !== group.stack[0] && html("small", {}, ` in ${shortNames[group.stack[0]]}`);
  const cell = html(
    "details",
    {},
    html("summary", {}, html("code", {}, site === undefined ? "no stack" : shortNames[site]), inner),
  );
  const key = `group ${context.target.name} ${context.target.goroutines?.groups.indexOf(group)}`;
  trackOpen(cell, key, open, () => add(cell, stackOf(context, group)));
  return cell;
}

function columnsOf(context: ViewContext, groups: GoroutineGroup[], openStacks: boolean): Column<GoroutineGroup>[] {
  const growthCell = ({ counts }: GoroutineGroup) =>
    html("span", { class: growth(counts) > 0 && "up" }, format.signed(format.number(growth(counts))));
  const columns: Column<GoroutineGroup>[] = [
    { name: "count", class: "number", key: ({ counts }) => lastCount(counts) },
  ];
  if (groups.some(({ counts }) => counts.length > 1)) {
    columns.push(
      { name: "growth", class: "number", key: ({ counts }) => growth(counts), cell: growthCell },
      {
        name: "over time",
        class: "extra",
        key: ({ counts }) => Math.max(...counts),
        cell: ({ counts }) => sparkline(counts),
      },
    );
  }
  columns.push({ name: "state", class: "extra", key: (group) => group.state });
  if (groups.some(({ minutes }) => minutes)) {
    columns.push({
      name: "longest wait",
      class: "number extra",
      key: (group) => group.minutes,
      cell: ({ minutes }) => (minutes ? `${format.number(minutes)} min` : ""),
    });
  }
  columns.push({
    name: "where",
    class: "wide",
    key: (group) => context.data.shortNames[waitSite(context.data, group) ?? -1] ?? "",
    cell: (group) => whereCell(context, group, openStacks),
  });
  return columns;
}

function draw(context: ViewContext): void {
  const { root, data, target, params } = context;
  if (!target.goroutines) return;
  const { totals, groups, groupCount } = target.goroutines;
  const container = html("div");
  const result = html("output", { id: "matched" });
  const search = (text: string) => {
    const matches = searchMatcher(text);
    const kept = groups.filter(
      (group) => matches(group.state) || matches(group.creator) || group.stack.some((fn) => matches(data.names[fn])),
    );
    const count = kept.reduce((sum, group) => sum + lastCount(group.counts), 0);
    result.textContent = text && `Matched: ${format.number(count)} in ${format.count(kept.length, "group")}`;
    container.replaceChildren(table("Goroutine groups", columnsOf(context, groups, kept.length <= 3), kept, "count"));
  };
  const since = totals.length > 1 && `, ${format.signed(format.number(growth(totals)))} since the first snapshot`;
  add(
    root,
    html("div", { class: "controls" }, searchBox("function or state", search), result),
    findingNote(data, params, totals.length > 1 ? COUNTS_REMARK : ""),
    html(
      "p",
      { class: "heading" },
      html("strong", {}, format.count(lastCount(totals), "goroutine")),
      ` in ${format.count(groupCount, "group")}`,
      since,
    ),
    groupCount > groups.length &&
      note(`This file holds the ${groups.length} groups that are largest, grew most or waited longest.`),
    container,
  );
}

export const goroutinesView: View = {
  id: "goroutines",
  title: "Goroutines",
  isAvailable: (target) => Boolean(target.goroutines),
  draw,
};
