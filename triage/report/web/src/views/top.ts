// The Top tab: a table of a profile's functions, with their flat and cum values.

import { searchBox } from "../controls";
import { add, attach, html } from "../dom";
import * as format from "../format";
import { searchMatcher } from "../search";
import { formatChange, type ProfileSelection } from "../selection";
import { sizeOf, totalsByFunction, type FunctionTotals } from "../stacks";
import { bar, table, type Column } from "../table";
import { sharedParams, linkTo, type UrlParams } from "../url_params";
import { profileView } from "./view";

function changeClass(difference: number): string | undefined {
  if (difference > 0) return "up";
  if (difference < 0) return "down";
  return undefined;
}

function amountColumns(selection: ProfileSelection, side: "flat" | "cum"): Column<FunctionTotals>[] {
  const key = (row: FunctionTotals) => row[side].value;
  const difference = (row: FunctionTotals) => row[side].value - row[side].base;
  const changeCell = (row: FunctionTotals) =>
    html("span", { class: changeClass(difference(row)) }, formatChange(selection, row[side]));
  const columns: Column<FunctionTotals>[] = [
    { name: side, class: "number", key, cell: (row) => format.amount(key(row), selection.type) },
    {
      name: `${side}%`,
      class: "number extra",
      key,
      cell: (row) => bar(format.share(key(row), selection.total), key(row) / selection.total),
    },
  ];
  if (selection.base) columns.push({ name: `${side} change`, class: "number", key: difference, cell: changeCell });
  return columns;
}

function functionColumn({ data }: ProfileSelection, params: UrlParams): Column<FunctionTotals> {
  const cell = ({ function: fn }: FunctionTotals) => {
    const href = linkTo({ ...sharedParams(params), view: "flame", function: data.names[fn], callers: "1" });
    const attributes = {
      href,
      title: data.names[fn],
      class: data.names[fn] === params.function ? "function culprit" : "function",
    };
    return html("a", attributes, html("i", { class: data.roles[fn] }), html("code", {}, data.shortNames[fn]));
  };
  return { name: "function", class: "wide", key: (row) => data.shortNames[row.function], cell };
}

export const topView = profileView("top", "Top", ({ root, data, params }, selection, controls) => {
  const rows = totalsByFunction(selection.samples).filter(({ flat, cum }) => sizeOf(flat) || sizeOf(cum));
  rows.sort((a, b) => sizeOf(b.cum) - sizeOf(a.cum));
  const columns = [
    ...amountColumns(selection, "flat"),
    ...amountColumns(selection, "cum"),
    functionColumn(selection, params),
  ];
  const container = attach(root, html("div"));
  const draw = (text: string) => {
    const matches = searchMatcher(text);
    const kept = rows.filter((row) => matches(data.names[row.function]));
    container.replaceChildren(table("Functions", columns, kept, selection.base ? "flat change" : "flat"));
  };
  add(controls, searchBox("text or regular expression", draw));
});
