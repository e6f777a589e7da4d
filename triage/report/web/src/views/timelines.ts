// Everything that a target has over time, on one axis.

import { chartsOf, extentOf, seriesChart, type Chart } from "../charts";
import { searchBox } from "../controls";
import { add, attach, button, empty, html, note } from "../dom";
import { findingNote } from "../finding_note";
import * as format from "../format";
import { chartIdOf, findingAt } from "../lead";
import { go, matcher } from "../place";
import { drawPlot } from "../plot";
import { sparkline, table, type Column } from "../table";
import { goToRange, rangeAt, rangeBar, type Range } from "../time_range";
import type { Scene, View } from "./view";

function drawCharts({ root, data, place }: Scene, charts: Chart[], range: Range): void {
  const finding = findingAt(data, place);
  const stack = attach(root, html("div", { class: "timelines" }));
  charts.forEach((chart, i) => {
    const figure = drawPlot(stack, chart, range, goToRange);
    // A drag gives it the focus, and the focused element keeps its place on the screen.
    figure.id = `chart-${i}`;
    figure.tabIndex = -1;
    if (finding && chartIdOf(finding) === chart.id && !rangeAt(place) && !place.series) figure.classList.add("sought");
  });
}

function showSeries(all: Chart[], shown: Chart[]): void {
  go({ series: shown.map((one) => all.indexOf(one)).join(".") });
}

/** The ticked series stay at the bottom of the window, so that a tick shows its chart and moves nothing. */
function drawTicked(root: HTMLElement, all: Chart[], shown: Chart[], range: Range): void {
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
  const box = (chart: Chart) => {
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
    { name: "series", class: "wide", key: (chart) => chart.title, cell: box },
    {
      name: "over time",
      class: "extra",
      key: (chart) => Math.min(...valuesOf(chart)) / -(Math.max(...valuesOf(chart)) || 1),
      cell: (chart) => sparkline(valuesOf(chart)),
    },
    column("last", (chart) => valuesOf(chart).at(-1) ?? 0),
    column("most", (chart) => Math.max(...valuesOf(chart))),
  ];
}

function draw(scene: Scene): void {
  const { root, data, target, place } = scene;
  const all = target.series.map(seriesChart);
  const ticked = [...new Set(place.series?.split("."))];
  const shown = ticked.flatMap((position) => all.filter((_, i) => String(i) === position));
  const charts = chartsOf(data, target);
  const timed = [...charts, ...shown.filter(({ lines }) => lines.length)];
  const whole = extentOf(timed);
  const range = rangeAt(place) ?? whole;
  add(root, findingNote(data, place), timed.length > 0 && rangeBar(target, whole, rangeAt(place)));
  if (charts.length) drawCharts(scene, charts, range);
  else if (!all.length) add(root, empty("Nothing in this bundle was measured at more than one known time."));
  if (!all.length) return;
  const holder = html("div");
  const search = (text: string) => {
    const matches = matcher(text);
    holder.replaceChildren(
      table(
        "Series",
        seriesColumns(all, shown),
        all.filter(({ title }) => matches(title)),
        "series",
      ),
    );
  };
  add(
    root,
    html("h2", {}, "The service's own metrics"),
    note(
      "Those that changed, without histogram buckets. Tick one to chart it on the same axis.",
      target.seriesLeftOut > 0 && ` cprof-triage metrics has ${format.number(target.seriesLeftOut)} more.`,
    ),
    html("div", { class: "controls" }, searchBox("name or label", search)),
    holder,
  );
  if (shown.length) drawTicked(root, all, shown, range);
}

export const timelinesView: View = { id: "timelines", title: "Timelines", offered: () => true, draw };
