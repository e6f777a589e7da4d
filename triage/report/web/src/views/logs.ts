// The Logs tab: a target's log templates with their counts, and the requests in its log.

import { extentOf, logChart } from "../charts";
import { dropdown, searchBox } from "../controls";
import type { Log, LogTemplate } from "../data";
import { add, attach, html, note } from "../dom";
import { findingNote } from "../finding_note";
import * as format from "../format";
import { drawPlot } from "../plot";
import { searchMatcher } from "../search";
import { bar, table, type Column } from "../table";
import { navigate } from "../url_params";
import { trackOpen } from "../view_state";
import type { ViewContext, View } from "./view";

const LEVELS = ["unknown", "trace", "debug", "info", "warn", "error", "fatal"];

function messageCell({ text, example, file, level }: LogTemplate): HTMLElement {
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

function templateColumns(log: Log): Column<LogTemplate>[] {
  const time = (name: "first" | "last"): Column<LogTemplate> => ({
    name,
    class: "number extra",
    key: (row) => row[name],
    cell: (row) => html("span", { title: format.dateTime(row[name]) }, format.timeOfDay(row[name])),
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
    { name: "message", class: "wide", key: ({ text }) => text, cell: messageCell },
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

function draw({ root, data, target: { log }, params }: ViewContext): void {
  if (!log) return;
  const container = html("div");
  const search = (text: string) => {
    const matches = searchMatcher(text);
    const minLevel = LEVELS.indexOf(params.level ?? "");
    const templates = log.templates.filter(
      (row) => LEVELS.indexOf(row.level) >= minLevel && (matches(row.text) || matches(row.example)),
    );
    const requests = log.requests.filter((row) => matches(`${row.method} ${row.pattern} ${row.client}`));
    container.replaceChildren(table("Log templates", templateColumns(log), templates, "level"));
    if (requests.length)
      add(container, html("h2", {}, "Requests in the log"), table("Requests", REQUEST_COLUMNS, requests, "requests"));
  };
  const levels = LEVELS.slice(2, -1).map((level): [string, string] => [level, `${level} and worse`]);
  const partial = log.templateCount > log.templates.length || log.requestCount > log.requests.length;
  add(
    root,
    html(
      "div",
      { class: "controls" },
      dropdown("Level", [["", "all"], ...levels], params.level ?? "", (level) => navigate({ level })),
      searchBox("text or regular expression", search),
    ),
    findingNote(data, params),
    html(
      "p",
      { class: "heading" },
      html("strong", {}, format.count(log.lines, "line")),
      ` in ${format.count(log.templateCount, "template")}`,
    ),
    partial &&
      note(
        "This file holds the commonest requests, and the commonest templates of each level. ",
        "cprof-triage logs has them all.",
      ),
  );
  const chart = logChart(log);
  if (chart.lines.some(({ values }) => values.some(Boolean)))
    drawPlot(attach(root, html("div", { class: "timelines" })), chart, extentOf([chart]));
  add(root, container);
}

export const logsView: View = { id: "logs", title: "Logs", isAvailable: (target) => Boolean(target.log), draw };
