// What a target's log says, as templates with counts, and the requests that it reports.

import { extentOf, logChart } from "../charts";
import { picker, searchBox } from "../controls";
import type { Log, Template } from "../data";
import { add, attach, html, note } from "../dom";
import { findingNote } from "../finding_note";
import * as format from "../format";
import { go, matcher } from "../place";
import { drawPlot } from "../plot";
import { bar, table, type Column } from "../table";
import { trackOpen } from "../view_state";
import type { Scene, View } from "./view";

const LEVELS = ["unknown", "trace", "debug", "info", "warn", "error", "fatal"];

function message({ text, example, file, level }: Template): HTMLElement {
  const parts = text.split(/(<\*>)/).map((part) => (part === "<*>" ? html("var", {}, part) : part));
  const details = html(
    "details",
    {},
    html("summary", {}, html("code", {}, ...parts)),
    html("p", { class: "example" }, html("small", {}, `${file}: `), html("code", {}, example)),
  );
  trackOpen(details, `template ${level} ${text}`, false);
  return details;
}

function templateColumns(log: Log): Column<Template>[] {
  const time = (name: "first" | "last"): Column<Template> => ({
    name,
    class: "number extra",
    key: (row) => row[name],
    cell: (row) => html("span", { title: format.moment(row[name]) }, format.clock(row[name])),
  });
  return [
    {
      name: "level",
      key: ({ level }) => LEVELS.indexOf(level),
      cell: ({ level }) => html("span", { class: `level ${level}` }, level),
    },
    {
      name: "lines",
      class: "number",
      key: ({ count }) => count,
      cell: ({ count }) => bar(format.number(count), count / log.lines),
    },
    time("first"),
    time("last"),
    { name: "message", class: "wide", key: ({ text }) => text, cell: message },
  ];
}

const REQUEST_COLUMNS: Column<Log["requests"][number]>[] = [
  { name: "requests", class: "number", key: ({ count }) => count },
  {
    name: "mean time",
    class: "number",
    key: ({ seconds, count }) => seconds / count,
    cell: ({ seconds, count }) => (seconds ? format.seconds(seconds / count) : ""),
  },
  { name: "client", class: "extra", key: ({ client }) => client },
  {
    name: "request",
    class: "wide",
    key: ({ pattern }) => pattern,
    cell: ({ method, pattern }) => html("code", {}, `${method} ${pattern}`),
  },
];

function draw({ root, data, target: { log }, place }: Scene): void {
  if (!log) return;
  const holder = html("div");
  const search = (text: string) => {
    const matches = matcher(text);
    const least = LEVELS.indexOf(place.level ?? "");
    const templates = log.templates.filter(
      (row) => LEVELS.indexOf(row.level) >= least && (matches(row.text) || matches(row.example)),
    );
    const requests = log.requests.filter((row) => matches(`${row.method} ${row.pattern} ${row.client}`));
    holder.replaceChildren(table("Log templates", templateColumns(log), templates, "level"));
    if (requests.length)
      add(holder, html("h2", {}, "Requests in the log"), table("Requests", REQUEST_COLUMNS, requests, "requests"));
  };
  const levels = LEVELS.slice(2, -1).map((level): [string, string] => [level, `${level} and worse`]);
  const partial = log.templateCount > log.templates.length || log.requestCount > log.requests.length;
  add(
    root,
    html(
      "div",
      { class: "controls" },
      picker("Level", [["", "all"], ...levels], place.level ?? "", (level) => go({ level })),
      searchBox("text or regular expression", search),
    ),
    findingNote(data, place),
    html(
      "p",
      { class: "heading" },
      html("strong", {}, format.count(log.lines, "line")),
      ` in ${format.count(log.templateCount, "template")}`,
    ),
    partial &&
      note(
        "This file holds the commonest requests, and the commonest templates of each level. cprof-triage logs has them all.",
      ),
  );
  const chart = logChart(log);
  if (chart.lines.some(({ values }) => values.some(Boolean)))
    drawPlot(attach(root, html("div", { class: "timelines" })), chart, extentOf([chart]));
  add(root, holder);
}

export const logsView: View = { id: "logs", title: "Logs", offered: (target) => Boolean(target.log), draw };
