// The shop of tests/support/made_up.py, whose every number can be worked out by hand.

import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import {
  click,
  drag,
  waitForDraw,
  forEachView,
  frame,
  testPage,
  selectOption,
  press,
  rows,
  assertText,
  search,
  waitUntil,
  valueOf,
  visit,
} from "./browser";

const SECOND = 1e9;
const MIB = 1 << 20;

const widthOf = async (page: Page, name: string) => Number(await frame(page, name).first().getAttribute("width"));

testPage("a finding has its picture on the first screen, and one click leads to its culprit", "shop", async (page) => {
  await assertText(page, "h1", /(WARNING|CRITICAL)\s+\d findings?/);
  const picture = await page.locator(".finding .pictures svg").first().boundingBox();
  assert.ok(picture && picture.y + picture.height < 800);
  const finding = page.locator("#view > .finding", { hasText: "of CPU" });
  const culprit = await finding.locator(".frame").first().getAttribute("name");
  await click(finding.getByText("Show in the flame graph").first());
  assert.equal(await page.locator(".match").first().getAttribute("name"), culprit);
  await assertText(page, ".heading", /^90\.0s cpu in 90\.0s/);
});

testPage("a heap finding leads to the heap, and its trend is in bytes", "leak", async (page) => {
  await assertText(page, ".trend", /^10\.0 MiB → 110 MiB/);
  await click(page.getByText("Show in the flame graph").first());
  assert.equal(await valueOf(page.locator(".match").first()), 110 * MIB);
});

testPage("a zoom is in the address, and survives a reload and Back", "shop#view=flame", async (page) => {
  const whole = await widthOf(page, "all");
  assert.ok(Math.abs((await widthOf(page, "json.Marshal")) - whole * 0.3) < 1);
  await click(frame(page, "json.Marshal"));
  await page.reload();
  await waitForDraw(page);
  assert.equal(Math.round(await widthOf(page, "json.Marshal")), whole);
  assert.equal(await frame(page, "cart.total").count(), 0);
  await assertText(page, ".function-bar", /cum 27\.0s \(30\.0%\) · flat 18\.0s \(20\.0%\)/);
  await page.goBack();
  await waitForDraw(page);
  assert.equal(await frame(page, "cart.total").count(), 3);
});

testPage(
  "a narrow frame gives up its package before its name",
  "shop#view=flame",
  async (page) => {
    assert.equal(await frame(page, "cart.Show").textContent(), "cart.Show");
    assert.equal(await frame(page, "runtime.mallocgc").first().textContent(), "mallocgc");
  },
  { viewport: { width: 800, height: 600 } },
);

testPage("a search takes text or a pattern, and counts a recursive stack once", "shop#view=flame", async (page) => {
  for (const [text, share] of [
    ["TOTAL", "60.0s (66.7%)"],
    ["total|malloc", "72.0s (80.0%)"],
    ["(*Cache[", "3.0s (3.3%)"],
    ["nowhere", "0 (0.0%)"],
  ]) {
    await search(page, text);
    assert.equal(await page.innerText("#matched"), `Matched: ${share}`);
  }
});

testPage("a function's callers and callees", "shop#view=top", async (page) => {
  await click(page.getByText("runtime.mallocgc"));
  assert.equal(await valueOf(frame(page, "json.Marshal", "#callers")), 9 * SECOND);
  assert.equal(await valueOf(frame(page, "cache.(*Cache[…]).Put", "#callers")), 3 * SECOND);
  await click(frame(page, "cart.Show", "#callers"));
  assert.equal(await valueOf(frame(page, "json.Marshal")), 27 * SECOND);
});

testPage("sample types, windows and snapshots can be chosen and compared", "shop#view=flame", async (page) => {
  await selectOption(page, "From", "2");
  assert.equal(await valueOf(frame(page, "all")), 70 * SECOND);
  await selectOption(page, "Compare with", "1");
  await assertText(page, ".heading", /\+30\.0s against the base, scaled ×2/);
  await selectOption(page, "Profile", "heap");
  await selectOption(page, "Compare with", "1");
  assert.match((await frame(page, "cart.Add").getAttribute("class")) ?? "", /grew/);
  assert.match((await frame(page, "cart.Show").getAttribute("class")) ?? "", /shrank/);
  await frame(page, "cart.Show").hover();
  await assertText(page, "#tip", /2\.0 MiB \(3\.8%\), -4\.0 MiB from 6\.0 MiB/);
  await selectOption(page, "Sample type", "alloc_space");
  await selectOption(page, "Snapshot", "2");
  await click(page.locator("#tab-top"));
  assert.deepEqual((await rows(page, "Functions"))[0].slice(0, 3), ["200 MiB", "87.0%", "+100 MiB"]);
});

testPage("the call graph sizes by flat, colours by cum and weighs its edges", "shop#view=graph", async (page) => {
  const node = (name: string) => page.locator(".node", { has: page.locator(".name", { hasText: name }) });
  const size = async (name: string) => Number(await node(name).locator(".name").getAttribute("font-size"));
  const heat = (name: string) => node(name).evaluate((shape) => Number(shape.style.getPropertyValue("--heat")));
  const line = async (call: string) =>
    Number(await page.locator(".edge", { hasText: call }).locator("path").getAttribute("stroke-width"));
  assert.ok((await size("total")) > (await size("Marshal")) && (await size("Marshal")) > (await size("Show")));
  assert.ok((await heat("Show")) > (await heat("Marshal")) && (await heat("Marshal")) > (await heat("Add")));
  assert.ok((await line("cart.Show → cart.total")) > (await line("cart.Show → json.Marshal")));
  assert.equal(await page.locator(".indirect").count(), 0);
  await click(node("Marshal"));
  await click(page.getByText("Only its stacks"));
  assert.deepEqual((await page.locator(".node .name").allTextContents()).sort(), [
    "(*conn).serve",
    "Marshal",
    "Show",
    "mallocgc",
  ]);
});

