// The Requests tab: the requests that all targets served.

import type { ServedRequest } from "../data";
import { add, note } from "../dom";
import * as format from "../format";
import { table, type Column } from "../table";
import type { ViewContext, View } from "./view";

type Figure = "rate" | "mean_s" | "p50_s" | "p99_s" | "error_share" | "in_flight";

const FIGURES: [string, Figure, (value: number) => string][] = [
  ["in flight", "in_flight", format.number],
  ["rate/s", "rate", format.number],
  ["mean", "mean_s", format.seconds],
  ["p50", "p50_s", format.seconds],
  ["p99", "p99_s", format.seconds],
  ["errors", "error_share", format.percent],
];

function draw({ root, data }: ViewContext): void {
  const { requests, request_count: count } = data.report.glance;
  const known = FIGURES.filter(([, key]) => requests.some((row) => row[key] !== null));
  const columns = known.map(([name, key, show]): Column<ServedRequest> => ({
    name,
    class: "number",
    key: (row) => row[key] ?? -1,
    cell: ({ [key]: value }) => (value === null ? "" : show(value)),
  }));
  if (data.targets.length > 1) columns.push({ name: "target", class: "path", key: ({ target }) => target });
  columns.push({ name: "request", class: "wide", key: ({ request }) => request });
  if (requests.some(({ clients }) => clients.length))
    columns.push({ name: "clients", class: "path", key: ({ clients }) => clients.join(", ") });
  add(
    root,
    count > requests.length &&
      note(`These are the ${requests.length} busiest of ${format.number(count)}. cprof-triage requests lists all.`),
    table("Requests", columns, requests, columns[0].name),
  );
}

export const requestsView: View = {
  id: "requests",
  title: "Requests",
  isAvailable: (_, data) => data.report.glance.requests.length > 0,
  draw,
};
