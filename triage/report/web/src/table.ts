// A table that can be sorted by any column. It draws the first rows, and more on request.

import { add, button, emptyMessage, html, setCssVariable, svg, type Child } from "./dom";
import * as format from "./format";
import { currentParams, updateUrl } from "./url_params";
import { setState, getState } from "./view_state";

const DEFAULT_ROW_COUNT = 100;

export interface Column<Row> {
  name: string;
  /** The sort key. By default, numbers sort in descending order and text in ascending order. */
  key: (row: Row) => number | string;
  cell?: (row: Row) => Child;
  /** "wide" takes the remaining width. "extra" is hidden in a narrow window. */
  class?: string;
}

function compare(a: number | string, b: number | string): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return 0;
}

function sorted<Row>(rows: Row[], column: Column<Row>, descending: boolean): Row[] {
  const keyed = rows.map((row) => ({ row, key: column.key(row) }));
  const sign = descending ? -1 : 1;
  return keyed.sort((a, b) => sign * compare(a.key, b.key)).map(({ row }) => row);
}

function cellOf<Row>(column: Column<Row>, row: Row): HTMLElement {
  const key = column.key(row);
  const plain = typeof key === "number" ? format.number(key) : key;
  return html("td", { class: column.class, "data-value": typeof key === "number" && key }, column.cell?.(row) ?? plain);
}

/** Sorts by the column in the `sort` URL parameter, or else by `defaultSort`. A leading "-" reverses the order. */
export function table<Row>(label: string, columns: Column<Row>[], rows: Row[], defaultSort: string): HTMLElement {
  if (!rows.length) return emptyMessage("Nothing matches.");
  const container = html("div", { class: "table" });
  const columnFor = (sort = "") => columns.find(({ name }) => name === sort.replace(/^-/, ""));
  const draw = (sort: string, shown: number) => {
    setState(`rows ${label}`, shown);
    const sortColumn = columnFor(sort) ?? columns[0];
    const reversed = sort.startsWith("-");
    const isNumeric = typeof sortColumn.key(rows[0]) === "number";
    const descending = isNumeric ? !reversed : reversed;
    const head = columns.map((column, i) => {
      const resort = () => {
        const next = column === sortColumn && !reversed ? `-${column.name}` : column.name;
        updateUrl({ sort: next }, "new");
        draw(next, shown);
        container.querySelectorAll<HTMLElement>("th button")[i].focus();
      };
      const order = column === sortColumn && (descending ? "descending" : "ascending");
      return html("th", { class: column.class, "aria-sort": order }, button(column.name, resort));
    });
    const body = html("tbody");
    for (const row of sorted(rows, sortColumn, descending).slice(0, shown))
      add(body, html("tr", {}, ...columns.map((column) => cellOf(column, row))));
    container.replaceChildren(html("table", { "aria-label": label }, html("thead", {}, html("tr", {}, ...head)), body));
    if (shown < rows.length) {
      const text = `${format.number(shown)} of ${format.number(rows.length)} rows: show more`;
      const showMore = () => draw(sort, shown * 4);
      add(container, button(text, showMore, { class: "more" }));
    }
  };
  const { sort } = currentParams();
  draw(sort && columnFor(sort) ? sort : defaultSort, getState(`rows ${label}`) ?? DEFAULT_ROW_COUNT);
  return container;
}

/** Text on a background bar that fills `share` of the cell. */
export function bar(text: string, share: number): HTMLElement {
  return setCssVariable(html("span", { class: "bar" }, text), "share", Math.min(1, Math.abs(share) || 0));
}

/** A small area chart whose y range includes zero. CSS sets its size. */
export function sparkline(values: number[]): Child {
  if (values.length < 2) return false;
  const min = values.reduce((a, b) => Math.min(a, b), 0);
  const range = values.reduce((a, b) => Math.max(a, b), 0) - min || 1;
  const points = values
    .map((value, i) => `${(100 * i) / (values.length - 1)},${100 - (100 * (value - min)) / range}`)
    .join(" ");
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polygon", { points: `0,100 ${points} 100,100` }),
    svg("polyline", { points }),
  );
}
