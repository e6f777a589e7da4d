// Which timelines a target has, and their points. Nothing here touches the page.

import { profileName } from "./choice";
import type { Data, Log, Piece, Points, Profile, Series, Target, Unit } from "./data";
import { framesOf } from "./stacks";

export interface Line extends Points {
  label: string;
  /** Each value holds for a stretch of time, and has a point at both ends of it. */
  stepped?: boolean;
  /** The name of a colour in page.css, where the line has a meaning. */
  colour?: string;
}

export interface Chart {
  id: string;
  title: string;
  unit: Unit;
  lines: Line[];
}

/** No measurement is this large, and an axis could overflow. */
const LARGEST = 1e20;

type Stretch = [start: number, end: number, value: number];
type MaybeLine = Line | undefined;

function steps(label: string, stretches: Stretch[]): Line {
  const timed = stretches.filter(([start, end]) => start && end > start);
  const times = timed.flatMap(([start, end]) => [start + (end - start) / 50, end - (end - start) / 50]);
  return { label, stepped: true, times, values: timed.flatMap(([, , value]) => [value, value]) };
}

/** A counter's rise a second. A fall is a restart, after which it counts from zero. */
function rate(label: string, points?: Points, per = 1): MaybeLine {
  if (!points || !per) return undefined;
  const { times, values } = points;
  const rise = (i: number) => values[i + 1] - (values[i + 1] < values[i] ? 0 : values[i]);
  return steps(
    label,
    times.slice(1).map((end, i) => [times[i], end, rise(i) / (end - times[i]) / per]),
  );
}

function level(label: string, points?: Points): MaybeLine {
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
  if (span === "window")
    return steps(
      label,
      pieces.map(({ time, end, seconds }, i) => [time, seconds && end, points.values[i] / seconds]),
    );
  return span === "cumulative" ? rate(label, points) : level(label, points);
}

function collectorLine(data: Data, cpu: Profile): MaybeLine {
  const inCollector = (node: number) => framesOf(cpu, node).some((fn) => data.roles[fn] === "gc");
  const total = ({ nodes, values }: Piece) =>
    nodes.reduce((sum, node, row) => sum + (inCollector(node) ? values[cpu.defaultType][row] : 0), 0);
  return data.roles.includes("gc") ? profileLine("garbage collector", cpu, cpu.defaultType, total) : undefined;
}

function canBeDrawn(line: MaybeLine): line is Line {
  if (!line || line.times.length < 2) return false;
  return line.times.every(Boolean) && line.values.every((value) => Math.abs(value) < LARGEST);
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
  const idle = rate("busy", metrics.host_idle, cores);
  const waiting = rate("waiting for disks", metrics.host_iowait, cores);
  const busy = idle && {
    ...idle,
    values: idle.values.map((share, i) => Math.max(0, 1 - share - (waiting?.values[i] ?? 0))),
  };
  const stalls = [
    rate("for CPU", metrics.cpu_stalled),
    rate("for memory", metrics.memory_stalled),
    rate("for disks", metrics.io_stalled),
  ];
  return [
    chart("host-cpu", "Host CPU", "percent", busy, waiting, rate("stolen", metrics.host_steal, cores)),
    chart(
      "host-memory",
      "Host memory",
      "bytes",
      level("available", metrics.host_available),
      level("total", metrics.host_memory),
    ),
    chart("stalls", "Time stalled", "percent", ...stalls, rate("throttled", metrics.throttled_seconds)),
  ];
}

/** An execution trace's series say more than the totals of its profiles would. */
const TRACE_KINDS = ["sync", "net", "syscall", "sched", "wakeup", "spawn", "assist", "pause", "activity"];

function traceCharts({ metrics }: Target): Chart[] {
  const line = (label: string, name: string) => level(label, metrics[`go_trace_${name}`]);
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
    const at = (i: number) => log.start + i * log.step;
    return {
      ...steps(
        label,
        rates[0].map((_, i) => [at(i), at(i + 1), rates.reduce((sum, one) => sum + one[i], 0)]),
      ),
      colour,
    };
  };
  return chart(
    "log",
    "Log lines a second",
    "number",
    line("errors", "critical", "error", "fatal"),
    line("warnings", "warning", "warn"),
  );
}

/** Any series of the target's own, with a counter as its rate. */
export function seriesChart(series: Series): Chart {
  const { name, labels, times, values, window } = series;
  const label = series.counter || window ? "a second" : "value";
  const stretches = () =>
    steps(
      label,
      times.map((time, i) => [time, time + window, values[i] / window]),
    );
  const line = series.counter ? rate(label, series) : window ? stretches() : level(label, series);
  return chart(`${name} ${labels}`, `${name} ${labels}`, /bytes(_total)?$/.test(name) ? "bytes" : "number", line);
}

/** Those that have a line. A kind of profile that has no chart of its own here gets a plain one. */
export function chartsOf(data: Data, target: Target): Chart[] {
  const { metrics, profiles } = target;
  const find = (kind: string, span: Profile["span"], unit: Unit) =>
    profiles.find((one) => one.kind === kind && one.span === span && one.types[one.defaultType].unit === unit);
  const [cpu, heap, goroutines] = [
    find("cpu", "window", "seconds"),
    find("heap", "snapshot", "bytes"),
    find("goroutine", "snapshot", "number"),
  ];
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
      cpu && collectorLine(data, cpu),
      rate("process", metrics.cpu_seconds),
      level("quota", metrics.cpu_quota),
    ),
    chart(
      "memory",
      "Memory",
      "bytes",
      total("heap in use", heap),
      level("managed heap", metrics.managed_heap),
      level("alive after a collection", metrics.live_heap),
      level("resident", metrics.rss),
      level("taken by Go", metrics.go_memory),
    ),
    chart("goroutines", "Goroutines", "number", total("goroutines", goroutines)),
    chart("pool", "Thread pool", "number", level("threads", metrics.pool_threads), level("queued", metrics.pool_queue)),
    chart(
      "descriptors",
      "Descriptors and threads",
      "number",
      level("descriptors", metrics.descriptors),
      level("sockets", metrics.sockets),
      level("threads", metrics.threads),
    ),
    chart("gc", "Garbage collections a second", "number", rate("collections", metrics.go_collections)),
    logChart(target.log),
    ...hostCharts(target),
    ...traceCharts(target),
    ...others.filter(({ lines }) => lines.some(({ values }) => values.some(Boolean))),
  ].filter(({ lines }) => lines.length);
}

/** From the first point of any of them to the last, and a second at least. */
export function extentOf(charts: Chart[]): [number, number] {
  const lines = charts.flatMap((one) => one.lines);
  const start = Math.min(...lines.map(({ times }) => times[0]));
  return [start, Math.max(start + 1, ...lines.map(({ times }) => times[times.length - 1]))];
}
