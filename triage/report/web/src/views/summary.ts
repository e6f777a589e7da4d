// The verdict and the findings, each with a picture of its evidence.

import { chartsOf, extentOf, type Chart } from "../charts";
import { choose, profileName, profileNamed, targetAt } from "../choice";
import type { Data, Finding, Target } from "../data";
import { add, attach, button, html, note, onPaper, type Child } from "../dom";
import { drawFlame } from "../flame";
import * as format from "../format";
import { chartIdOf, commandOf, findingId, leadOf, optionOf, type Lead } from "../lead";
import { linkTo, type Place } from "../place";
import { drawPlot } from "../plot";
import { around } from "../stacks";
import { sparkline } from "../table";
import { trackOpen } from "../view_state";
import type { Scene, View } from "./view";

/** Later findings start folded, and are drawn when they are opened. */
const OPEN_FINDINGS = 8;

function verdict({ report, verdictReason }: Data): HTMLElement {
  return html(
    "h1",
    { class: `verdict ${report.verdict}` },
    html("span", { class: "badge" }, report.verdict),
    " ",
    verdictReason.charAt(0).toUpperCase() + verdictReason.slice(1),
  );
}

function command(text: string): HTMLElement {
  const code = html("code", {}, text);
  const copy = button("Copy", () => {
    getSelection()?.selectAllChildren(code);
    // Where there is no clipboard, as over plain HTTP, the selection is left for the reader to copy.
    if (isSecureContext)
      navigator.clipboard.writeText(text).then(
        () => (copy.textContent = "Copied"),
        () => undefined,
      );
  });
  return html("div", { class: "command" }, code, copy);
}

/** The culprit, if it is a function. */
function functionOf(data: Data, { culprit }: Finding): string {
  return data.names.includes(culprit) ? culprit : "";
}

function links(data: Data, finding: Finding, lead?: Lead, chart?: Chart): HTMLElement {
  const target = targetAt(data, finding);
  const common = { target: target.name, finding: findingId(data, finding) };
  const link = (label: string, place: Place) => html("a", { href: linkTo({ ...common, ...place }) }, label);
  return html(
    "div",
    { class: "links" },
    lead && html("a", { class: "primary", href: linkTo(lead.place) }, "Show in the flame graph"),
    lead && link("Call graph", { ...lead.place, view: "graph", callers: "" }),
    commandOf(finding) === "goroutines" &&
      target.goroutines &&
      link("Goroutines", { view: "goroutines", search: optionOf(finding, "focus") ?? functionOf(data, finding) }),
    commandOf(finding) === "logs" && target.log && link("Logs", { view: "logs", level: optionOf(finding, "level") }),
    chart && link("Timelines", { view: "timelines" }),
    /^https?:\/\//.test(finding.link) &&
      html("a", { href: finding.link, rel: "noreferrer", target: "_blank" }, "Read more"),
  );
}

function trend(data: Data, finding: Finding): HTMLElement {
  const unit = data.trendsInBytes.includes(finding.rule) || chartIdOf(finding) === "memory" ? "bytes" : "number";
  const [first, last, peak] = [finding.trend[0], finding.trend[finding.trend.length - 1], Math.max(...finding.trend)];
  const between = peak > Math.max(first, last) ? `, ${format.inUnit(peak, unit)} at most` : "";
  const caption = `${format.inUnit(first, unit)} → ${format.inUnit(last, unit)} during the capture${between}`;
  return html("figure", { class: "trend" }, html("figcaption", {}, caption), sparkline(finding.trend));
}

/** A culprit that does most of the work by itself has little below it, so its callers say more. */
function drawCulprit(parent: Element, finding: Finding, { choice, culprit, cum, place }: Lead): void {
  const { callers, callees } = around(choice.traces, culprit);
  const upwards =
    callees.reduce((flat, { frames, value }) => flat + (frames.length === 1 ? value : 0), 0) > cum.value / 2;
  const name = place.function === finding.culprit ? "The culprit" : choice.data.shortNames[culprit];
  const caption = `${name} and ${upwards ? "its callers" : "what it calls"}, in the ${place.profile} profile`;
  const link = html("a", { href: linkTo(place), tabindex: -1 });
  attach(parent, html("figure", {}, html("figcaption", {}, caption), link));
  drawFlame(link, choice, upwards ? callers : callees, { rooted: true, upwards, rows: 5 });
}

function stackOf(data: Data, finding: Finding): Child {
  if (!finding.stack.length) return false;
  const frames = finding.stack.map((name) =>
    html("li", { class: name === finding.culprit && "culprit" }, html("code", {}, name)),
  );
  const details = html("details", {}, html("summary", {}, "Stack"), html("ol", { class: "stack" }, ...frames));
  trackOpen(details, `stack ${findingId(data, finding)}`, false);
  return details;
}

