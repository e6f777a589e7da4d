// Computes a target's time series charts, which plot.ts draws. This file does not use the DOM.

import type { Data, Log, Piece, Points, Profile, Series, Target, Unit } from "./data";
import { profileName } from "./selection";
import { framesOf } from "./stacks";

export interface Line extends Points {
  label: string;
  /** Each value applies to an interval, and has a point at both ends of it. */
  stepped?: boolean;
  /** The name of a colour in page.css. By default, the line's position in the chart decides. */
  colour?: string;
}

export interface Chart {
  id: string;
  title: string;
  unit: Unit;
  lines: Line[];
}

/** A line with a larger value is not drawn: it is no real measurement, and could overflow an axis. */
const MAX_VALUE = 1e20;

type Interval = [start: number, end: number, value: number];
type MaybeLine = Line | undefined;

/** A step line. Each step is inset by 2% at both ends, so that adjacent steps don't share a timestamp. */
function stepLine(label: string, intervals: Interval[]): Line {
  const times = [];
  const values = [];
  for (const [start, end, value] of intervals) {
    const hasDuration = start && end > start;
    if (!hasDuration) continue;
    const inset = (end - start) / 50;
    times.push(start + inset, end - inset);
    values.push(value, value);
  }
  return { label, stepped: true, times, values };
}

/**
 * A counter's rate per second, divided by `divisor`. A decrease is a counter reset, after which it counts from zero.
 */
function rateLine(label: string, points?: Points, divisor = 1): MaybeLine {
  if (!points || !divisor) return undefined;
  const { times, values } = points;
  const increase = (i: number) => {
    const wasReset = values[i + 1] < values[i];
    return wasReset ? values[i + 1] : values[i + 1] - values[i];
  };
  return stepLine(
    label,
    times.slice(1).map((end, i) => [times[i], end, increase(i) / (end - times[i]) / divisor]),
  );
}

function gaugeLine(label: string, points?: Points): MaybeLine {
  return points && { label, ...points };
}

function profileLine(
  label: string,
  profile: Profile,
  type: number,
  total = (piece: Piece) => piece.totals[type],
): MaybeLine {
  const { pieces, span, types } = profile;
  const points = {
    times: pieces.map(({ time }) => time),
    values: pieces.map((piece) => total(piece) * types[type].scale),
  };
  if (span === "window") {
    const intervals: Interval[] = [];
    for (const [i, { time, end, seconds }] of pieces.entries()) {
      if (seconds) intervals.push([time, end, points.values[i] / seconds]);
    }
    return stepLine(label, intervals);
  }
  return span === "cumulative" ? rateLine(label, points) : gaugeLine(label, points);
}

function gcLine(data: Data, cpu: Profile): MaybeLine {
  if (!data.roles.includes("gc")) return undefined;
  const isGcStack = (node: number) => framesOf(cpu, node).some((fn) => data.roles[fn] === "gc");
  const gcTotal = ({ nodes, values }: Piece) => {
    let sum = 0;
    for (const [row, node] of nodes.entries()) {
      if (isGcStack(node)) sum += values[cpu.defaultType][row];
    }
    return sum;
  };
  return profileLine("garbage collector", cpu, cpu.defaultType, gcTotal);
}

function canBeDrawn(line: MaybeLine): line is Line {
  if (!line || line.times.length < 2) return false;
  return line.times.every(Boolean) && line.values.every((value) => Math.abs(value) < MAX_VALUE);
}

function chart(id: string, title: string, unit: Unit, ...lines: MaybeLine[]): Chart {
  return { id, title, unit, lines: lines.filter(canBeDrawn) };
}

function profileChart(target: Target, profile: Profile): Chart {
  const name = profileName(target, profile);
  const type = profile.types[profile.defaultType];
  const title = `${name} profile${profile.span === "snapshot" ? "" : ", a second"}`;
  return chart(name, title, type.unit, profileLine(type.name, profile, profile.defaultType));
}

function hostCharts({ metrics }: Target): Chart[] {
  const cores = metrics.cores?.values.at(-1) ?? 0;
  const idle = rateLine("busy", metrics.host_idle, cores);
  const waiting = rateLine("waiting for disks", metrics.host_iowait, cores);
  const busy = idle && {
    ...idle,
    values: idle.values.map((share, i) => Math.max(0, 1 - share - (waiting?.values[i] ?? 0))),
  };
  const stalls = [
    rateLine("for CPU", metrics.cpu_stalled),
    rateLine("for memory", metrics.memory_stalled),
    rateLine("for disks", metrics.io_stalled),
  ];
  return [
    chart("host-cpu", "Host CPU", "percent", busy, waiting, rateLine("stolen", metrics.host_steal, cores)),
    chart(
      "host-memory",
      "Host memory",
      "bytes",
      gaugeLine("available", metrics.host_available),
      gaugeLine("total", metrics.host_memory),
    ),
    chart("stalls", "Time stalled", "percent", ...stalls, rateLine("throttled", metrics.throttled_seconds)),
  ];
}

