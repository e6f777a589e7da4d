// A table that sorts by any column, and draws only as many rows as are read.

import { add, button, empty, html, styled, svg, type Child } from "./dom";
import * as format from "./format";
import { here, remember } from "./place";
import { setState, stateOf } from "./view_state";

const ROWS_AT_A_TIME = 100;

export interface Column<Row> {
  name: string;
  /** What it sorts by: numbers with the largest first, text from A to Z. */
  key: (row: Row) => number | string;
  cell?: (row: Row) => Child;
  /** "wide" takes the room that is left; "extra" gives way in a narrow window. */
  class?: string;
}

function sorted<Row>(rows: Row[], column: Column<Row>, reversed: boolean): Row[] {
  const keyed = rows.map((row) => ({ row, key: column.key(row) }));
  const sign = (typeof keyed[0].key === "number") === reversed ? 1 : -1;
  return keyed.sort((a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : 0)).map(({ row }) => row);
}

function cellOf<Row>(column: Column<Row>, row: Row): HTMLElement {
  const key = column.key(row);
  const plain = typeof key === "number" ? format.number(key) : key;
  return html("td", { class: column.class, "data-value": typeof key === "number" && key }, column.cell?.(row) ?? plain);
}

/** `usual` names the column to sort by, unless the place names one of them. A minus sign reverses the order. */
export function table<Row>(label: string, columns: Column<Row>[], rows: Row[], usual: string): HTMLElement {
  if (!rows.length) return empty("Nothing matches.");
  const holder = html("div", { class: "table" });
  const columnFor = (sort = "") => columns.find(({ name }) => name === sort.replace(/^-/, ""));
  const draw = (sort: string, shown: number) => {
    setState(`rows ${label}`, shown);
    const [by, reversed] = [columnFor(sort) ?? columns[0], sort.startsWith("-")];
    const descending = (typeof by.key(rows[0]) === "number") !== reversed;
    const head = columns.map((column, i) => {
      const resort = () => {
        const next = column === by && !reversed ? `-${column.name}` : column.name;
        remember({ sort: next }, "new");
        draw(next, shown);
        holder.querySelectorAll<HTMLElement>("th button")[i].focus();
      };
      const order = column === by && (descending ? "descending" : "ascending");
      return html("th", { class: column.class, "aria-sort": order }, button(column.name, resort));
    });
    const body = html("tbody");
    for (const row of sorted(rows, by, reversed).slice(0, shown))
      add(body, html("tr", {}, ...columns.map((column) => cellOf(column, row))));
    holder.replaceChildren(html("table", { "aria-label": label }, html("thead", {}, html("tr", {}, ...head)), body));
    if (shown < rows.length)
      add(
        holder,
        button(
          `${format.number(shown)} of ${format.number(rows.length)} rows: show more`,
          () => draw(sort, shown * 4),
          { class: "more" },
        ),
      );
  };
  const { sort } = here();
  draw(sort && columnFor(sort) ? sort : usual, stateOf(`rows ${label}`) ?? ROWS_AT_A_TIME);
  return holder;
}

/** Text over a bar of that share of the cell. */
export function bar(text: string, share: number): HTMLElement {
  return styled(html("span", { class: "bar" }, text), "share", Math.min(1, Math.abs(share) || 0));
}

/** A line over an area that starts at zero, stretched to whatever size the style gives it. */
export function sparkline(values: number[]): Child {
  if (values.length < 2) return false;
  const least = values.reduce((a, b) => Math.min(a, b), 0);
  const range = values.reduce((a, b) => Math.max(a, b), 0) - least || 1;
  const points = values
    .map((value, i) => `${(100 * i) / (values.length - 1)},${100 - (100 * (value - least)) / range}`)
    .join(" ");
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polygon", { points: `0,100 ${points} 100,100` }),
    svg("polyline", { points }),
  );
}
