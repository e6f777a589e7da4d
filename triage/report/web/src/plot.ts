// Draws a chart with uPlot. All charts on the screen share a cursor.

import uPlot from "uplot";
import type { Chart, Line } from "./charts";
import { add, attach, html } from "./dom";
import * as format from "./format";

const HEIGHT = 124;
/** An axis that is shorter has no ticks that can be told apart. */
const SMALLEST = 1e-12;
const COLOURS = ["line-1", "line-2", "line-3", "line-4"];
const POWERS_OF_TWO = Array.from({ length: 60 }, (_, i) => 2 ** i);

const drawn: uPlot[] = [];

/** Plots listen to the window, so they have to be told when they leave the page. */
export function destroyPlots(): void {
  for (const plot of drawn.splice(0)) plot.destroy();
}

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function nearest(line: Line, time: number): number {
  const distances = line.times.map((other) => Math.abs(other - time));
  return line.values[distances.indexOf(Math.min(...distances))];
}

/** From zero to the values in `extent`, and to those on either side of it, to which the lines lead. */
function valueRange(chart: Chart, [start, end]: [number, number]): [number, number] {
  const values = chart.lines.flatMap(({ times, values: all }) =>
    all.filter((_, i) => (times[i + 1] ?? times[i]) >= start && (times[i - 1] ?? times[i]) <= end),
  );
  const max = Math.max(0, ...values);
  return [Math.min(0, ...values), max > SMALLEST ? max * 1.1 : 1];
}

function axes(chart: Chart): uPlot.Axis[] {
  const common = {
    stroke: colour("faint"),
    font: "11px system-ui, sans-serif",
    grid: { stroke: colour("rule"), width: 1 },
    ticks: { show: false },
  };
  const time = (tick: number, step: number) =>
    step >= 86400 ? format.moment(tick).slice(0, 10) : Number.isInteger(tick) ? format.clock(tick) : "";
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

/** Adds a chart to `parent`, which is in the page. With `select`, a drag across it chooses a stretch of time. */
export function drawPlot(
  parent: Element,
  chart: Chart,
  extent: [number, number],
  select?: (start: number, end: number) => void,
): HTMLElement {
  const names = chart.lines.map((line, i) => line.colour ?? COLOURS[i % COLOURS.length]);
  const readings = chart.lines.map(() => html("b"));
  const keys = chart.lines.map((line, i) =>
    html("span", {}, html("i", { class: names[i] }), `${line.label} `, readings[i]),
  );
  const figure = attach(parent, html("figure", { class: "plot", "data-chart": chart.id }));
  add(figure, html("figcaption", {}, html("strong", {}, chart.title), html("span", { class: "legend" }, ...keys)));
  const holder = attach(figure, html("div"));
  // uPlot takes its size a moment later, when the scroll position has already been restored.
  holder.style.height = `${HEIGHT}px`;
  const read = (time: number) =>
    chart.lines.forEach((line, i) => (readings[i].textContent = format.inUnit(nearest(line, time), chart.unit)));
  const chosen = (plot: uPlot) => {
    const { left, width } = plot.select;
    if (width > 4 && plot.cursor.event) select?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
  };
  const options: uPlot.Options = {
    width: holder.clientWidth,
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
    series: [{}, ...chart.lines.map((line, i) => seriesOf(line, i, names[i]))],
    hooks: {
      setCursor: [(plot) => read((plot.cursor.left ?? -1) < 0 ? extent[1] : plot.posToVal(plot.cursor.left ?? 0, "x"))],
      setSelect: [chosen],
    },
  };
  read(extent[1]);
  drawn.push(new uPlot(options, uPlot.join(chart.lines.map(({ times, values }) => [times, values])), holder));
  return figure;
}
