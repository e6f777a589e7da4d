// Unpacks the evidence, and draws the view that the URL's fragment names whenever that changes.

import "uplot/dist/uPlot.min.css";
import "./style/page.css";
import "./style/pictures.css";
import "./style/media.css";
import { targetAt } from "./choice";
import { picker } from "./controls";
import { unpack, type Data, type Target } from "./data";
import { add, button, empty, hideTip, html, onPaper } from "./dom";
import { carried, go, here, linkTo, markDrawn, type Place } from "./place";
import { destroyPlots } from "./plot";
import { currentTheme, prefersDark, switchTheme } from "./theme";
import { enterHistoryEntry, stateOf, trackHistory } from "./view_state";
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

/** What fits across a sheet of A4 or Letter, in pixels. */
const PAPER_WIDTH = 700;

function byId(id: string): HTMLElement {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

function drawInOtherTheme(data: Data): void {
  switchTheme();
  draw(data);
}

function drawHeader(data: Data, target: Target, current: View, place: Place): void {
  const tabs = VIEWS.filter((view) => view.offered(target, data)).map(({ id, title }) =>
    html(
      "a",
      { id: `tab-${id}`, href: linkTo({ ...carried(place), view: id }), "aria-current": id === current.id && "page" },
      title,
    ),
  );
  const names = data.targets.map(({ name }): [string, string] => [name, name]);
  const afresh = { from: "", to: "", base: "", series: "", finding: "" };
  const title = html(
    "div",
    { class: "title" },
    html("strong", {}, "cprof"),
    data.indexLink && html("a", { id: "index-link", href: data.indexLink }, "← All bundles"),
    html("span", { class: "about" }, data.heading),
    names.length > 1 &&
      current !== bundleView &&
      picker("Target", names, target.name, (name) => go({ ...afresh, target: name })),
    current !== summaryView && html("span", { class: `badge ${data.report.verdict}` }, data.report.verdict),
    button("◐", () => drawInOtherTheme(data), { id: "theme", "aria-label": "Light or dark", title: "Light or dark" }),
  );
  byId("header").replaceChildren(title, html("nav", { "aria-label": "Views" }, ...tabs));
}

/** The element with the focus, and how far it is from the top of the window. */
function focusPosition(): { id: string; top: number } | undefined {
  const element = document.activeElement?.closest("#view [id], #header [id]");
  return element ? { id: element.id, top: element.getBoundingClientRect().top } : undefined;
}

/**
 * Every element is made anew. A history entry that was seen before gets its scroll position back. A new one in the same
 * view keeps the focused element where it was on the screen, and then brings what was asked for into view.
 */
function draw(data: Data): void {
  const place = here();
  const target = targetAt(data, place);
  const view = VIEWS.find((one) => one.id === place.view && one.offered(target, data)) ?? summaryView;
  const root = byId("view");
  const sameView = root.dataset.view === view.id;
  const focus = focusPosition();
  const isNewEntry = enterHistoryEntry(sameView);
  hideTip();
  destroyPlots();
  document.documentElement.dataset.theme = currentTheme();
  drawHeader(data, target, view, place);
  root.dataset.view = view.id;
  root.replaceChildren();
  view.draw({ root, data, target, place });
  document.title = `${view.title} · ${data.heading} · cprof`;
  const focused = focus && document.getElementById(focus.id);
  focused?.focus({ preventScroll: true });
  scrollTo(0, stateOf("scrollY") ?? 0);
  if (isNewEntry && sameView && focused) scrollBy(0, focused.getBoundingClientRect().top - focus.top);
  if (isNewEntry) root.querySelector(".sought")?.scrollIntoView({ block: "nearest" });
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
    c: () => here().function && go({ view: "flame", callers: here().callers ? "" : "1", zoom: "" }),
    t: () => drawInOtherTheme(data),
    Escape: () => go({ zoom: "", function: "", callers: "", search: "", start: "", end: "", finding: "" }),
  };
  document.querySelectorAll<HTMLElement>("nav a").forEach((tab, i) => (actions[i + 1] = () => tab.click()));
  if (!actions[event.key]) return;
  event.preventDefault();
  actions[event.key]?.();
}

function drawForPaper(data: Data, paper: boolean): void {
  document.documentElement.classList.toggle("paper", paper);
  byId("view").style.width = paper ? `${PAPER_WIDTH}px` : "";
  draw(data);
}

function listen(data: Data): void {
  let [width, timer] = [innerWidth, 0];
  trackHistory();
  addEventListener("hashchange", () => draw(data));
  addEventListener("keydown", (event) => onKey(data, event));
  addEventListener("beforeprint", () => drawForPaper(data, true));
  addEventListener("afterprint", () => drawForPaper(data, false));
  prefersDark.addEventListener("change", () => onPaper() || draw(data));
  addEventListener("resize", () => {
    if (width === innerWidth) return;
    width = innerWidth;
    clearTimeout(timer);
    timer = window.setTimeout(() => draw(data), 150);
  });
}

unpack(byId("data").textContent).then(
  (data) => {
    add(byId("version"), data.version);
    listen(data);
    draw(data);
  },
  () =>
    add(
      byId("view"),
      empty("The evidence in this file can't be unpacked. The file is damaged, or this browser is from before 2023."),
    ),
);
