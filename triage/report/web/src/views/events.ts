// The Events tab: the events of all targets, in order of time. The charts are in the Timelines tab.

import type { TimelineEvent } from "../data";
import { add, note } from "../dom";
import * as format from "../format";
import { table, type Column } from "../table";
import type { ViewContext, View } from "./view";

function draw({ root, data }: ViewContext): void {
  const { timeline, event_count: count } = data.report.glance;
  const columns: Column<TimelineEvent>[] = [
    { name: "time", class: "path", key: ({ time }) => time ?? "", cell: ({ time }) => time ?? "unknown" },
  ];
  if (data.targets.length > 1) columns.push({ name: "target", class: "path", key: ({ target }) => target });
  columns.push({ name: "event", class: "wide", key: ({ text }) => text });
  add(
    root,
    count > timeline.length &&
      note(`These are the last ${timeline.length} of ${format.number(count)}. cprof-triage timeline lists all.`),
    table("Events", columns, timeline, "time"),
  );
}

export const eventsView: View = {
  id: "events",
  title: "Events",
  isAvailable: (_, data) => data.report.glance.timeline.length > 0,
  draw,
};
