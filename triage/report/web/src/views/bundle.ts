// The Bundle tab: the bundle's targets and files, its problems, and what was not captured or checked.

import type { Data } from "../data";
import { add, html, note, type Child } from "../dom";
import * as format from "../format";
import { table, type Column } from "../table";
import { linkTo } from "../url_params";
import type { ViewContext, View } from "./view";

function section<Row>(title: string, columns: Column<Row>[], rows: Row[]): Child[] {
  return rows.length ? [html("h2", {}, title), table(title, columns, rows, columns[0].name)] : [];
}

/** A text column for each key. The last takes the remaining width. */
function textColumns<Key extends string>(...keys: Key[]): Column<Record<Key, string>>[] {
  return keys.map((name, i) => ({ name, key: (row) => row[name], class: i === keys.length - 1 ? "wide" : "path" }));
}

const TARGET_COLUMNS: Column<Data["report"]["bundle"]["targets"][number]>[] = [
  {
    name: "name",
    class: "path",
    key: ({ name }) => name,
    cell: ({ name }) => html("a", { href: linkTo({ view: "timelines", target: name }) }, name),
  },
  ...textColumns("service", "version"),
];

const FILE_COLUMNS: Column<Data["files"][number]>[] = [
  { name: "file", class: "path", key: ({ path }) => path, cell: ({ path }) => html("code", {}, path) },
  { name: "size", class: "number", key: ({ size }) => size, cell: ({ size }) => format.bytes(size) },
  { name: "time", class: "number extra", key: ({ time }) => time, cell: ({ time }) => format.timeOfDay(time) },
  {
    name: "content",
    class: "wide",
    key: ({ content }) => content,
    cell: (file) => html("span", {}, file.content, " ", html("small", {}, file.note)),
  },
];

function draw({ root, data }: ViewContext): void {
  const { bundle, problems, skipped } = data.report;
  const targetColumn = data.targets.length > 1 ? (["target"] as const) : [];
  const absent = data.targets.flatMap(({ name, absent }) => absent.map((absence) => ({ target: name, ...absence })));
  const omittedProfiles = data.targets.reduce((sum, target) => sum + target.profilesLeftOut, 0);
  add(
    root,
    html(
      "p",
      { class: "heading" },
      html("strong", {}, bundle.path),
      ` · ${format.count(data.fileCount, "file")} · layout: ${bundle.layout}`,
    ),
    data.fileCount > data.files.length &&
      note(`The first ${format.number(data.files.length)} files are listed. cprof-triage ls lists all.`),
    omittedProfiles > 0 &&
      note(`This page leaves out ${format.count(omittedProfiles, "profile")} with sample types unlike the others'.`),
    ...section("Problems", textColumns("file", "message"), problems),
    ...section(
      "Targets",
      TARGET_COLUMNS,
      bundle.targets.filter(({ name, service }) => name || service),
    ),
    ...section("Not captured", textColumns(...targetColumn, "capture", "reason"), absent),
    ...section("Files", FILE_COLUMNS, data.files),
    ...section("Rules that could not be checked", textColumns(...targetColumn, "rule", "reason"), skipped),
  );
}

export const bundleView: View = { id: "bundle", title: "Bundle", isAvailable: () => true, draw };
