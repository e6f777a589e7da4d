// The entry point of the HTML report. It decodes the embedded data, and draws the view that the URL fragment names.
//
// The fragment holds the page's state. A control calls navigate(), which changes the fragment, and the `hashchange`
// event then rebuilds the whole view. Only searching and sorting redraw in place, and record that with updateUrl().
//
//   Input        data.ts (the embedded JSON), url_params.ts (the fragment)
//   Other state  view_state.ts (scroll position and open sections), theme.ts, storage.ts
//   Computation  selection.ts picks a profile and stacks.ts sums it; flame_tree.ts, call_graph.ts and charts.ts compute
//                what to draw; finding_links.ts finds a finding's evidence; format.ts and search.ts handle text
//   Components   flame_graph.ts, plot.ts, table.ts, controls.ts, time_range.ts and finding_note.ts, built on dom.ts
//   Tabs         views/, one file each. To add one, export a View and list it in VIEWS below.
//
// ../build.mjs bundles all this with style/ and page.html into page.generated.html.

import "uplot/dist/uPlot.min.css";
import "./style/page.css";
import "./style/charts.css";
import "./style/media.css";
import { dropdown } from "./controls";
import { decodeData, type Data, type Target } from "./data";
import { add, button, emptyMessage, hideTooltip, html, isPrinting } from "./dom";
import { destroyPlots } from "./plot";
import { selectedTarget } from "./selection";
import { currentTheme, prefersDark, switchTheme } from "./theme";
import { sharedParams, navigate, currentParams, linkTo, markDrawn, type UrlParams } from "./url_params";
import { enterHistoryEntry, getState, trackHistory } from "./view_state";
import { bundleView } from "./views/bundle";
import { eventsView } from "./views/events";
import { flameView } from "./views/flame";
import { goroutinesView } from "./views/goroutines";
import { graphView } from "./views/graph";
import { logsView } from "./views/logs";
import { requestsView } from "./views/requests";
import { summaryView } from "./views/summary";
import { timelinesView } from "./views/timelines";
import { topView } from "./views/top";
import type { View } from "./views/view";

const VIEWS = [
  summaryView,
  flameView,
  graphView,
  topView,
  goroutinesView,
  requestsView,
  eventsView,
  timelinesView,
  logsView,
  bundleView,
];

/** The printable width of an A4 or Letter sheet, in pixels. */
const PRINT_WIDTH = 700;
const RESIZE_DEBOUNCE_MS = 150;

function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

function toggleTheme(data: Data): void {
  switchTheme();
  draw(data);
}

function drawHeader(data: Data, target: Target, current: View, params: UrlParams): void {
  const tabs = VIEWS.filter((view) => view.isAvailable(target, data)).map(({ id, title }) =>
    html(
      "a",
      {
        id: `tab-${id}`,
        href: linkTo({ ...sharedParams(params), view: id }),
        "aria-current": id === current.id && "page",
      },
      title,
    ),
  );
  const names = data.targets.map(({ name }): [string, string] => [name, name]);
  const resetParams = { from: "", to: "", base: "", series: "", finding: "" };
  const title = html(
    "div",
    { class: "title" },
    html("strong", {}, "cprof"),
    data.indexLink && html("a", { id: "index-link", href: data.indexLink }, "← All bundles"),
    html("span", { class: "about" }, data.heading),
    names.length > 1 &&
      current !== bundleView &&
      dropdown("Target", names, target.name, (name) => navigate({ ...resetParams, target: name })),
    current !== summaryView && html("span", { class: `badge ${data.report.verdict}` }, data.report.verdict),
    button("◐", () => toggleTheme(data), { id: "theme", "aria-label": "Light or dark", title: "Light or dark" }),
  );
  byId("header").replaceChildren(title, html("nav", { "aria-label": "Views" }, ...tabs));
}

/** The element with the focus, and how far it is from the top of the window. */
function focusPosition(): { id: string; top: number } | undefined {
  const element = document.activeElement?.closest("#view [id], #header [id]");
  return element ? { id: element.id, top: element.getBoundingClientRect().top } : undefined;
}

/**
 * Rebuilds the page. A history entry that was visited before gets its scroll position back. A new entry in the same
 * view keeps the focused element where it was on the screen. Any new entry then scrolls the `.scroll-target` into view.
 */
function draw(data: Data): void {
  const params = currentParams();
  const target = selectedTarget(data, params);
  const view =
    VIEWS.find((candidate) => candidate.id === params.view && candidate.isAvailable(target, data)) ?? summaryView;
  const root = byId("view");
  const sameView = root.dataset.view === view.id;
  const focus = focusPosition();
  const isNewEntry = enterHistoryEntry(sameView);
  hideTooltip();
  destroyPlots();
  document.documentElement.dataset.theme = currentTheme();
  drawHeader(data, target, view, params);
  root.dataset.view = view.id;
  root.replaceChildren();
  view.draw({ root, data, target, params });
  document.title = `${view.title} · ${data.heading} · cprof`;
  const focused = focus && document.getElementById(focus.id);
  focused?.focus({ preventScroll: true });
  scrollTo(0, getState("scrollY") ?? 0);
  if (isNewEntry && sameView && focused) scrollBy(0, focused.getBoundingClientRect().top - focus.top);
  if (isNewEntry) root.querySelector(".scroll-target")?.scrollIntoView({ block: "nearest" });
  markDrawn();
}

function onKey(data: Data, event: KeyboardEvent): void {
  const field = event.target instanceof HTMLElement ? event.target : undefined;
  const typing = field?.matches("input:not([type=checkbox]), select");
  if (typing && event.key === "Escape") {
    // Chromium would clear a search box.
    event.preventDefault();
    field?.blur();
  }
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const actions: Record<string, (() => void) | undefined> = {
    "/": () => document.getElementById("search")?.focus(),
    i: () => document.getElementById("inverted")?.click(),
    c: () => {
      const { function: name, callers } = currentParams();
      if (name) navigate({ view: "flame", callers: callers ? "" : "1", zoom: "" });
    },
    t: () => toggleTheme(data),
    Escape: () => navigate({ zoom: "", function: "", callers: "", search: "", start: "", end: "", finding: "" }),
  };
  document.querySelectorAll<HTMLElement>("nav a").forEach((tab, i) => {
    actions[i + 1] = () => tab.click();
  });
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function setPrinting(data: Data, printing: boolean): void {
  document.documentElement.classList.toggle("paper", printing);
  byId("view").style.width = printing ? `${PRINT_WIDTH}px` : "";
  draw(data);
}

function addListeners(data: Data): void {
  let width = innerWidth;
  let timer = 0;
  trackHistory();
  addEventListener("hashchange", () => draw(data));
  addEventListener("keydown", (event) => onKey(data, event));
  addEventListener("beforeprint", () => setPrinting(data, true));
  addEventListener("afterprint", () => setPrinting(data, false));
  prefersDark.addEventListener("change", () => {
    if (!isPrinting()) draw(data);
  });
  addEventListener("resize", () => {
    if (width === innerWidth) return;
    width = innerWidth;
    clearTimeout(timer);
    timer = window.setTimeout(() => draw(data), RESIZE_DEBOUNCE_MS);
  });
}

decodeData(byId("data").textContent).then(
  (data) => {
    add(byId("version"), data.version);
    addListeners(data);
    draw(data);
  },
  () =>
    add(
      byId("view"),
      emptyMessage(
        "The evidence in this file can't be unpacked. The file is damaged, or this browser is from before 2023.",
      ),
    ),
);
