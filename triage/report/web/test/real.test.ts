// Bundles that cprof-debug took from the bookshelf service: "sick" with its faults on, and "well" without.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { click, forEachView, frame, testPage, rows, search, triage, valueOf, visit } from "./browser";

const VIEWS = ["Summary", "Flame graph", "Call graph", "Top", "Goroutines", "Timelines", "Bundle"];
const RESERVE = "main.(*library).handleReserve";
const SEARCH = "main.(*library).handleSearch";

function top(...options: string[]) {
  const [heading, ...lines] = triage("sick", "top", "--format", "tsv", ...options)
    .trimEnd()
    .split("\n");
  const functions = lines
    .map((line) => line.split("\t"))
    .map(([flat, cum, name]) => [name, [Number(flat), Number(cum)]] as const);
  return { total: Number(heading.split(" ").at(-1)), functions: new Map(functions) };
}

async function tableOf(page: Page) {
  while (await page.isVisible(".more")) await page.click(".more");
  const read = (all: Element[]) =>
    all.map(
      (row) =>
        [
          row.querySelector("a")?.title,
          [0, 2].map((i) => Number((row.children[i] as HTMLElement).dataset.value)),
        ] as const,
    );
  return new Map(await page.locator("tbody tr").evaluateAll(read));
}

for (const [bundle, options] of [
  ["sick", {}],
  ["well", { colorScheme: "dark" }],
  ["sick", { viewport: { width: 380, height: 700 } }],
] as const) {
  testPage(
    `every view of ${bundle} has content and fits the window, with ${JSON.stringify(options)}`,
    bundle,
    async (page) => {
      const seen = await forEachView(page, async (view) => {
        assert.ok(await page.locator("#view :is(.verdict, .frame, .node, tbody tr, canvas, .empty)").count(), view);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${view} is too wide`);
      });
      // Whether a real service has events depends on how busy the machine is.
      assert.deepEqual(
        seen.filter((view) => view !== "Events" && view !== "Requests"),
        VIEWS,
      );
    },
    options,
  );
}

testPage("the tables and the flame graphs have the numbers of top", "sick", async (page) => {
  const cases = [
    ["profile=cpu", "--profile cpu"],
    ["profile=cpu&type=samples&from=1&to=1", "--profile cpu --sample-index samples --snapshot 1"],
    ["profile=heap", "--profile heap"],
    ["profile=heap&type=alloc_objects&to=1", "--profile heap --sample-index alloc_objects --snapshot 1"],
    ["profile=goroutine", "--profile goroutine"],
  ];
  for (const [fragment, options] of cases) {
    const { total, functions } = top(...options.split(" "));
    await visit(page, `view=top&${fragment}`);
    assert.deepEqual(await tableOf(page), functions);
    if (!total) continue;
    await visit(page, `view=flame&${fragment}`);
    assert.equal(await valueOf(frame(page, "all")), total);
    const [name, [flat, cum]] = [...functions][0];
    await visit(page, `view=flame&${fragment}&inverted=1`);
    assert.equal(await valueOf(page.locator("#flame .frame").nth(1)), flat);
    await visit(page, `view=flame&${fragment}&callers=1&function=${encodeURIComponent(name)}`);
    for (const graph of ["#flame", "#callers"])
      assert.equal(await valueOf(page.locator(`${graph} .frame`).first()), cum);
  }
});

testPage("a search matches the function's cum", "sick#view=flame", async (page) => {
  await search(page, "handleSearch$");
  assert.equal(await valueOf(page.locator("#matched")), top().functions.get(SEARCH)?.[1]);
});

testPage(
  "the goroutines that pile up are a group that leads to its flame graph",
  "sick#view=goroutines",
  async (page) => {
    await search(page, "handleReserve");
    const groups = await rows(page, "Goroutine groups");
    const waiting = groups.reduce((sum, [count]) => sum + Number(count.replace(",", "")), 0);
    assert.equal(waiting, top("--profile", "goroutine").functions.get(RESERVE)?.[1]);
    await page
      .locator("td details")
      .first()
      .evaluate((details: HTMLDetailsElement) => (details.open = true));
    await click(page.locator(".stack .culprit a").first());
    assert.equal(await valueOf(frame(page, RESERVE)), waiting);
  },
);

testPage("the process and its host are on one time axis", "sick#view=timelines", async (page) => {
  const charts = await page
    .locator(".plot")
    .evaluateAll((all) => all.map((plot) => (plot as HTMLElement).dataset.chart));
  for (const id of ["cpu", "memory", "goroutines", "descriptors", "gc", "host-cpu", "host-memory"])
    assert.ok(charts.includes(id), id);
  const spans = await page
    .locator(".u-over")
    .evaluateAll((all) => all.map((area) => area.getBoundingClientRect()).map(({ left, right }) => `${left} ${right}`));
  assert.equal(new Set(spans).size, 1);
});
