// A profile as a call graph, with pprof's conventions: text sized by flat, colour by cum, lines by weight.

import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from "@dagrejs/dagre";
import { line, curveBasis } from "d3-shape";
import { callGraph, type CallGraph, type Edge } from "../call_graph";
import { change, describe, portion, type Choice } from "../choice";
import { functionBar, picker, searchBox, toggle } from "../controls";
import type { Data } from "../data";
import { add, attach, button, html, note, styled, svg } from "../dom";
import * as format from "../format";
import { go, here, linkTo, matcher } from "../place";
import { largestWhere, sizeOf, sumWhere, type Sum, type Tally, type Trace } from "../stacks";
import { setState, stateOf } from "../view_state";
import { profileView } from "./view";

const NODE_COUNTS = ["20", "40", "80"];
/** How many of a search's matches are added to the graph, however small they are. */
const MAX_ADDED_MATCHES = 10;
const LONGEST_LINE = 36;
/** Of the font's size. The labels' font is monospaced, so they need no measuring. */
const [LETTER_WIDTH, LINE_HEIGHT] = [0.61, 1.25];
const NUMBERS_SIZE = 11;

interface Label {
  lines: { text: string; size: number; class?: string }[];
  width: number;
  height: number;
}

function numbersOf(choice: Choice, { flat, cum }: Tally): string[] {
  if (choice.base) return [`cum ${change(choice, cum)}`, sizeOf(flat) ? `flat ${change(choice, flat)}` : ""];
  if (!flat.value) return [`0 of ${portion(choice, cum.value)}`];
  return [portion(choice, flat.value), flat.value === cum.value ? "" : `of ${portion(choice, cum.value)}`];
}

function labelOf(choice: Choice, node: Tally, mostFlat: number): Label {
  const size = 11 + Math.round(11 * Math.sqrt(sizeOf(node.flat) / mostFlat));
  const parts = /^(.+?)(?:\.|::)(.+)$/.exec(choice.data.shortNames[node.function])?.slice(1) ?? [
    choice.data.shortNames[node.function],
  ];
  const cut = (text: string) => (text.length > LONGEST_LINE ? `…${text.slice(1 - LONGEST_LINE)}` : text);
  const numbers = numbersOf(choice, node);
  const lines = [
    ...parts.map((text, i) =>
      i === parts.length - 1 ? { text: cut(text), size, class: "name" } : { text: cut(text), size: NUMBERS_SIZE },
    ),
    ...numbers.filter(Boolean).map((text) => ({ text, size: NUMBERS_SIZE })),
  ];
  const width = 16 + Math.max(...lines.map((one) => one.text.length * one.size * LETTER_WIDTH));
  return { lines, width, height: lines.reduce((sum, one) => sum + one.size * LINE_HEIGHT, 10) };
}

/** Colours an element by its share of the total, or of the change. */
function heated(choice: Choice, sum: Sum, element: SVGElement): SVGElement {
  const share = (sum.value - sum.base) / (Math.max(choice.total, choice.base?.total ?? 0) || 1);
  element.classList.add(share < 0 ? "cool" : "warm");
  return styled(element, "heat", Math.min(1, Math.sqrt(Math.abs(share) * 1.5)));
}

function nodeShape(choice: Choice, node: Tally, label: Label, { x = 0, y = 0 }: NodeLabel): SVGElement {
  const name = choice.data.names[node.function];
  const { width, height } = label;
  let baseline = y - height / 2 + 2;
  const texts = label.lines.map(({ text, size, class: kind }) =>
    svg("text", { x, y: (baseline += size * LINE_HEIGHT), "font-size": size, class: kind }, text),
  );
  const shape = svg(
    "a",
    {
      class: "node",
      id: `node-${node.function}`,
      "data-function": node.function,
    },
    svg("title", {}, `${name}\nflat ${describe(choice, node.flat)}\ncum ${describe(choice, node.cum)}`),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 4 }),
    ...texts,
  );
  return heated(choice, node.cum, shape);
}

function edgeText(choice: Choice, edge: Edge): string {
  return choice.base ? change(choice, edge) : format.amount(edge.value, choice.type);
}

/** Where a line from `towards` meets a node: on its top or bottom, after a short way straight. dagre aims at the middle,
 * which takes a line from far to the side through the node's neighbours. */
function port({ x = 0, y = 0, width, height }: NodeLabel, towards: Point): Point[] {
  const side = Math.sign(towards.y - y);
  const across = x + width * 0.4 * Math.tanh((towards.x - x) / (width * 0.5));
  const edge = y + (side * height) / 2;
  return [
    { x: across, y: edge },
    { x: across + (towards.x - across) * 0.05, y: edge + (towards.y - edge) * 0.8 },
  ];
}

