// A profile as a flame graph: whole, inverted, or around one function.

import { describe, type Choice } from "../choice";
import { functionBar, searchBox, toggle } from "../controls";
import { add, attach, button, empty, html, note } from "../dom";
import { drawFlame, flameLegend, type Flame } from "../flame";
import { ALL, pathTo, type Frame } from "../flame_tree";
import * as format from "../format";
import { go, matcher } from "../place";
import { around, inverted, largestWhere, sumWhere } from "../stacks";
import { profileView, type Scene } from "./view";

function drawWhole({ root, place }: Scene, choice: Choice): Flame[] {
  const traces = place.inverted ? inverted(choice.traces) : choice.traces;
  const pick = (frame: Frame) =>
    go({ zoom: pathTo(frame).join("."), function: frame.function === ALL ? "" : choice.data.names[frame.function] });
  return [
    drawFlame(attach(root, html("div", { id: "flame" })), choice, traces, {
      zoom: place.zoom?.split(".").map(Number),
      pick,
    }),
  ];
}

function drawAround({ root }: Scene, choice: Choice, fn: number): Flame[] {
  const { callers, callees } = around(choice.traces, fn);
  if (!callers.length) {
    add(root, empty("This function is not in this profile."));
    return [];
  }
  const pick = (frame: Frame) => go({ function: choice.data.names[frame.function] });
  const holder = html("div", { id: "callers" });
  add(root, html("h2", {}, "Callers"), html("div", { class: "callers" }, holder));
  const above = drawFlame(holder, choice, callers, { rooted: true, upwards: true, pick });
  add(root, html("h2", {}, "Callees"));
  return [above, drawFlame(attach(root, html("div", { id: "flame" })), choice, callees, { rooted: true, pick })];
}

/** The matched share counts every stack, also those that are too narrow to draw. */
function search(choice: Choice, flames: Flame[], chosen: number, result: HTMLElement, text: string): void {
  const matches = text ? choice.data.names.map(matcher(text)) : [];
  for (const flame of flames) flame.mark((fn) => (text ? matches[fn] : fn === chosen), Boolean(text));
  const sum = sumWhere(text ? choice.traces : [], (fn) => matches[fn]);
  result.dataset.value = String(sum.value);
  result.textContent = text && `Matched: ${describe(choice, sum)}`;
  if (!text || document.querySelector(".frame.match")) return;
  // The matches are too narrow, too deep, or outside the zoom.
  const largest = largestWhere(choice.traces, (fn) => matches[fn]).at(0);
  if (!largest) return;
  const show = () => go({ function: choice.data.names[largest.function], callers: "1", zoom: "" });
  add(result, ", not drawn here ", button("Show the largest", show));
}

/** The widest marked frame; of several as wide, the one nearest to the root. */
function widestMatch(root: HTMLElement): Element | undefined {
  const widthOf = (frame: Element) => Number(frame.getAttribute("width"));
  const find = (selector: string) => [...root.querySelectorAll(selector)].sort((a, b) => widthOf(b) - widthOf(a)).at(0);
  return find("#flame .match:not(.above)") ?? find(".frame.match");
}

function leftOut(choice: Choice, flames: Flame[]): HTMLElement {
  return note(
    `${format.count(choice.traces.length, "distinct stack")}. Frames that are too narrow to see are drawn as one, or not at all, `,
    "until you zoom in; they count in every number.",
    flames.some(({ tree }) => tree.deeper) && " Some stacks go on below the last row: zoom in on it to follow them.",
  );
}

export const flameView = profileView("flame", "Flame graph", (scene, choice, controls) => {
  const { root, place } = scene;
  const chosen = place.function ? choice.data.names.indexOf(place.function) : -1;
  const sandwich = Boolean(place.callers) && chosen >= 0;
  const result = html("output", { id: "matched" });
  const reset = place.zoom && button("Reset zoom", () => go({ zoom: "", function: "" }));
  root.querySelector(".heading")?.append(flameLegend(choice));
  add(
    root,
    chosen >= 0
      ? functionBar(choice, chosen)
      : html("div", { class: "function-bar idle" }, "Click a frame to zoom in, and to see its callers and callees."),
  );
  const flames = sandwich ? drawAround(scene, choice, chosen) : drawWhole(scene, choice);
  add(root, leftOut(choice, flames));
  const onSearch = (text: string, typed: boolean) => {
    search(choice, flames, chosen, result, text);
    if (typed && text) widestMatch(root)?.scrollIntoView({ block: "nearest" });
  };
  add(controls, searchBox("text or regular expression", onSearch));
  add(controls, !sandwich && toggle("Inverted", "inverted", { zoom: "" }), !sandwich && reset, result);
  // After a click the zoomed frame matters, wherever the search's matches are.
  const zoomed = place.zoom && !sandwich ? root.querySelector("#flame .cursor") : undefined;
  (zoomed ?? widestMatch(root))?.classList.add("sought");
});
