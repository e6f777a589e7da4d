// Which functions and calls a call graph shows. Nothing here touches the page.

import { addTo, sizeOf, tally, type Sum, type Tally, type Trace } from "./stacks";

/** What is too small to show, as shares of the total. They are pprof's defaults. */
const LEAST_NODE = 0.005;
const LEAST_EDGE = 0.001;
const EDGES_A_NODE = 2.5;

export interface Edge extends Sum {
  caller: number;
  callee: number;
  /** Some of its calls go through functions that are not shown. */
  indirect: boolean;
}

export interface CallGraph {
  nodes: Tally[];
  edges: Edge[];
  functionCount: number;
  edgesLeftOut: number;
}

/** The calls among `nodes`, stepping over all other functions. A trace adds to an edge once. */
function link(traces: Trace[], nodes: Tally[]): Edge[] {
  const positions: (number | undefined)[] = [];
  nodes.forEach((node, i) => (positions[node.function] = i));
  const edges = new Map<number, Edge & { last?: Trace }>();
  for (const trace of traces) {
    let [from, indirect] = [-1, false];
    for (const callee of trace.frames) {
      const to = positions[callee];
      if (to !== undefined && from >= 0 && from !== to) {
        const key = from * nodes.length + to;
        let edge = edges.get(key);
        if (!edge) edges.set(key, (edge = { caller: nodes[from].function, callee, indirect, value: 0, base: 0 }));
        if (edge.last !== trace) addTo(edge, trace);
        edge.last = trace;
        edge.indirect ||= indirect;
      }
      indirect = to === undefined;
      from = to ?? from;
    }
  }
  return [...edges.values()];
}

function groupBy(edges: Edge[], end: "caller" | "callee"): (fn: number) => Edge[] {
  const groups = new Map<number, Edge[]>();
  for (const edge of edges) if (!groups.get(edge[end])?.push(edge)) groups.set(edge[end], [edge]);
  return (fn) => groups.get(fn) ?? [];
}

/** In bits: how evenly the weight parts at a node. The end of a path counts as one. */
function spread(edges: Edge[], own: number): number {
  if (!edges.length) return 1;
  const weights = [...edges.map(sizeOf), own].filter(Boolean);
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.reduce((bits, weight) => bits - (weight / total) * Math.log2(weight / total), 0);
}

/** As in pprof, a function that does work or where paths part comes before one that only passes a call on. */
function mostTelling(traces: Trace[], candidates: Tally[], limit: number): Tally[] {
  const edges = link(traces, candidates);
  const [into, outOf] = [groupBy(edges, "callee"), groupBy(edges, "caller")];
  const score = ({ function: fn, flat, cum }: Tally) =>
    sizeOf(flat) + sizeOf(cum) * (spread(into(fn), 0) + spread(outOf(fn), sizeOf(flat)));
  const scored = candidates.map((node) => ({ node, score: score(node) }));
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ node }) => node);
}

function leadsTo(edges: Edge[], from: number, to: number): boolean {
  const outOf = groupBy(edges, "caller");
  const reached = new Set([from]);
  for (const fn of reached) for (const edge of outOf(fn)) reached.add(edge.callee);
  return reached.has(to);
}

/** Keeps the heaviest way into each node. Of the others, light ones go, and indirect ones that repeat a path. */
function thin(all: Edge[], least: number, limit: number): Edge[] {
  all.sort((a, b) => sizeOf(b) - sizeOf(a));
  const into = groupBy(all, "callee");
  const needed = (edge: Edge) => into(edge.callee)[0] === edge;
  let edges = all.filter((edge, rank) => needed(edge) || (sizeOf(edge) >= least && rank < limit));
  for (const edge of edges.filter((one) => one.indirect && !needed(one)).reverse()) {
    const others = edges.filter((other) => other !== edge);
    if (leadsTo(others, edge.caller, edge.callee)) edges = others;
  }
  return edges;
}

/** About `limit` nodes, and those of `wanted` that are in the traces. */
export function callGraph(traces: Trace[], limit: number, wanted: number[]): CallGraph {
  const all = tally(traces).sort((a, b) => sizeOf(b.cum) - sizeOf(a.cum) || a.function - b.function);
  const total = traces.reduce((sum, trace) => sum + sizeOf(trace), 0);
  const large = all.filter((node) => sizeOf(node.cum) >= total * LEAST_NODE).slice(0, limit * 10);
  const telling = new Set(mostTelling(traces, large, limit));
  const nodes = all.filter((node) => telling.has(node) || wanted.includes(node.function));
  const linked = link(traces, nodes);
  const edges = thin(linked, total * LEAST_EDGE, limit * EDGES_A_NODE);
  return { nodes, edges, functionCount: all.length, edgesLeftOut: linked.length - edges.length };
}
