// The Flame graph tab: a whole profile, inverted or not, or the callers and callees of one function.

import { functionBar, searchBox, toggle } from "../controls";
import { add, attach, button, emptyMessage, html, note } from "../dom";
import { drawFlame, flameLegend, type Flame } from "../flame_graph";
import { ROOT_FRAME, pathTo, type Frame } from "../flame_tree";
import * as format from "../format";
import { searchMatcher } from "../search";
import { formatSum, type ProfileSelection } from "../selection";
import { splitAtFunction, inverted, largestWhere, sumWhere } from "../stacks";
import { navigate } from "../url_params";
import { profileView, type ViewContext } from "./view";

function drawWhole({ root, params }: ViewContext, selection: ProfileSelection): Flame[] {
  const samples = params.inverted ? inverted(selection.samples) : selection.samples;
  const onSelect = (frame: Frame) =>
    navigate({
      zoom: pathTo(frame).join("."),
      function: frame.function === ROOT_FRAME ? "" : selection.data.names[frame.function],
    });
  const container = attach(root, html("div", { id: "flame" }));
  const zoom = params.zoom?.split(".").map(Number);
  return [drawFlame(container, selection, samples, { zoom, onSelect })];
}

function drawCallersAndCallees({ root }: ViewContext, selection: ProfileSelection, fn: number): Flame[] {
  const { callers, callees } = splitAtFunction(selection.samples, fn);
  if (!callers.length) {
    add(root, emptyMessage("This function is not in this profile."));
    return [];
  }
  const onSelect = (frame: Frame) => navigate({ function: selection.data.names[frame.function] });
  const container = html("div", { id: "callers" });
  add(root, html("h2", {}, "Callers"), html("div", { class: "callers" }, container));
  const callersFlame = drawFlame(container, selection, callers, { rooted: true, upwards: true, onSelect });
  add(root, html("h2", {}, "Callees"));
  return [
    callersFlame,
    drawFlame(attach(root, html("div", { id: "flame" })), selection, callees, { rooted: true, onSelect }),
  ];
}

/** Highlights the matches of `text`, or else the selected function. The total includes frames too narrow to draw. */
function search(
  selection: ProfileSelection,
  flames: Flame[],
  selected: number,
  result: HTMLElement,
  text: string,
): void {
  const matches = text ? selection.data.names.map(searchMatcher(text)) : [];
  for (const flame of flames) flame.highlight((fn) => (text ? matches[fn] : fn === selected), Boolean(text));
  const sum = sumWhere(text ? selection.samples : [], (fn) => matches[fn]);
  result.dataset.value = String(sum.value);
  result.textContent = text && `Matched: ${formatSum(selection, sum)}`;
  if (!text || document.querySelector(".frame.match")) return;
  // The matches are too narrow, too deep, or outside the zoom.
  const largest = largestWhere(selection.samples, (fn) => matches[fn]).at(0);
  if (!largest) return;
  const show = () => navigate({ function: selection.data.names[largest.function], callers: "1", zoom: "" });
  add(result, ", not drawn here ", button("Show the largest", show));
}

/** The widest highlighted frame. A tie goes to the one nearest to the root. */
function widestMatch(root: HTMLElement): Element | undefined {
  const widthOf = (frame: Element) => Number(frame.getAttribute("width"));
  const find = (selector: string) => [...root.querySelectorAll(selector)].sort((a, b) => widthOf(b) - widthOf(a)).at(0);
  return find("#flame .match:not(.above)") ?? find(".frame.match");
}

function omissionsNote(selection: ProfileSelection, flames: Flame[]): HTMLElement {
  return note(
    `${format.count(selection.samples.length, "distinct stack")}. `,
    "Frames that are too narrow to see are drawn as one, or not at all, ",
    "until you zoom in; they count in every number.",
    flames.some(({ tree }) => tree.truncated) && " Some stacks go on below the last row: zoom in on it to follow them.",
  );
}

export const flameView = profileView("flame", "Flame graph", (context, selection, controls) => {
  const { root, params } = context;
  const selected = params.function ? selection.data.names.indexOf(params.function) : -1;
  const showsCallers = Boolean(params.callers) && selected >= 0;
  const result = html("output", { id: "matched" });
  const reset = params.zoom && button("Reset zoom", () => navigate({ zoom: "", function: "" }));
  root.querySelector(".heading")?.append(flameLegend(selection));
  add(
    root,
    selected >= 0
      ? functionBar(selection, selected)
      : html("div", { class: "function-bar idle" }, "Click a frame to zoom in, and to see its callers and callees."),
  );
  const flames = showsCallers ? drawCallersAndCallees(context, selection, selected) : drawWhole(context, selection);
  add(root, omissionsNote(selection, flames));
  const onSearch = (text: string, typed: boolean) => {
    search(selection, flames, selected, result, text);
    if (typed && text) widestMatch(root)?.scrollIntoView({ block: "nearest" });
  };
  add(controls, searchBox("text or regular expression", onSearch));
  add(controls, !showsCallers && toggle("Inverted", "inverted", { zoom: "" }), !showsCallers && reset, result);
  // After a click, scroll to the zoomed frame and not to a search match.
  const zoomed = params.zoom && !showsCallers ? root.querySelector("#flame .cursor") : undefined;
  (zoomed ?? widestMatch(root))?.classList.add("scroll-target");
});
