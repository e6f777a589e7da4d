// The Summary tab: the verdict and the findings, each with a chart of its evidence.

import { chartsOf, extentOf, type Chart } from "../charts";
import type { Data, Finding, Target } from "../data";
import { add, attach, button, html, note, isPrinting, type Child } from "../dom";
import { chartIdOf, commandOf, findingId, findStackLink, optionOf, type StackLink } from "../finding_links";
import { drawFlame } from "../flame_graph";
import * as format from "../format";
import { drawPlot } from "../plot";
import { selectProfile, profileName, profileNamed, selectedTarget } from "../selection";
import { splitAtFunction } from "../stacks";
import { sparkline } from "../table";
import { linkTo, type UrlParams } from "../url_params";
import { trackOpen } from "../view_state";
import type { ViewContext, View } from "./view";

/** Findings after this many start collapsed, and are drawn when they are opened. */
const MAX_OPEN_FINDINGS = 8;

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
    // Without the clipboard API, as over plain HTTP, the user can still copy the selected text.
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

function links(data: Data, finding: Finding, stackLink?: StackLink, chart?: Chart): HTMLElement {
  const target = selectedTarget(data, finding);
  const common = { target: target.name, finding: findingId(data, finding) };
  const link = (label: string, params: UrlParams) => html("a", { href: linkTo({ ...common, ...params }) }, label);
  return html(
    "div",
    { class: "links" },
    stackLink && html("a", { class: "primary", href: linkTo(stackLink.params) }, "Show in the flame graph"),
    stackLink && link("Call graph", { ...stackLink.params, view: "graph", callers: "" }),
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
  const first = finding.trend[0];
  const last = finding.trend[finding.trend.length - 1];
  const peak = Math.max(...finding.trend);
  const between = peak > Math.max(first, last) ? `, ${format.inUnit(peak, unit)} at most` : "";
  const caption = `${format.inUnit(first, unit)} → ${format.inUnit(last, unit)} during the capture${between}`;
  return html("figure", { class: "trend" }, html("figcaption", {}, caption), sparkline(finding.trend));
}

/** Draws the culprit's callees. If more than half of its cum is flat, it draws the callers, which say more. */
function drawCulprit(parent: Element, finding: Finding, { selection, culprit, cum, params }: StackLink): void {
  const { callers, callees } = splitAtFunction(selection.samples, culprit);
  const flat = callees.filter(({ frames }) => frames.length === 1).reduce((sum, { value }) => sum + value, 0);
  const upwards = flat > cum.value / 2;
  const name = params.function === finding.culprit ? "The culprit" : selection.data.shortNames[culprit];
  const caption = `${name} and ${upwards ? "its callers" : "what it calls"}, in the ${params.profile} profile`;
  const link = html("a", { href: linkTo(params), tabindex: -1 });
  attach(parent, html("figure", {}, html("figcaption", {}, caption), link));
  drawFlame(link, selection, upwards ? callers : callees, { rooted: true, upwards, rows: 5 });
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
  const stackLink = findStackLink(data, finding);
  const chart = chartsOf(data, selectedTarget(data, finding)).find(({ id }) => id === chartIdOf(finding));
  const evidence = finding.evidence.map(({ text, file }) => html("li", { title: file && `From ${file}` }, text));
  const textColumn = html(
    "div",
    { class: "words" },
    html("ul", {}, ...evidence),
    finding.advice && html("p", {}, html("strong", {}, "Next: "), finding.advice),
    links(data, finding, stackLink, chart),
    finding.reproduce && command(finding.reproduce),
    stackOf(data, finding),
  );
  const chartColumn = html("div", { class: "pictures" });
  const body = attach(card, html("div", { class: "body" }, textColumn, chartColumn));
  if (finding.trend.length > 1) add(chartColumn, trend(data, finding));
  else if (chart && !stackLink) drawPlot(chartColumn, chart, extentOf([chart]));
  if (stackLink) drawCulprit(chartColumn, finding, stackLink);
  if (!chartColumn.firstChild) body.classList.add("plain");
  if (finding.effects.length) add(card, html("p", { class: "explains" }, "It also explains"));
  for (const effect of finding.effects) drawFinding(card, data, effect, "", false);
  if (!finding.alike) return;
  const others = html("details", {}, html("summary", {}, `The figures are those of ${finding.target}. The others`));
  trackOpen(attach(card, others), `alike ${findingId(data, finding)}`, false, () => {
    for (const other of finding.alike ?? []) drawFinding(others, data, other, "", false);
  });
}

function targetsLabel(data: Data, { target, alike = [] }: Finding): string {
  const count = alike.length + 1;
  if (count <= 2) return [target, ...alike.map((other) => other.target)].join(" and ");
  return count === data.targets.length ? `All ${count} targets` : `${count} of ${data.targets.length} targets`;
}

function drawFinding(parent: Element, data: Data, finding: Finding, number: string, openByDefault: boolean): void {
  const title = html(
    "h2",
    {},
    number,
    data.targets.length > 1 && html("span", { class: "where" }, `${targetsLabel(data, finding)}: `),
    finding.title,
  );
  const card = html("details", { class: `finding ${finding.severity}`, open: isPrinting() });
  attach(parent, add(card, html("summary", {}, title, html("span", { class: "badge" }, finding.severity))));
  if (isPrinting()) drawBody(card, data, finding);
  else trackOpen(card, `finding ${findingId(data, finding)}`, openByDefault, () => drawBody(card, data, finding));
}

/** The changes since the baseline. A change in a profile links to its differential flame graph. */
function changes(data: Data): Child[] {
  const items = (data.report.changes ?? []).map(({ topic, target, name, title }) => {
    const profile = topic === "goroutines" ? "goroutine" : topic;
    const text = data.targets.length > 1 ? `${target}: ${title}` : title;
    const href = linkTo({ view: "flame", target, profile, base: "baseline", function: name ?? "" });
    return html("li", {}, profileNamed(selectedTarget(data, { target }), profile) ? html("a", { href }, text) : text);
  });
  return data.comparison ? [html("h2", {}, data.comparison), html("ul", { id: "changes" }, ...items)] : [];
}

function definitionList(rows: [string, Child][], kind: string): Child {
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
  return definitionList(rows, "checks");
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
  const selection = selectProfile(data, { target: target.name });
  if (!charts.length && !selection?.samples.length) return;
  add(root, html("h2", {}, data.targets.length > 1 ? `Charts of ${target.name}` : "Charts"));
  const cells = charts.map(() => html("div"));
  add(root, html("div", { class: "glance" }, ...cells));
  charts.forEach((chart, i) => drawPlot(cells[i], chart, extentOf(charts)));
  if (!selection?.samples.length) return;
  const link = html("a", { href: linkTo({ view: "flame", target: target.name }), "aria-label": "Flame graph" });
  add(
    root,
    note(
      `The top of the ${profileName(target, selection.slice.profile)} profile, `,
      `${format.amount(selection.total, selection.type)} in all`,
    ),
    link,
  );
  drawFlame(link, selection, selection.samples, { rows: 9 });
}

function draw({ root, data, target }: ViewContext): void {
  add(root, verdict(data), definitionList(Object.entries(data.occasion), "checks occasion"));
  data.report.findings.forEach((finding, i) => {
    const important = finding.severity !== "info" || data.report.verdict === "insufficient";
    drawFinding(root, data, finding, `${i + 1}. `, i < MAX_OPEN_FINDINGS && important);
  });
  add(root, ...changes(data), checks(data), ...glance(data));
  drawCharts(root, data, target);
}

export const summaryView: View = { id: "summary", title: "Summary", isAvailable: () => true, draw };