function edgeShape(
  choice: Choice,
  edge: Edge,
  { points: bends = [], x = 0, y = 0 }: EdgeLabel,
  from: NodeLabel,
  to: NodeLabel,
): SVGElement {
  const between = bends.slice(1, -1);
  const points = [...port(from, between[0]), ...between, ...port(to, between[between.length - 1]).reverse()];
  const { shortNames } = choice.data;
  const thickness = 1 + 6 * Math.min(1, sizeOf(edge) / Math.abs(choice.total || 1));
  const [before, tip] = points.slice(-2);
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x);
  const head = 6 + thickness;
  const neck = { x: tip.x - head * Math.cos(angle), y: tip.y - head * Math.sin(angle) };
  const curve = line<Point>(
    (point) => point.x,
    (point) => point.y,
  ).curve(curveBasis);
  const shape = svg(
    "g",
    { class: edge.indirect ? "edge indirect" : "edge" },
    svg("title", {}, `${shortNames[edge.caller]} → ${shortNames[edge.callee]}\n${describe(choice, edge)}`),
    svg("path", { d: curve([...points.slice(0, -1), neck]) ?? "", "stroke-width": thickness }),
    svg("polygon", {
      points: `0,0 ${-head},${head / 2} ${-head},${-head / 2}`,
      transform: `translate(${tip.x} ${tip.y}) rotate(${(angle * 180) / Math.PI})`,
    }),
    svg("text", { x, y: y + 4, "font-size": NUMBERS_SIZE }, edgeText(choice, edge)),
  );
  return heated(choice, edge, shape);
}

function picture(choice: Choice, { nodes, edges }: CallGraph): SVGSVGElement {
  const mostFlat = Math.max(1, ...nodes.map(({ flat }) => sizeOf(flat)));
  const labels = nodes.map((node) => labelOf(choice, node, mostFlat));
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph({
    nodesep: 18,
    edgesep: 10,
    ranksep: 36,
    marginx: 16,
    marginy: 16,
  });
  nodes.forEach((node, i) =>
    graph.setNode(String(node.function), { width: labels[i].width, height: labels[i].height }),
  );
  for (const edge of edges) {
    const width = edgeText(choice, edge).length * NUMBERS_SIZE * LETTER_WIDTH;
    const weight = 1 + Math.round(Math.min(1, sizeOf(edge) / Math.abs(choice.total || 1)) * 30);
    graph.setEdge(String(edge.caller), String(edge.callee), {
      weight,
      width,
      height: NUMBERS_SIZE,
      labelpos: "r",
      labeloffset: 6,
    });
  }
  layout(graph);
  const { width = 1, height = 1 } = graph.graph();
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, "aria-label": "Call graph" },
    ...edges.map((edge) => {
      const [from, to] = [String(edge.caller), String(edge.callee)];
      return edgeShape(choice, edge, graph.edge(from, to), graph.node(from), graph.node(to));
    }),
    ...nodes.map((node, i) => nodeShape(choice, node, labels[i], graph.node(String(node.function)))),
  );
}

/** The scale and scroll position are those of one picture, so a new history entry doesn't inherit them. */
function viewportKey(name: string): string {
  return `graph ${name} ${location.hash}`;
}

/** The picture scrolls in its frame, and can be dragged. Returns the buttons that scale it. */
function panAndZoom(frame: HTMLElement, image: SVGSVGElement): HTMLElement {
  const { width, height } = image.viewBox.baseVal;
  let scale = 1;
  const scaleTo = (next: number) => {
    const ratio = Math.min(3, Math.max(0.05, next)) / scale;
    const [x, y] = [frame.scrollLeft + frame.clientWidth / 2, frame.scrollTop + frame.clientHeight / 2];
    image.setAttribute("width", String(Math.floor(width * (scale *= ratio))));
    setState(viewportKey("scale"), scale);
    frame.scrollTo(x * ratio - frame.clientWidth / 2, y * ratio - frame.clientHeight / 2);
  };
  frame.onmousemove = (event) => {
    if (event.buttons === 1) frame.scrollBy(-event.movementX, -event.movementY);
  };
  frame.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    scaleTo(scale * (event.deltaY < 0 ? 1.1 : 1 / 1.1));
  };
  frame.onscroll = () => {
    setState(viewportKey("left"), frame.scrollLeft);
    setState(viewportKey("top"), frame.scrollTop);
  };
  scaleTo(stateOf(viewportKey("scale")) ?? Math.max(0.7, Math.min(0.85, frame.clientWidth / width)));
  return html(
    "div",
    { class: "links" },
    button("−", () => scaleTo(scale / 1.3), { "aria-label": "Zoom out" }),
    button("+", () => scaleTo(scale * 1.3), { "aria-label": "Zoom in" }),
    button("Fit", () => scaleTo(Math.min(1, frame.clientWidth / width, frame.clientHeight / height))),
  );
}

