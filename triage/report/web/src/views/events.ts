// The timeline of events, merged over all targets. Its tab is "Events", because "Timelines" has the charts.

import type { TimelineEvent } from "../data";
import { add, note } from "../dom";
import * as format from "../format";
import { table, type Column } from "../table";
import type { Scene, View } from "./view";

function draw({ root, data }: Scene): void {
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
  offered: (_, data) => data.report.glance.timeline.length > 0,
  draw,
};