function drawBody(card: HTMLElement, data: Data, finding: Finding): void {
  const lead = leadOf(data, finding);
  const chart = chartsOf(data, targetAt(data, finding)).find(({ id }) => id === chartIdOf(finding));
  const evidence = finding.evidence.map(({ text, file }) => html("li", { title: file && `From ${file}` }, text));
  const words = html(
    "div",
    { class: "words" },
    html("ul", {}, ...evidence),
    finding.advice && html("p", {}, html("strong", {}, "Next: "), finding.advice),
    links(data, finding, lead, chart),
    finding.reproduce && command(finding.reproduce),
    stackOf(data, finding),
  );
  const pictures = html("div", { class: "pictures" });
  const body = attach(card, html("div", { class: "body" }, words, pictures));
  if (finding.trend.length > 1) add(pictures, trend(data, finding));
  else if (chart && !lead) drawPlot(pictures, chart, extentOf([chart]));
  if (lead) drawCulprit(pictures, finding, lead);
  if (!pictures.firstChild) body.classList.add("plain");
  if (finding.effects.length) add(card, html("p", { class: "explains" }, "It also explains"));
  for (const effect of finding.effects) drawFinding(card, data, effect, "", false);
  if (!finding.alike) return;
  const others = html("details", {}, html("summary", {}, `The figures are those of ${finding.target}. The others`));
  trackOpen(attach(card, others), `alike ${findingId(data, finding)}`, false, () => {
    for (const other of finding.alike ?? []) drawFinding(others, data, other, "", false);
  });
}

function whereOf(data: Data, { target, alike = [] }: Finding): string {
  const count = alike.length + 1;
  if (count <= 2) return [target, ...alike.map((other) => other.target)].join(" and ");
  return count === data.targets.length ? `All ${count} targets` : `${count} of ${data.targets.length} targets`;
}

function drawFinding(parent: Element, data: Data, finding: Finding, number: string, leading: boolean): void {
  const title = html(
    "h2",
    {},
    number,
    data.targets.length > 1 && html("span", { class: "where" }, `${whereOf(data, finding)}: `),
    finding.title,
  );
  const card = html("details", { class: `finding ${finding.severity}`, open: onPaper() });
  attach(parent, add(card, html("summary", {}, title, html("span", { class: "badge" }, finding.severity))));
  if (onPaper()) drawBody(card, data, finding);
  else trackOpen(card, `finding ${findingId(data, finding)}`, leading, () => drawBody(card, data, finding));
}

/** Each change in a profile leads to the differential flame graph. */
function changes(data: Data): Child[] {
  const items = (data.report.changes ?? []).map(({ topic, target, name, title }) => {
    const profile = topic === "goroutines" ? "goroutine" : topic;
    const text = data.targets.length > 1 ? `${target}: ${title}` : title;
    const href = linkTo({ view: "flame", target, profile, base: "baseline", function: name ?? "" });
    return html("li", {}, profileNamed(targetAt(data, { target }), profile) ? html("a", { href }, text) : text);
  });
  return data.comparison ? [html("h2", {}, data.comparison), html("ul", { id: "changes" }, ...items)] : [];
}

function terms(rows: [string, Child][], kind: string): Child {
  const items = rows.flatMap(([term, text]) => (text ? [html("dt", {}, term), html("dd", {}, text)] : []));
  return items.length > 0 && html("dl", { class: kind }, ...items);
}

function checks({ fine, unchecked, uncompared, report }: Data): Child {
  const problems = html(
    "a",
    { href: linkTo({ view: "bundle" }) },
    `${format.count(report.problems.length, "problem")} with the bundle's files`,
  );
  const rows: [string, Child][] = [
    ["To settle it", report.follow_up && command(report.follow_up)],
    ["Fine", fine],
    ["Not checked", unchecked],
    ["Not compared", uncompared],
    ["Damaged", report.problems.length > 0 && problems],
  ];
  return terms(rows, "checks");
}

function glance(data: Data): Child[] {
  const items = data.glance.flatMap(({ label, text }, i) => [
    html("dt", {}, label === data.glance[i - 1]?.label ? "" : label),
    html("dd", {}, text),
  ]);
  return items.length ? [html("h2", {}, "At a glance"), html("dl", { class: "checks", id: "glance" }, ...items)] : [];
}

function drawCharts(root: HTMLElement, data: Data, target: Target): void {
  const charts = chartsOf(data, target).slice(0, 3);
  const choice = choose(data, { target: target.name });
  if (!charts.length && !choice?.traces.length) return;
  add(root, html("h2", {}, data.targets.length > 1 ? `Charts of ${target.name}` : "Charts"));
  const cells = charts.map(() => html("div"));
  add(root, html("div", { class: "glance" }, ...cells));
  charts.forEach((chart, i) => drawPlot(cells[i], chart, extentOf(charts)));
  if (!choice?.traces.length) return;
  const link = html("a", { href: linkTo({ view: "flame", target: target.name }), "aria-label": "Flame graph" });
  add(
    root,
    note(
      `The top of the ${profileName(target, choice.slice.profile)} profile, ${format.amount(choice.total, choice.type)} in all`,
    ),
    link,
  );
  drawFlame(link, choice, choice.traces, { rows: 9 });
}

function draw({ root, data, target }: Scene): void {
  add(root, verdict(data), terms(Object.entries(data.occasion), "checks occasion"));
  data.report.findings.forEach((finding, i) => {
    const important = finding.severity !== "info" || data.report.verdict === "insufficient";
    drawFinding(root, data, finding, `${i + 1}. `, i < OPEN_FINDINGS && important);
  });
  add(root, ...changes(data), checks(data), ...glance(data));
  drawCharts(root, data, target);
}

export const summaryView: View = { id: "summary", title: "Summary", offered: () => true, draw };
