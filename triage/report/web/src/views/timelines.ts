// The Timelines tab: all of a target's time series, on one time axis.

import { chartsOf, extentOf, seriesChart, type Chart } from "../charts";
import { searchBox } from "../controls";
import { add, attach, button, emptyMessage, html, note } from "../dom";
import { chartIdOf, selectedFinding } from "../finding_links";
import { findingNote } from "../finding_note";
import * as format from "../format";
import { drawPlot } from "../plot";
import { searchMatcher } from "../search";
import { sparkline, table, type Column } from "../table";
import { goToRange, selectedRange, rangeBar, type Range } from "../time_range";
import { navigate } from "../url_params";
import type { ViewContext, View } from "./view";

function drawCharts({ root, data, params }: ViewContext, charts: Chart[], range: Range): void {
  const finding = selectedFinding(data, params);
  const stack = attach(root, html("div", { class: "timelines" }));
  charts.forEach((chart, i) => {
    const figure = drawPlot(stack, chart, range, goToRange);
    // Dragging focuses the chart, and a redraw keeps the focused element at the same position on the screen.
    figure.id = `chart-${i}`;
    figure.tabIndex = -1;
    if (finding && chartIdOf(finding) === chart.id && !selectedRange(params) && !params.series)
      figure.classList.add("scroll-target");
  });
}

function showSeries(all: Chart[], shown: Chart[]): void {
  navigate({ series: shown.map((chart) => all.indexOf(chart)).join(".") });
}

/** Draws the checked series in a panel at the bottom of the window, so that checking one does not move the table. */
function drawCheckedSeries(root: HTMLElement, all: Chart[], shown: Chart[], range: Range): void {
  const panel = attach(root, html("div", { id: "ticked", class: "timelines" }));
  for (const chart of shown) {
    const others = shown.filter((other) => other !== chart);
    const remove = button("Remove", () => showSeries(all, others));
    if (chart.lines.length) add(drawPlot(panel, chart, range, goToRange).children[0], remove);
    else add(panel, note(`${chart.title} has no two readings that can be drawn. `, remove));
  }
  panel.scrollTop = panel.scrollHeight;
}

function seriesColumns(all: Chart[], shown: Chart[]): Column<Chart>[] {
  const valuesOf = (chart: Chart) => chart.lines.at(0)?.values ?? [0];
  const column = (name: string, key: (chart: Chart) => number): Column<Chart> => ({
    name,
    key,
    class: name === "last" ? "number" : "number extra",
    cell: (chart) => format.inUnit(key(chart), chart.unit) + (chart.lines.at(0)?.stepped ? "/s" : ""),
  });
  const checkbox = (chart: Chart) => {
    const input = html("input", {
      type: "checkbox",
      id: `series-${all.indexOf(chart)}`,
      checked: shown.includes(chart),
    });
    const next = input.checked ? shown.filter((other) => other !== chart) : [...shown, chart];
    input.addEventListener("change", () => showSeries(all, next));
    return html("label", {}, input, " ", html("code", {}, chart.title));
  };
  return [
    { name: "series", class: "wide", key: (chart) => chart.title, cell: checkbox },
    {
      name: "over time",
      class: "extra",
      // Series that vary most, relative to their maximum, sort first.
      key: (chart) => Math.min(...valuesOf(chart)) / -(Math.max(...valuesOf(chart)) || 1),
      cell: (chart) => sparkline(valuesOf(chart)),
    },
    column("last", (chart) => valuesOf(chart).at(-1) ?? 0),
    column("most", (chart) => Math.max(...valuesOf(chart))),
  ];
}

function draw(context: ViewContext): void {
  const { root, data, target, params } = context;
  const all = target.series.map(seriesChart);
  const checkedIndexes = [...new Set(params.series?.split("."))];
  const shown = checkedIndexes.flatMap((position) => all.filter((_, i) => String(i) === position));
  const charts = chartsOf(data, target);
  const timed = [...charts, ...shown.filter(({ lines }) => lines.length)];
  const whole = extentOf(timed);
  const range = selectedRange(params) ?? whole;
  add(root, findingNote(data, params), timed.length > 0 && rangeBar(target, whole, selectedRange(params)));
  if (charts.length) drawCharts(context, charts, range);
  else if (!all.length) add(root, emptyMessage("Nothing in this bundle was measured at more than one known time."));
  if (!all.length) return;
  const container = html("div");
  const search = (text: string) => {
    const matches = searchMatcher(text);
    const matching = all.filter(({ title }) => matches(title));
    container.replaceChildren(table("Series", seriesColumns(all, shown), matching, "series"));
  };
  add(
    root,
    html("h2", {}, "The service's own metrics"),
    note(
      "Those that changed, without histogram buckets. Tick one to chart it on the same axis.",
      target.seriesLeftOut > 0 && ` cprof-triage metrics has ${format.number(target.seriesLeftOut)} more.`,
    ),
    html("div", { class: "controls" }, searchBox("name or label", search)),
    container,
  );
  if (shown.length) drawCheckedSeries(root, all, shown, range);
}

export const timelinesView: View = { id: "timelines", title: "Timelines", isAvailable: () => true, draw };