testPage("a table sorts both ways, and the address keeps the order", "shop#view=top", async (page) => {
  const first = async () => (await rows(page, "Functions"))[0].at(-1);
  assert.equal(await first(), "cart.total");
  await page.getByRole("button", { name: "cum", exact: true }).click();
  assert.equal(await first(), "http.(*conn).serve");
  await page.keyboard.press("Enter");
  await page.reload();
  await waitForDraw(page);
  assert.equal((await rows(page, "Functions"))[0][2], "3.0s");
});

testPage(
  "goroutine groups have their growth, state, wait and creator",
  "shop#view=goroutines&sort=growth",
  async (page) => {
    assert.deepEqual((await rows(page, "Goroutine groups"))[0].slice(0, 5), [
      "40",
      "+38",
      "",
      "sync.Mutex.Lock",
      "12 min",
    ]);
    await page.locator("tr:first-child .stack").waitFor();
    await assertText(page, ".stack", /cart\.go:21[^]*started by net\/http\.\(\*Server\)\.Serve/);
  },
);

testPage("a drag across a timeline leads to the profile of that time", "shop#view=timelines", async (page) => {
  await assertText(page, "[data-chart=cpu]", /profiled 1\.3/);
  await assertText(page, "[data-chart=memory]", /heap in use 52\.0 MiB/);
  await drag(page.locator("[data-chart=cpu]"), 0.36, 0.64);
  await click(page.locator("#profile-cpu"));
  assert.equal(await valueOf(frame(page, "all")), 30 * SECOND);
});

testPage("any series can be put on the time axis, a counter as its rate", "shop#view=timelines", async (page) => {
  await click(page.getByLabel("requests_total code=200"));
  await assertText(page, "[data-chart^=requests_total] .legend", /a second 5$/);
});

testPage("log templates come worst first, and can be narrowed", "shop#view=logs", async (page) => {
  const levels = async () => (await rows(page, "Log templates")).map((row) => `${row[0]} ${row[1]}`);
  assert.deepEqual(await levels(), ["error 3", "warn 3", "info 3"]);
  await selectOption(page, "Level", "warn");
  await search(page, "cache|saved");
  assert.deepEqual(await levels(), ["warn 3"]);
  assert.ok(await page.isVisible("[data-chart=log] canvas"));
});

testPage("the keyboard alone gets around", "shop", async (page) => {
  await press(page, "2");
  await page.focus("#flame");
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter");
  await assertText(page, ".function-bar code", /^encoding\/json\.Marshal$/);
  await press(page, "c");
  assert.ok(await page.isVisible("#callers"));
  await press(page, "Escape", "i", "/");
  assert.equal(await page.locator("#flame .frame").nth(1).getAttribute("name"), "cart.total");
  assert.equal(await page.evaluate(() => document.activeElement?.id), "search");
});

testPage(
  "the theme follows the system until it is switched, and paper is light",
  "shop#view=flame",
  async (page) => {
    const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
    assert.equal(await scheme(), "dark");
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    assert.deepEqual([await scheme(), await widthOf(page, "all")], ["light", 700]);
    await page.evaluate(() => dispatchEvent(new Event("afterprint")));
    assert.equal(await scheme(), "dark");
    await press(page, "t");
    assert.equal(await scheme(), "light");
    await page.emulateMedia({ media: "print" });
    await waitUntil(() => page.isHidden("#tab-top"), "the tabs were hidden");
  },
  { colorScheme: "dark" },
);

testPage("each target has its own views, and can be held against another", "fleet#view=flame", async (page) => {
  assert.equal(await valueOf(frame(page, "all")), 90 * SECOND);
  await selectOption(page, "Target", "south");
  await selectOption(page, "Compare with", "@north");
  await assertText(page, ".heading", /^20\.0s.* -10\.0s against the base/);
  await forEachView(page, () => assertText(page, "header", /2 targets/));
});

testPage("the summary has the glance, and requests and events have views", "served", async (page) => {
  await assertText(page, "#glance", /Busiest\s*GET \/<b>cart, 1\/s.*leader-elected web-2/s);
  await visit(page, "view=requests");
  assert.deepEqual((await rows(page, "Requests"))[0].slice(-2), ["GET /<b>cart", "10.0.0.7"]);
  await visit(page, "view=events");
  assert.deepEqual(await rows(page, "Events"), [
    ["2026-03-01T10:00:01Z", "leader-elected web-2: agent.server: New leader elected: payload=web-2"],
  ]);
});

testPage("a change since the baseline leads to the differential flame graph", "compared", async (page) => {
  await click(page.locator("#changes a", { hasText: "cart.Add" }).first());
  await assertText(page, ".function-bar", /cart\.Add\s+cum 40 \(44\.4%\), \+38 from 2/);
});

testPage("an address that makes no sense falls back on the defaults", "shop", async (page) => {
  const nonsense =
    "target=x&profile=x&type=x&from=9&to=-1&base=99&zoom=x.9.&function=x&callers=1&nodes=1e9&sort=x&level=x&series=x&start=1&end=1e99";
  for (const view of ["x", "graph", "top", "goroutines", "timelines", "logs", "flame"])
    await visit(page, `view=${view}&${nonsense}`);
  assert.equal(await valueOf(frame(page, "all")), 90 * SECOND);
});

testPage("without scripts, the text report is shown", "shop", (page) => assertText(page, "body", /Next: /), {
  javaScriptEnabled: false,
});
