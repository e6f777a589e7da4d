// Draws a flame tree with d3-flame-graph, and handles the mouse and the keyboard.

import flamegraph from "d3-flame-graph";
import { select } from "d3-selection";
import { interrupt } from "d3-transition";
import { hideTooltip, html, showTooltip, setCssVariable } from "./dom";
import { ROOT_FRAME, MERGED_FRAME, buildFlameTree, type FlameTree, type Frame } from "./flame_tree";
import * as format from "./format";
import { formatSum, type ProfileSelection } from "./selection";
import type { Sample } from "./stacks";

// Sizes in pixels.
const ROW_HEIGHT = 20;
const MIN_FRAME_WIDTH = 2;
const MIN_LABEL_WIDTH = 35;
const LABEL_MARGINS = 8;
const CHAR_WIDTH = 6.4;
/** A leading package or type. It does not match before a closure's suffix, so "Serve.func1" stays whole. */
const QUALIFIER = /^(?:\(.*?\)|[^.:(]+)(?:\.|::)(?!func\d|\d|$)/;
const MAX_FRAMES = 2000;
const MAX_ROWS = 300;

export interface FlameOptions {
  zoom?: number[];
  /** All samples start with the same function, which replaces the root. */
  rooted?: boolean;
  upwards?: boolean;
  rows?: number;
  /** Called for a click or Enter on a frame. Without it, the graph has only tooltips. */
  onSelect?: (frame: Frame) => void;
}

export interface Flame {
  tree: FlameTree;
  /** Highlights the frames of these functions. With `dim`, it also fades the others. */
  highlight(isMatch: (fn: number) => boolean, dim: boolean): void;
}

function nameOf(selection: ProfileSelection, frame: Frame, names = selection.data.shortNames): string {
  if (frame.function === MERGED_FRAME) return format.count(frame.count, "narrow frame");
  return frame.function === ROOT_FRAME ? "all" : names[frame.function];
}

/** A hash of the package name, from 0 to 1, so that the functions of one package share a colour. */
function tintOf(shortName: string): number {
  let hash = 7;
  for (const letter of shortName.split(/[.:]/, 1)[0]) hash = (hash * 31 + letter.charCodeAt(0)) % 1009;
  return hash / 1009;
}

function colourFrame(selection: ProfileSelection, frame: Frame, element: SVGGElement): void {
  if (frame.function === MERGED_FRAME) {
    element.classList.add("narrow");
  } else if (selection.base) {
    element.classList.add(frame.value > frame.base ? "grew" : "shrank");
    const larger = Math.max(Math.abs(frame.value), Math.abs(frame.base));
    setCssVariable(element, "tint", larger ? Math.min(1, Math.abs(frame.value - frame.base) / larger) : 0);
  } else {
    element.classList.add(frame.function === ROOT_FRAME ? "runtime" : selection.data.roles[frame.function]);
    setCssVariable(element, "tint", tintOf(nameOf(selection, frame)));
  }
}

/** Drops leading qualifiers (the package, then the type) until the name fits in `width`. */
function fitLabel(name: string, width: number): string {
  let label = name;
  while (label.length * CHAR_WIDTH > width - LABEL_MARGINS) {
    const qualifier = QUALIFIER.exec(label);
    if (!qualifier) break;
    label = label.slice(qualifier[0].length);
  }
  return label;
}

/**
 * Sets a frame's width and label at once, since the library's transition flickers. Removes a label that has no room.
 */
function finishFrame(element: SVGGElement, name: string): void {
  const width = Number(element.getAttribute("width"));
  for (const part of element.querySelectorAll("rect, div")) interrupt(part);
  element.querySelector("title")?.remove();
  element.querySelector("rect")?.setAttribute("width", String(width));
  if (width < MIN_LABEL_WIDTH) element.querySelector("foreignObject")?.remove();
  else element.querySelector("div")?.append(fitLabel(name, width));
}

/** Returns the SVG element of each frame. */
function render(container: HTMLElement, selection: ProfileSelection, top: Frame, rows: number, upwards: boolean) {
  const width = container.clientWidth;
  const height = rows * ROW_HEIGHT;
  const chart = flamegraph<Frame>().width(width).height(height).cellHeight(ROW_HEIGHT).inverted(!upwards);
  chart
    .transitionDuration(0)
    .getValue((frame) => frame.size)
    .getName((node) => nameOf(selection, node.data));
  chart.label(() => "").color(() => null);
  select(container).datum(top).call(chart).select("svg").attr("viewBox", `0 0 ${width} ${height}`);
  const elements = new Map<Frame, SVGGElement>();
  const groups = select(container).selectAll<SVGGElement, { data: Frame }>("g");
  groups.on("click mouseover mouseout", null).each(function ({ data: frame }) {
    this.dataset.value = String(frame.value);
    finishFrame(this, nameOf(selection, frame));
    colourFrame(selection, frame, this);
    elements.set(frame, this);
  });
  return elements;
}

function frameUnder(event: Event): Frame | undefined {
  const element = (event.target as Element).closest("g");
  return element ? select<SVGGElement, { data: Frame }>(element).datum().data : undefined;
}

function showFrameTooltip(selection: ProfileSelection, tree: FlameTree, frame: Frame, x: number, y: number): void {
  const { zoomed } = tree;
  let shareOfZoomed = "";
  if (zoomed.parent && !selection.base && Math.abs(frame.value) < Math.abs(zoomed.value))
    shareOfZoomed = `${format.share(frame.value, zoomed.value)} of ${nameOf(selection, zoomed)}`;
  showTooltip(x, y, nameOf(selection, frame, selection.data.names), [formatSum(selection, frame), shareOfZoomed]);
}

function neighbour(frame: Frame, key: string, upwards: boolean): Frame | undefined {
  const [towardsLeaves, towardsRoot] = upwards ? ["ArrowUp", "ArrowDown"] : ["ArrowDown", "ArrowUp"];
  if (key === towardsLeaves) return frame.children[0];
  if (key === towardsRoot) return frame.parent;
  const siblings = frame.parent?.children ?? [];
  const step = key === "ArrowLeft" ? -1 : 1;
  return siblings[siblings.indexOf(frame) + step];
}

function addInputHandlers(
  container: HTMLElement,
  selection: ProfileSelection,
  tree: FlameTree,
  elements: Map<Frame, SVGGElement>,
  options: FlameOptions,
) {
  let cursor = tree.zoomed;
  const onSelect = (frame?: Frame) => {
    if (frame && frame.function !== MERGED_FRAME) options.onSelect?.(frame);
  };
  container.tabIndex = 0;
  container.setAttribute("role", "application");
  container.setAttribute("aria-label", "Flame graph. Arrow keys move, Enter picks the frame.");
  elements.get(cursor)?.classList.add("cursor");
  container.onclick = (event) => onSelect(frameUnder(event));
  container.onblur = hideTooltip;
  container.onkeydown = (event) => {
    if (event.key === "Enter") onSelect(cursor);
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = neighbour(cursor, event.key, Boolean(options.upwards));
    const element = next && elements.get(next);
    if (!element) return;
    elements.get(cursor)?.classList.remove("cursor");
    element.classList.add("cursor");
    element.scrollIntoView({ block: "nearest" });
    const { left, top } = element.getBoundingClientRect();
    cursor = next;
    showFrameTooltip(selection, tree, cursor, left, top + 4);
  };
}

/** `container` must be empty and in the document. There must be at least one sample. */
export function drawFlame(
  container: HTMLElement,
  selection: ProfileSelection,
  samples: Sample[],
  options: FlameOptions,
): Flame {
  container.classList.add("flame");
  const limits = {
    minShare: MIN_FRAME_WIDTH / container.clientWidth,
    maxRows: options.rows ?? MAX_ROWS,
    maxFrames: MAX_FRAMES,
  };
  let zoom = options.zoom ?? [];
  if (!zoom.length && options.rooted) zoom = [samples[0].frames[0]];
  const tree = buildFlameTree(samples, zoom, limits);
  let top = tree.root;
  let rows = tree.rows;
  if (options.rooted && top.children.length) {
    top = top.children[0];
    rows--;
  }
  const elements = render(container, selection, top, rows, Boolean(options.upwards));
  for (let ancestor = tree.zoomed.parent; ancestor; ancestor = ancestor.parent)
    elements.get(ancestor)?.classList.add("above");
  container.onmouseleave = hideTooltip;
  container.onmousemove = (event) => {
    const frame = frameUnder(event);
    if (frame) showFrameTooltip(selection, tree, frame, event.clientX, event.clientY);
    else hideTooltip();
  };
  if (options.onSelect) addInputHandlers(container, selection, tree, elements, options);
  const highlight: Flame["highlight"] = (isMatch, dim) => {
    container.classList.toggle("dim", dim);
    for (const [frame, element] of elements)
      element.classList.toggle("match", frame.function >= 0 && isMatch(frame.function));
  };
  return { tree, highlight };
}

export function flameLegend(selection: ProfileSelection): HTMLElement {
  const keys: Record<string, string> = selection.base
    ? { grew: "more than in the base", shrank: "less; a width is the larger of the two" }
    : { own: "the service's own code", library: "libraries", runtime: "runtime", gc: "garbage collector" };
  const shown = Object.entries(keys).filter(([name]) => name !== "gc" || selection.data.roles.includes("gc"));
  return html(
    "span",
    { class: "legend" },
    ...shown.map(([name, text]) => html("span", {}, html("i", { class: name }), text)),
  );
}
