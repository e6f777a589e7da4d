// The Call graph tab, with pprof's conventions: font size shows flat, colour shows cum, and line width shows an edge's
// weight. call_graph.ts selects the nodes and edges, and dagre positions them with a layered (Sugiyama) layout.

import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from "@dagrejs/dagre";
import { line, curveBasis } from "d3-shape";
import { buildCallGraph, type CallGraph, type Edge } from "../call_graph";
import { functionBar, dropdown, searchBox, toggle } from "../controls";
import type { Data } from "../data";
import { add, attach, button, html, note, setCssVariable, svg } from "../dom";
import * as format from "../format";
import { searchMatcher } from "../search";
import { formatChange, formatSum, formatWithShare, type ProfileSelection } from "../selection";
import { largestWhere, sizeOf, sumWhere, type Sum, type FunctionTotals, type Sample } from "../stacks";
import { navigate, currentParams, linkTo } from "../url_params";
import { setState, getState } from "../view_state";
import { profileView } from "./view";

const NODE_COUNTS = ["20", "40", "80"];
/** How many of a search's matches are added to the graph, however small they are. */
const MAX_ADDED_MATCHES = 10;
const MAX_LINE_LENGTH = 36;
/** As multiples of the font size. The font is monospaced, so labels need not be measured. */
const CHAR_WIDTH = 0.61;
const LINE_HEIGHT = 1.25;
const SMALL_FONT_SIZE = 11;

interface Label {
  lines: { text: string; size: number; class?: string }[];
  width: number;
  height: number;
}

function valueLines(selection: ProfileSelection, { flat, cum }: FunctionTotals): string[] {
  if (selection.base)
    return [`cum ${formatChange(selection, cum)}`, sizeOf(flat) ? `flat ${formatChange(selection, flat)}` : ""];
  if (!flat.value) return [`0 of ${formatWithShare(selection, cum.value)}`];
  return [
    formatWithShare(selection, flat.value),
    flat.value === cum.value ? "" : `of ${formatWithShare(selection, cum.value)}`,
  ];
}

function truncate(text: string): string {
  return text.length > MAX_LINE_LENGTH ? `…${text.slice(1 - MAX_LINE_LENGTH)}` : text;
}

/** A node's lines of text: its package if it has one, its name, and its values. */
function labelOf(selection: ProfileSelection, node: FunctionTotals, maxFlat: number): Label {
  const nameSize = 11 + Math.round(11 * Math.sqrt(sizeOf(node.flat) / maxFlat));
  const lines: Label["lines"] = [];
  let name = selection.data.shortNames[node.function];
  const qualified = /^(.+?)(?:\.|::)(.+)$/.exec(name);
  if (qualified) {
    lines.push({ text: truncate(qualified[1]), size: SMALL_FONT_SIZE });
    name = qualified[2];
  }
  lines.push({ text: truncate(name), size: nameSize, class: "name" });
  for (const text of valueLines(selection, node)) {
    if (text) lines.push({ text, size: SMALL_FONT_SIZE });
  }
  const width = 16 + Math.max(...lines.map(({ text, size }) => text.length * size * CHAR_WIDTH));
  const height = lines.reduce((sum, { size }) => sum + size * LINE_HEIGHT, 10);
  return { lines, width, height };
}

/** Colours an element by its share of the total, or of the change. */
function colourByShare(selection: ProfileSelection, sum: Sum, element: SVGElement): SVGElement {
  const share = (sum.value - sum.base) / (Math.max(selection.total, selection.base?.total ?? 0) || 1);
  element.classList.add(share < 0 ? "cool" : "warm");
  return setCssVariable(element, "heat", Math.min(1, Math.sqrt(Math.abs(share) * 1.5)));
}

function nodeShape(
  selection: ProfileSelection,
  node: FunctionTotals,
  label: Label,
  { x = 0, y = 0 }: NodeLabel,
): SVGElement {
  const name = selection.data.names[node.function];
  const { width, height } = label;
  let baseline = y - height / 2 + 2;
  const texts = [];
  for (const { text, size, class: className } of label.lines) {
    baseline += size * LINE_HEIGHT;
    texts.push(svg("text", { x, y: baseline, "font-size": size, class: className }, text));
  }
  const shape = svg(
    "a",
    {
      class: "node",
      id: `node-${node.function}`,
      "data-function": node.function,
    },
    svg("title", {}, `${name}\nflat ${formatSum(selection, node.flat)}\ncum ${formatSum(selection, node.cum)}`),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 4 }),
    ...texts,
  );
  return colourByShare(selection, node.cum, shape);
}

function edgeText(selection: ProfileSelection, edge: Edge): string {
  return selection.base ? formatChange(selection, edge) : format.amount(edge.value, selection.type);
}

