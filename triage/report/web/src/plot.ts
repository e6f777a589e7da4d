// Draws a chart with uPlot. All charts on the screen share a cursor.

import uPlot from "uplot";
import type { Chart, Line } from "./charts";
import { add, attach, html } from "./dom";
import * as format from "./format";

const HEIGHT = 124;
/** On an axis with a smaller range, the ticks could not be told apart. */
const MIN_AXIS_RANGE = 1e-12;
const COLOURS = ["line-1", "line-2", "line-3", "line-4"];
const SECONDS_PER_DAY = 86400;
const POWERS_OF_TWO = Array.from({ length: 60 }, (_, i) => 2 ** i);

const activePlots: uPlot[] = [];

/** Plots have listeners on the window, so they must be destroyed when they are removed from the document. */
export function destroyPlots(): void {
  for (const plot of activePlots.splice(0)) plot.destroy();
}

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function nearestValue(line: Line, time: number): number {
  const distances = line.times.map((other) => Math.abs(other - time));
  return line.values[distances.indexOf(Math.min(...distances))];
}

/** The y range: it includes zero, the points within the time range, and the next point on each side of that. */
function valueRange(chart: Chart, [start, end]: [number, number]): [number, number] {
  const values = chart.lines.flatMap(({ times, values: all }) =>
    all.filter((_, i) => (times[i + 1] ?? times[i]) >= start && (times[i - 1] ?? times[i]) <= end),
  );
  const max = Math.max(0, ...values);
  return [Math.min(0, ...values), max > MIN_AXIS_RANGE ? max * 1.1 : 1];
}

function axes(chart: Chart): uPlot.Axis[] {
  const common = {
    stroke: colour("faint"),
    font: "11px system-ui, sans-serif",
    grid: { stroke: colour("rule"), width: 1 },
    ticks: { show: false },
  };
  const time = (tick: number, step: number) => {
    if (step >= SECONDS_PER_DAY) return format.dateTime(tick).slice(0, 10);
    return Number.isInteger(tick) ? format.timeOfDay(tick) : "";
  };
  const amount = (tick: number) => format.inUnit(tick, chart.unit).replace(/\.0+(?!\d)/, "");
  return [
    {
      ...common,
      size: 22,
      gap: 6,
      space: 90,
      values: (_plot, ticks, _axis, _space, step) => ticks.map((tick) => time(tick, step)),
    },
    {
      ...common,
      size: 62,
      space: 24,
      values: (_plot, ticks) => ticks.map(amount),
      ...(chart.unit === "bytes" && { incrs: POWERS_OF_TWO }),
    },
  ];
}

function seriesOf(line: Line, position: number, name: string): uPlot.Series {
  const stroke = colour(name);
  const points = { show: !line.stepped && line.times.length <= 30, size: 5, fill: stroke };
  return { stroke, width: 1.75, spanGaps: true, points, fill: position === 0 ? `${stroke}1f` : undefined };
}

/** Adds a chart to `parent`, which must be in the document. Dragging across it calls `select` with a time range. */
export function drawPlot(
  parent: Element,
  chart: Chart,
  extent: [number, number],
  select?: (start: number, end: number) => void,
): HTMLElement {
  const colourNames = chart.lines.map((line, i) => line.colour ?? COLOURS[i % COLOURS.length]);
  const legendValues = chart.lines.map(() => html("b"));
  const legendItems = chart.lines.map((line, i) =>
    html("span", {}, html("i", { class: colourNames[i] }), `${line.label} `, legendValues[i]),
  );
  const figure = attach(parent, html("figure", { class: "plot", "data-chart": chart.id }));
  add(
    figure,
    html("figcaption", {}, html("strong", {}, chart.title), html("span", { class: "legend" }, ...legendItems)),
  );
  const container = attach(figure, html("div"));
  // uPlot sets its size asynchronously, which is too late for restoring the scroll position.
  container.style.height = `${HEIGHT}px`;
  const showValuesAt = (time: number) => {
    for (const [i, line] of chart.lines.entries())
      legendValues[i].textContent = format.inUnit(nearestValue(line, time), chart.unit);
  };
  const onCursor = (plot: uPlot) => {
    const left = plot.cursor.left ?? -1;
    showValuesAt(left < 0 ? extent[1] : plot.posToVal(left, "x"));
  };
  const onSelect = (plot: uPlot) => {
    const { left, width } = plot.select;
    if (width > 4 && plot.cursor.event) select?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
  };
  const options: uPlot.Options = {
    width: container.clientWidth,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    cursor: { y: false, sync: { key: "time" }, points: { show: false }, drag: { x: Boolean(select), setScale: false } },
    scales: {
      x: { range: extent },
      y: { range: valueRange(chart, extent) },
    },
    axes: axes(chart),
    series: [{}, ...chart.lines.map((line, i) => seriesOf(line, i, colourNames[i]))],
    hooks: {
      setCursor: [onCursor],
      setSelect: [onSelect],
    },
  };
  showValuesAt(extent[1]);
  const columns = uPlot.join(chart.lines.map(({ times, values }) => [times, values]));
  activePlots.push(new uPlot(options, columns, container));
  return figure;
}
