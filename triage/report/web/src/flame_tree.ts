// Builds the tree of those flame graph frames that are wide enough to see. This file does not use the DOM.
//
// The tree is built top-down, by partitioning a frame's samples on their next function. A frame that is too narrow is
// not expanded, and narrow siblings are merged into one. Each zoom builds the tree again, so the number of frames
// depends on the size of the screen and not on that of the profile.

import { addTo, sizeOf, type Sum, type Sample } from "./stacks";

/** Special values of `Frame.function`: the root, and a frame that stands for siblings too narrow to draw. */
export const ROOT_FRAME = -1;
export const MERGED_FRAME = -2;

export interface Frame extends Sum {
  function: number;
  /** The frame's width is proportional to this. */
  size: number;
  /** How many frames were merged into this one. */
  count: number;
  parent?: Frame;
  children: Frame[];
}

export interface FlameTree {
  root: Frame;
  /** The frame that fills the width. Each of its ancestors has only one child. */
  zoomed: Frame;
  rows: number;
  /** Whether some stacks continue below the last row. */
  truncated: boolean;
}

export interface TreeLimits {
  /** The narrowest frame, as a share of the width. */
  minShare: number;
  maxRows: number;
  maxFrames: number;
}

function createFrame(fn: number, samples: Sample[], parent?: Frame): Frame {
  const frame = { function: fn, value: 0, base: 0, size: 0, count: 1, parent, children: [] };
  for (const sample of samples) {
    addTo(frame, sample);
    frame.size += sizeOf(sample);
  }
  parent?.children.push(frame);
  return frame;
}

function groupByFunction(samples: Sample[], depth: number): Map<number, Sample[]> {
  const groups = new Map<number, Sample[]>();
  for (const sample of samples) {
    if (depth >= sample.frames.length) continue;
    const group = groups.get(sample.frames[depth]);
    if (group) group.push(sample);
    else groups.set(sample.frames[depth], [sample]);
  }
  return groups;
}

/**
 * Adds the descendants of `start`, down to `maxDepth`. Frames smaller than `minSize` get no children. Returns the sizes
 * of the other frames, and whether any stack is deeper than `maxDepth`.
 */
function expand(start: Frame, samples: Sample[], depth: number, maxDepth: number, minSize: number) {
  const sizes: number[] = [];
  let truncated = false;
  const pending = [{ frame: start, samples, depth }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const groups = groupByFunction(next.samples, next.depth);
    if (next.depth >= maxDepth) {
      if (groups.size > 0) truncated = true;
      continue;
    }
    for (const [fn, group] of groups) {
      const frame = createFrame(fn, group, next.frame);
      if (frame.size < minSize) continue;
      sizes.push(frame.size);
      pending.push({ frame, samples: group, depth: next.depth + 1 });
    }
  }
  return { sizes, truncated };
}

/** Sorts the children and merges the narrow ones, recursively. Returns the height of the subtree in rows. */
function mergeNarrowFrames(frame: Frame, isWide: (size: number) => boolean): number {
  const narrow = { ...createFrame(MERGED_FRAME, []), parent: frame, count: 0 };
  for (const child of frame.children.filter(({ size }) => !isWide(size))) {
    addTo(narrow, child);
    narrow.size += child.size;
    narrow.count++;
  }
  frame.children = frame.children
    .filter(({ size }) => isWide(size))
    .sort((a, b) => b.size - a.size || a.function - b.function);
  const childRows = Math.max(0, ...frame.children.map((child) => mergeNarrowFrames(child, isWide)));
  if (isWide(narrow.size)) frame.children.push(narrow);
  if (!frame.children.length) return 1;
  return 1 + Math.max(childRows, 1);
}

/** `zoom` is a path of functions from the root. The tree is zoomed to the longest prefix of it that has samples. */
export function buildFlameTree(all: Sample[], zoom: number[], limits: TreeLimits): FlameTree {
  const root = createFrame(ROOT_FRAME, all);
  let zoomed = root;
  let samples = all;
  let depth = 0;
  for (const fn of zoom) {
    const matching = samples.filter((sample) => sample.frames[depth] === fn);
    if (!matching.length) break;
    zoomed = createFrame(fn, matching, zoomed);
    samples = matching;
    depth++;
  }
  for (let ancestor = zoomed.parent; ancestor; ancestor = ancestor.parent) ancestor.size = zoomed.size;

  const minSize = zoomed.size * limits.minShare;
  const { sizes, truncated } = expand(zoomed, samples, depth, depth + limits.maxRows, minSize);
  // If there are too many frames, keep only those that are larger than the first one over the limit.
  let cutoff = 0;
  if (sizes.length > limits.maxFrames) cutoff = sizes.sort((a, b) => b - a)[limits.maxFrames];
  const height = mergeNarrowFrames(zoomed, (size) => size >= minSize && size > cutoff);
  return { root, zoomed, truncated, rows: depth + height };
}

export function pathTo(frame: Frame): number[] {
  const path = [];
  for (let at = frame; at.parent; at = at.parent) path.push(at.function);
  return path.reverse();
}