/**
 * The two points with which an edge from `towards` meets the top or bottom of a node, almost vertically. dagre aims at
 * the node's centre, so an edge from far to one side would cross the node's neighbours. tanh keeps the end point within
 * the middle 80% of the node's width.
 */
function attachmentPoints({ x = 0, y = 0, width, height }: NodeLabel, towards: Point): Point[] {
  const side = Math.sign(towards.y - y);
  const across = x + width * 0.4 * Math.tanh((towards.x - x) / (width * 0.5));
  const edge = y + (side * height) / 2;
  return [
    { x: across, y: edge },
    { x: across + (towards.x - across) * 0.05, y: edge + (towards.y - edge) * 0.8 },
  ];
}

function edgeShape(
  selection: ProfileSelection,
  edge: Edge,
  { points: bends = [], x = 0, y = 0 }: EdgeLabel,
  from: NodeLabel,
  to: NodeLabel,
): SVGElement {
  const between = bends.slice(1, -1);
  const points = [
    ...attachmentPoints(from, between[0]),
    ...between,
    ...attachmentPoints(to, between[between.length - 1]).reverse(),
  ];
  const { shortNames } = selection.data;
  const thickness = 1 + 6 * Math.min(1, sizeOf(edge) / Math.abs(selection.total || 1));
  const [before, tip] = points.slice(-2);
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x);
  const arrowSize = 6 + thickness;
  const arrowBase = { x: tip.x - arrowSize * Math.cos(angle), y: tip.y - arrowSize * Math.sin(angle) };
  const curve = line<Point>(
    (point) => point.x,
    (point) => point.y,
  ).curve(curveBasis);
  const shape = svg(
    "g",
    { class: edge.indirect ? "edge indirect" : "edge" },
    svg("title", {}, `${shortNames[edge.caller]} → ${shortNames[edge.callee]}\n${formatSum(selection, edge)}`),
    svg("path", { d: curve([...points.slice(0, -1), arrowBase]) ?? "", "stroke-width": thickness }),
    svg("polygon", {
      points: `0,0 ${-arrowSize},${arrowSize / 2} ${-arrowSize},${-arrowSize / 2}`,
      transform: `translate(${tip.x} ${tip.y}) rotate(${(angle * 180) / Math.PI})`,
    }),
    svg("text", { x, y: y + 4, "font-size": SMALL_FONT_SIZE }, edgeText(selection, edge)),
  );
  return colourByShare(selection, edge, shape);
}

function drawGraph(selection: ProfileSelection, { nodes, edges }: CallGraph): SVGSVGElement {
  const maxFlat = Math.max(1, ...nodes.map(({ flat }) => sizeOf(flat)));
  const labels = nodes.map((node) => labelOf(selection, node, maxFlat));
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
    const width = edgeText(selection, edge).length * SMALL_FONT_SIZE * CHAR_WIDTH;
    const weight = 1 + Math.round(Math.min(1, sizeOf(edge) / Math.abs(selection.total || 1)) * 30);
    graph.setEdge(String(edge.caller), String(edge.callee), {
      weight,
      width,
      height: SMALL_FONT_SIZE,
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
      return edgeShape(selection, edge, graph.edge(from, to), graph.node(from), graph.node(to));
    }),
    ...nodes.map((node, i) => nodeShape(selection, node, labels[i], graph.node(String(node.function)))),
  );
}

/** The key includes the fragment, so that a different graph does not inherit the scale and scroll position. */
function viewportKey(name: string): string {
  return `graph ${name} ${location.hash}`;
}

/** Lets the user drag the graph, and zoom it with Ctrl and the wheel. Returns the zoom buttons. */
function panAndZoom(viewport: HTMLElement, image: SVGSVGElement): HTMLElement {
  const { width, height } = image.viewBox.baseVal;
  let scale = 1;
  const scaleTo = (next: number) => {
    const ratio = Math.min(3, Math.max(0.05, next)) / scale;
    const [x, y] = [viewport.scrollLeft + viewport.clientWidth / 2, viewport.scrollTop + viewport.clientHeight / 2];
    scale *= ratio;
    image.setAttribute("width", String(Math.floor(width * scale)));
    setState(viewportKey("scale"), scale);
    viewport.scrollTo(x * ratio - viewport.clientWidth / 2, y * ratio - viewport.clientHeight / 2);
  };
  viewport.onmousemove = (event) => {
    if (event.buttons === 1) viewport.scrollBy(-event.movementX, -event.movementY);
  };
  viewport.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    scaleTo(scale * (event.deltaY < 0 ? 1.1 : 1 / 1.1));
  };
  viewport.onscroll = () => {
    setState(viewportKey("left"), viewport.scrollLeft);
    setState(viewportKey("top"), viewport.scrollTop);
  };
  scaleTo(getState(viewportKey("scale")) ?? Math.max(0.7, Math.min(0.85, viewport.clientWidth / width)));
  return html(
    "div",
    { class: "links" },
    button("−", () => scaleTo(scale / 1.3), { "aria-label": "Zoom out" }),
    button("+", () => scaleTo(scale * 1.3), { "aria-label": "Zoom in" }),
    button("Fit", () => scaleTo(Math.min(1, viewport.clientWidth / width, viewport.clientHeight / height))),
  );
}

