// Selects the nodes and edges of a call graph. This file does not use the DOM.
//
// The method follows pprof's graph trimming. Functions with a small cum are dropped, and the rest are ranked by an
// entropy score, which prefers those that use time themselves or where paths branch. A call that passes through
// dropped functions becomes an indirect edge (pprof's "residual" edge). Last, light edges are dropped, and so are
// indirect edges whose ends another path connects, which is a partial transitive reduction.

import { addTo, sizeOf, totalsByFunction, type Sum, type FunctionTotals, type Sample } from "./stacks";

/** The smallest node and edge that are shown, as shares of the total. These are pprof's defaults. */
const MIN_NODE_SHARE = 0.005;
const MIN_EDGE_SHARE = 0.001;
const MAX_EDGES_PER_NODE = 2.5;

export interface Edge extends Sum {
  caller: number;
  callee: number;
  /** Some of its calls go through functions that are not shown. */
  indirect: boolean;
}

export interface CallGraph {
  nodes: FunctionTotals[];
  edges: Edge[];
  functionCount: number;
  edgesLeftOut: number;
}

/** The edges between `nodes`, skipping all other functions. A sample counts once for an edge, even if it recurses. */
function buildEdges(samples: Sample[], nodes: FunctionTotals[]): Edge[] {
  const nodeIndexes: (number | undefined)[] = [];
  nodes.forEach((node, i) => (nodeIndexes[node.function] = i));
  const edges = new Map<number, Edge & { lastSample?: Sample }>();
  for (const sample of samples) {
    let from = -1;
    let indirect = false;
    for (const callee of sample.frames) {
      const to = nodeIndexes[callee];
      if (to === undefined) {
        indirect = true;
        continue;
      }
      if (from >= 0 && from !== to) {
        const key = from * nodes.length + to;
        let edge = edges.get(key);
        if (!edge) {
          edge = { caller: nodes[from].function, callee, indirect, value: 0, base: 0 };
          edges.set(key, edge);
        }
        if (edge.lastSample !== sample) addTo(edge, sample);
        edge.lastSample = sample;
        edge.indirect ||= indirect;
      }
      indirect = false;
      from = to;
    }
  }
  return [...edges.values()];
}

function groupBy(edges: Edge[], end: "caller" | "callee"): (fn: number) => Edge[] {
  const groups = new Map<number, Edge[]>();
  for (const edge of edges) {
    const group = groups.get(edge[end]);
    if (group) group.push(edge);
    else groups.set(edge[end], [edge]);
  }
  return (fn) => groups.get(fn) ?? [];
}

/** The Shannon entropy, in bits, of the weights of a node's edges and its own weight. A root or a leaf scores 1. */
function entropy(edges: Edge[], ownWeight: number): number {
  if (!edges.length) return 1;
  const weights = [...edges.map(sizeOf), ownWeight].filter(Boolean);
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.reduce((bits, weight) => bits - (weight / total) * Math.log2(weight / total), 0);
}

/** The `limit` candidates with the highest entropy score. A function that only forwards calls scores lowest. */
function topByEntropy(samples: Sample[], candidates: FunctionTotals[], limit: number): FunctionTotals[] {
  const edges = buildEdges(samples, candidates);
  const into = groupBy(edges, "callee");
  const outOf = groupBy(edges, "caller");
  const score = ({ function: fn, flat, cum }: FunctionTotals) =>
    sizeOf(flat) + sizeOf(cum) * (entropy(into(fn), 0) + entropy(outOf(fn), sizeOf(flat)));
  const scored = candidates.map((node) => ({ node, score: score(node) }));
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ node }) => node);
}

/** A breadth-first search: iterating over a Set also visits the items that are added meanwhile. */
function isReachable(edges: Edge[], from: number, to: number): boolean {
  const outOf = groupBy(edges, "caller");
  const reached = new Set([from]);
  for (const fn of reached) for (const edge of outOf(fn)) reached.add(edge.callee);
  return reached.has(to);
}

/** Keeps each node's heaviest incoming edge. Of the rest, drops light edges and redundant indirect ones. */
function trimEdges(all: Edge[], minWeight: number, limit: number): Edge[] {
  all.sort((a, b) => sizeOf(b) - sizeOf(a));
  const into = groupBy(all, "callee");
  const isHeaviestIncoming = (edge: Edge) => into(edge.callee)[0] === edge;
  let edges = all.filter((edge, rank) => isHeaviestIncoming(edge) || (sizeOf(edge) >= minWeight && rank < limit));
  for (const edge of edges.filter((candidate) => candidate.indirect && !isHeaviestIncoming(candidate)).reverse()) {
    const others = edges.filter((other) => other !== edge);
    if (isReachable(others, edge.caller, edge.callee)) edges = others;
  }
  return edges;
}

/** A graph of up to `limit` nodes, plus the functions in `required` that occur in the samples. */
export function buildCallGraph(samples: Sample[], limit: number, required: number[]): CallGraph {
  const all = totalsByFunction(samples).sort((a, b) => sizeOf(b.cum) - sizeOf(a.cum) || a.function - b.function);
  const total = samples.reduce((sum, sample) => sum + sizeOf(sample), 0);
  const large = all.filter((node) => sizeOf(node.cum) >= total * MIN_NODE_SHARE).slice(0, limit * 10);
  const top = new Set(topByEntropy(samples, large, limit));
  const nodes = all.filter((node) => top.has(node) || required.includes(node.function));
  const linked = buildEdges(samples, nodes);
  const edges = trimEdges(linked, total * MIN_EDGE_SHARE, limit * MAX_EDGES_PER_NODE);
  return { nodes, edges, functionCount: all.length, edgesLeftOut: linked.length - edges.length };
}