function centre(frame: HTMLElement, shape: Element, vertically: boolean): void {
  const [outer, inner] = [frame.getBoundingClientRect(), shape.getBoundingClientRect()];
  const down = vertically ? inner.top - outer.top - outer.height / 4 : -frame.scrollTop;
  frame.scrollBy(inner.left + inner.width / 2 - outer.left - outer.width / 2, down);
}

function caption(choice: Choice, { nodes, functionCount, edgesLeftOut }: CallGraph): HTMLElement {
  const flat = nodes.reduce((sum, node) => sum + node.flat.value, 0);
  return note(
    `${nodes.length} of ${format.count(functionCount, "function")}, with ${portion(choice, flat)} of their own; `,
    `${format.count(edgesLeftOut, "light or repeated call")} left out. Larger text: more flat. Deeper colour: more cum. `,
    "Thicker line: more of the calls. Dashed: through functions that are not shown.",
  );
}

function searchResult(choice: Choice, traces: Trace[], found: Tally[], graph: CallGraph): string {
  const functions = new Set(found.map((row) => row.function));
  const sum = sumWhere(traces, (fn) => functions.has(fn));
  const drawn = graph.nodes.filter((node) => functions.has(node.function)).length;
  const text = `Matched: ${describe(choice, sum)} in ${format.count(found.length, "function")}`;
  return drawn < found.length ? `${text}, ${drawn} drawn` : text;
}

/** Marks the nodes of `marked`, and scrolls to the first, unless the reader left the picture elsewhere. */
function markNodes(frame: HTMLElement, data: Data, marked: number[], typed: boolean): void {
  const shapes = [...frame.querySelectorAll<SVGElement>(".node")];
  for (const shape of shapes) {
    const fn = Number(shape.dataset.function);
    shape.classList.toggle("match", marked.includes(fn));
    shape.setAttribute("href", linkTo({ ...here(), function: data.names[fn] }));
  }
  const [left, top] = [stateOf(viewportKey("left")), stateOf(viewportKey("top"))];
  const first = shapes.find((shape) => Number(shape.dataset.function) === marked[0]);
  if (!typed && left !== undefined) frame.scrollTo(left, top ?? 0);
  else if (shapes.length) centre(frame, first ?? shapes[0], Boolean(first));
}

export const graphView = profileView("graph", "Call graph", ({ root, data, place }, choice, controls) => {
  const chosen = place.function ? data.names.indexOf(place.function) : -1;
  const limit = NODE_COUNTS.find((count) => count === place.nodes) ?? NODE_COUNTS[1];
  const through =
    place.callers && chosen >= 0 ? choice.traces.filter(({ frames }) => frames.includes(chosen)) : choice.traces;
  add(root, chosen >= 0 && functionBar(choice, chosen));
  const captionHolder = attach(root, html("div"));
  const frame = attach(root, html("div", { id: "graph", tabindex: 0 }));
  const scaling = html("div");
  const result = html("output", { id: "matched" });
  let drawnNodes: string | undefined;
  const search = (text: string, typed: boolean) => {
    const matches = matcher(text);
    const found = text ? largestWhere(through, (fn) => matches(data.names[fn])) : [];
    const marked = found.map((row) => row.function);
    const graph = callGraph(through, Number(limit), [chosen, ...marked.slice(0, MAX_ADDED_MATCHES)]);
    const nodes = graph.nodes.map((node) => node.function).join();
    if (nodes !== drawnNodes) {
      drawnNodes = nodes;
      const image = graph.nodes.length ? picture(choice, graph) : svg("svg", { viewBox: "0 0 1 1" });
      captionHolder.replaceChildren(caption(choice, graph));
      frame.replaceChildren(image);
      scaling.replaceChildren(panAndZoom(frame, image));
    }
    result.textContent = text && searchResult(choice, through, found, graph);
    markNodes(frame, data, text ? marked : [chosen], typed);
  };
  const counts = NODE_COUNTS.map((count): [string, string] => [count, count]);
  add(
    controls,
    picker("Nodes", counts, limit, (nodes) => go({ nodes })),
    searchBox("text or regular expression", search),
    chosen >= 0 && toggle("Only its stacks", "callers"),
    scaling,
    result,
  );
});