function scrollToNode(viewport: HTMLElement, shape: Element, vertically: boolean): void {
  const [outer, inner] = [viewport.getBoundingClientRect(), shape.getBoundingClientRect()];
  const down = vertically ? inner.top - outer.top - outer.height / 4 : -viewport.scrollTop;
  viewport.scrollBy(inner.left + inner.width / 2 - outer.left - outer.width / 2, down);
}

function caption(selection: ProfileSelection, { nodes, functionCount, edgesLeftOut }: CallGraph): HTMLElement {
  const flat = nodes.reduce((sum, node) => sum + node.flat.value, 0);
  return note(
    `${nodes.length} of ${format.count(functionCount, "function")}, `,
    `with ${formatWithShare(selection, flat)} of their own; `,
    `${format.count(edgesLeftOut, "light or repeated call")} left out. `,
    "Larger text: more flat. Deeper colour: more cum. ",
    "Thicker line: more of the calls. Dashed: through functions that are not shown.",
  );
}

function searchResult(
  selection: ProfileSelection,
  samples: Sample[],
  found: FunctionTotals[],
  graph: CallGraph,
): string {
  const functions = new Set(found.map((row) => row.function));
  const sum = sumWhere(samples, (fn) => functions.has(fn));
  const drawn = graph.nodes.filter((node) => functions.has(node.function)).length;
  const text = `Matched: ${formatSum(selection, sum)} in ${format.count(found.length, "function")}`;
  return drawn < found.length ? `${text}, ${drawn} drawn` : text;
}

/** Highlights the nodes in `marked`. Restores the saved scroll position, or else scrolls to the first of them. */
function markNodes(viewport: HTMLElement, data: Data, marked: number[], typed: boolean): void {
  const shapes = [...viewport.querySelectorAll<SVGElement>(".node")];
  for (const shape of shapes) {
    const fn = Number(shape.dataset.function);
    shape.classList.toggle("match", marked.includes(fn));
    shape.setAttribute("href", linkTo({ ...currentParams(), function: data.names[fn] }));
  }
  const [left, top] = [getState(viewportKey("left")), getState(viewportKey("top"))];
  const first = shapes.find((shape) => Number(shape.dataset.function) === marked[0]);
  if (!typed && left !== undefined) viewport.scrollTo(left, top ?? 0);
  else if (shapes.length) scrollToNode(viewport, first ?? shapes[0], Boolean(first));
}

export const graphView = profileView("graph", "Call graph", ({ root, data, params }, selection, controls) => {
  const selected = params.function ? data.names.indexOf(params.function) : -1;
  const limit = NODE_COUNTS.find((count) => count === params.nodes) ?? NODE_COUNTS[1];
  const shownSamples =
    params.callers && selected >= 0
      ? selection.samples.filter(({ frames }) => frames.includes(selected))
      : selection.samples;
  add(root, selected >= 0 && functionBar(selection, selected));
  const captionContainer = attach(root, html("div"));
  const viewport = attach(root, html("div", { id: "graph", tabindex: 0 }));
  const zoomButtons = html("div");
  const result = html("output", { id: "matched" });
  let drawnNodes: string | undefined;
  const search = (text: string, typed: boolean) => {
    const matches = searchMatcher(text);
    const found = text ? largestWhere(shownSamples, (fn) => matches(data.names[fn])) : [];
    const marked = found.map((row) => row.function);
    const graph = buildCallGraph(shownSamples, Number(limit), [selected, ...marked.slice(0, MAX_ADDED_MATCHES)]);
    const nodes = graph.nodes.map((node) => node.function).join();
    if (nodes !== drawnNodes) {
      drawnNodes = nodes;
      const image = graph.nodes.length ? drawGraph(selection, graph) : svg("svg", { viewBox: "0 0 1 1" });
      captionContainer.replaceChildren(caption(selection, graph));
      viewport.replaceChildren(image);
      zoomButtons.replaceChildren(panAndZoom(viewport, image));
    }
    result.textContent = text && searchResult(selection, shownSamples, found, graph);
    markNodes(viewport, data, text ? marked : [selected], typed);
  };
  const counts = NODE_COUNTS.map((count): [string, string] => [count, count]);
  add(
    controls,
    dropdown("Nodes", counts, limit, (nodes) => navigate({ nodes })),
    searchBox("text or regular expression", search),
    selected >= 0 && toggle("Only its stacks", "callers"),
    zoomButtons,
    result,
  );
});