/** The profiles made from a Go execution trace. They get no chart, as the trace's own series are more useful. */
const TRACE_KINDS = ["sync", "net", "syscall", "sched", "wakeup", "spawn", "assist", "pause", "activity"];

function traceCharts({ metrics }: Target): Chart[] {
  const line = (label: string, name: string) => gaugeLine(label, metrics[`go_trace_${name}`]);
  return [
    chart(
      "scheduler",
      "Goroutines in the trace",
      "number",
      line("running", "running_goroutines"),
      line("runnable", "runnable_goroutines"),
      line("in system calls", "syscall_goroutines"),
      line("assisting the GC", "assisting_goroutines"),
    ),
    chart("trace-heap", "Heap in the trace", "bytes", line("allocated", "heap_bytes"), line("goal", "heap_goal_bytes")),
    chart("trace-pauses", "GC pauses in the trace", "seconds", line("longest", "gc_pause_seconds")),
  ];
}

export function logChart(log?: Log): Chart {
  const line = (label: string, colour: string, ...levels: string[]) => {
    if (!log) return undefined;
    const rates = levels.map((name) => log.rates[name] ?? []);
    const timeAt = (i: number) => log.start + i * log.step;
    const rateAt = (i: number) => rates.reduce((sum, levelRates) => sum + levelRates[i], 0);
    const intervals = rates[0].map((_, i): Interval => [timeAt(i), timeAt(i + 1), rateAt(i)]);
    return { ...stepLine(label, intervals), colour };
  };
  return chart(
    "log",
    "Log lines a second",
    "number",
    line("errors", "critical", "error", "fatal"),
    line("warnings", "warning", "warn"),
  );
}

function seriesLine(series: Series): MaybeLine {
  const { times, values, window } = series;
  if (series.counter) return rateLine("a second", series);
  if (!window) return gaugeLine("value", series);
  const intervals = times.map((time, i): Interval => [time, time + window, values[i] / window]);
  return stepLine("a second", intervals);
}

/** The chart of one of the service's own metrics. Counters and per-window counts are shown as rates. */
export function seriesChart(series: Series): Chart {
  const title = `${series.name} ${series.labels}`;
  const unit = /bytes(_total)?$/.test(series.name) ? "bytes" : "number";
  return chart(title, title, unit, seriesLine(series));
}

/** The target's charts that have data. A kind of profile without a dedicated chart gets a generic one. */
export function chartsOf(data: Data, target: Target): Chart[] {
  const { metrics, profiles } = target;
  const find = (kind: string, span: Profile["span"], unit: Unit) =>
    profiles.find((item) => item.kind === kind && item.span === span && item.types[item.defaultType].unit === unit);
  const cpu = find("cpu", "window", "seconds");
  const heap = find("heap", "snapshot", "bytes");
  const goroutines = find("goroutine", "snapshot", "number");
  const total = (label: string, profile?: Profile) => profile && profileLine(label, profile, profile.defaultType);
  const others = profiles
    .filter((profile) => ![cpu, heap, goroutines].includes(profile) && !TRACE_KINDS.includes(profile.kind))
    .map((profile) => profileChart(target, profile));
  return [
    chart(
      "cpu",
      "CPU, in cores",
      "number",
      total("profiled", cpu),
      cpu && gcLine(data, cpu),
      rateLine("process", metrics.cpu_seconds),
      gaugeLine("quota", metrics.cpu_quota),
    ),
    chart(
      "memory",
      "Memory",
      "bytes",
      total("heap in use", heap),
      gaugeLine("managed heap", metrics.managed_heap),
      gaugeLine("alive after a collection", metrics.live_heap),
      gaugeLine("resident", metrics.rss),
      gaugeLine("taken by Go", metrics.go_memory),
    ),
    chart("goroutines", "Goroutines", "number", total("goroutines", goroutines)),
    chart(
      "pool",
      "Thread pool",
      "number",
      gaugeLine("threads", metrics.pool_threads),
      gaugeLine("queued", metrics.pool_queue),
    ),
    chart(
      "descriptors",
      "Descriptors and threads",
      "number",
      gaugeLine("descriptors", metrics.descriptors),
      gaugeLine("sockets", metrics.sockets),
      gaugeLine("threads", metrics.threads),
    ),
    chart("gc", "Garbage collections a second", "number", rateLine("collections", metrics.go_collections)),
    logChart(target.log),
    ...hostCharts(target),
    ...traceCharts(target),
    ...others.filter(({ lines }) => lines.some(({ values }) => values.some(Boolean))),
  ].filter(({ lines }) => lines.length);
}

/** The time range that covers all the charts. It is at least one second long. */
export function extentOf(charts: Chart[]): [number, number] {
  const lines = charts.flatMap((item) => item.lines);
  const start = Math.min(...lines.map(({ times }) => times[0]));
  return [start, Math.max(start + 1, ...lines.map(({ times }) => times[times.length - 1]))];
}
