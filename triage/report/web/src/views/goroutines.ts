// Goroutines grouped by stack.

import { searchBox } from "../controls";
import type { Data, Group } from "../data";
import { add, html, note } from "../dom";
import { findingNote } from "../finding_note";
import * as format from "../format";
import { linkTo, matcher } from "../place";
import { sparkline, table, type Column } from "../table";
import { trackOpen } from "../view_state";
import type { Scene, View } from "./view";

const COUNTS_REMARK =
  "The counts below are those of the last snapshot, and include every goroutine that the search matches, waiting or not.";

const now = (counts: number[]) => counts[counts.length - 1];
const growth = (counts: number[]) => now(counts) - counts[0];

/** The innermost function that is the service's own, or else the one that the goroutine started in. */
function siteOf(data: Data, group: Group): number | undefined {
  return group.stack.find((fn) => data.roles[fn] === "own") ?? group.stack.at(-1);
}

function stackOf({ data, target }: Scene, group: Group): HTMLElement {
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
      { class: fn === siteOf(data, group) && "culprit" },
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

function whereCell(scene: Scene, group: Group, open: boolean): HTMLElement {
  const { shortNames } = scene.data;
  const site = siteOf(scene.data, group);
  const inner = site !== group.stack[0] && html("small", {}, ` in ${shortNames[group.stack[0]]}`);
  const cell = html(
    "details",
    {},
    html("summary", {}, html("code", {}, site === undefined ? "no stack" : shortNames[site]), inner),
  );
  const key = `group ${scene.target.name} ${scene.target.goroutines?.groups.indexOf(group)}`;
  trackOpen(cell, key, open, () => add(cell, stackOf(scene, group)));
  return cell;
}

function columnsOf(scene: Scene, groups: Group[], openStacks: boolean): Column<Group>[] {
  const change = ({ counts }: Group) =>
    html("span", { class: growth(counts) > 0 && "up" }, format.signed(format.number(growth(counts))));
  const overTime: Column<Group>[] = [
    { name: "growth", class: "number", key: ({ counts }) => growth(counts), cell: change },
    {
      name: "over time",
      class: "extra",
      key: ({ counts }) => Math.max(...counts),
      cell: ({ counts }) => sparkline(counts),
    },
  ];
  const wait: Column<Group> = {
    name: "longest wait",
    class: "number extra",
    key: (group) => group.minutes,
    cell: ({ minutes }) => (minutes ? `${format.number(minutes)} min` : ""),
  };
  return [
    { name: "count", class: "number", key: ({ counts }) => now(counts) },
    ...(groups.some(({ counts }) => counts.length > 1) ? overTime : []),
    { name: "state", class: "extra", key: (group) => group.state },
    ...(groups.some(({ minutes }) => minutes) ? [wait] : []),
    {
      name: "where",
      class: "wide",
      key: (group) => scene.data.shortNames[siteOf(scene.data, group) ?? -1] ?? "",
      cell: (group) => whereCell(scene, group, openStacks),
    },
  ];
}

function draw(scene: Scene): void {
  const { root, data, target, place } = scene;
  if (!target.goroutines) return;
  const { totals, groups, groupCount } = target.goroutines;
  const holder = html("div");
  const result = html("output", { id: "matched" });
  const search = (text: string) => {
    const matches = matcher(text);
    const kept = groups.filter(
      (group) => matches(group.state) || matches(group.creator) || group.stack.some((fn) => matches(data.names[fn])),
    );
    const count = kept.reduce((sum, group) => sum + now(group.counts), 0);
    result.textContent = text && `Matched: ${format.number(count)} in ${format.count(kept.length, "group")}`;
    holder.replaceChildren(table("Goroutine groups", columnsOf(scene, groups, kept.length <= 3), kept, "count"));
  };
  const since = totals.length > 1 && `, ${format.signed(format.number(growth(totals)))} since the first snapshot`;
  add(
    root,
    html("div", { class: "controls" }, searchBox("function or state", search), result),
    findingNote(data, place, totals.length > 1 ? COUNTS_REMARK : ""),
    html(
      "p",
      { class: "heading" },
      html("strong", {}, format.count(now(totals), "goroutine")),
      ` in ${format.count(groupCount, "group")}`,
      since,
    ),
    groupCount > groups.length &&
      note(`This file holds the ${groups.length} groups that are largest, grew most or waited longest.`),
    holder,
  );
}

export const goroutinesView: View = {
  id: "goroutines",
  title: "Goroutines",
  offered: (target) => Boolean(target.goroutines),
  draw,
};
