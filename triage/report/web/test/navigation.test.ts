// Tests of navigation: Back, time ranges, links from findings, searches and the index.

import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import {
  click,
  drag,
  waitForDraw,
  frame,
  testPage,
  press,
  rows,
  assertText,
  search,
  waitUntil,
  valueOf,
  visit,
} from "./browser";

const SECOND = 1e9;
const SHORT_VIEWPORT = { viewport: { width: 1280, height: 500 } };

const scrollOf = (page: Page) => page.evaluate(() => Math.round(scrollY));
const topOf = (target: Locator) => target.evaluate((element) => Math.round(element.getBoundingClientRect().top));

/** Whether the element's centre is in the viewport and not covered. */
function isOnScreen(target: Locator): Promise<boolean> {
  return target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

async function back(page: Page): Promise<void> {
  const before = await page.evaluate(() => location.hash);
  await page.evaluate(() => history.back());
  await waitUntil(() => page.evaluate((hash) => location.hash !== hash, before), "it went back");
  await waitForDraw(page);
}

async function typeTime(page: Page, label: string, text: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).selectText();
  await page.keyboard.type(text);
  await press(page, "Enter");
}

testPage("Back undoes a search, and then the zoom before it", "shop#view=flame", async (page) => {
  await click(frame(page, "json.Marshal"));
  await search(page, "mal");
  await search(page, "malloc");
  await back(page);
  assert.equal(await page.inputValue("#search"), "");
  assert.equal(await frame(page, "cart.total").count(), 0);
  await back(page);
  assert.equal(await frame(page, "cart.total").count(), 3);
});

testPage(
  "Back and a reload restore the scroll position and the open stacks",
  "shop",
  async (page) => {
    const finding = page.locator("#view > .finding[open]").last();
    const link = finding.getByText("Show in the flame graph").first();
    await finding.getByText("Stack", { exact: true }).first().click();
    await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const scrolled = await scrollOf(page);
    assert.ok(scrolled > 100);
    await click(link);
    await back(page);
    assert.deepEqual([await scrollOf(page), await page.locator(".stack:visible").count()], [scrolled, 1]);
    await page.reload();
    await waitForDraw(page);
    assert.deepEqual([await scrollOf(page), await page.locator(".stack:visible").count()], [scrolled, 1]);

    await visit(page, "view=goroutines");
    await page.locator("td summary").first().click();
    await click(page.locator("td details[open] .stack a").first());
    await back(page);
    assert.deepEqual(
      await page.locator("td details").evaluateAll((all) => all.map((one) => one.hasAttribute("open"))),
      [false, true],
    );
  },
  SHORT_VIEWPORT,
);

testPage("a short range offers the profiles that cover it, with their times", "busy#view=timelines", async (page) => {
  await drag(page.locator("[data-chart=cpu]"), 0.36, 0.385);
  await assertText(page, "#profile-cpu", /^cpu \d\d:00:30–\d\d:01:00$/);
  await assertText(page, "#profile-heap", /^heap at \d\d:00:30 \(nearest\)$/);
  await assertText(page, "#profile-block", /^block \d\d:00:30–\d\d:01:00$/);
  await click(page.locator("#profile-cpu"));
  assert.equal(await valueOf(frame(page, "all")), 30 * SECOND);
  await back(page);
  await click(page.locator("#profile-block"));
  await assertText(page, ".heading", /\+1\.0s against the base/);
});

testPage("a range can be typed", "busy#view=timelines", async (page) => {
  const hour = (await page.inputValue("#time-from")).slice(11, 13);
  await typeTime(page, "From", `${hour}:00:59`);
  await typeTime(page, "To", `${hour}:01:01`);
  await assertText(page, "#profile-cpu", /:00:30–\d\d:01:30$/);
  await typeTime(page, "To", "soon");
  assert.equal(await page.locator("#time-to:invalid").count(), 1);
});

testPage(
  "a drag across a lower chart and a ticked series move nothing, and show their result",
  "busy#view=timelines",
  async (page) => {
    const chart = page.locator("[data-chart=log]");
    await chart.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const chartTop = await topOf(chart);
    await drag(chart, 0.3, 0.6);
    assert.equal(await topOf(chart), chartTop);
    assert.ok(await isOnScreen(page.locator("#profile-cpu")));

    for (const name of ["queue_20", "queue_10"]) {
      const box = page.getByLabel(name);
      await box.evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 200));
      const boxTop = await topOf(box);
      // Playwright's own click would scroll first.
      const { x, y } = (await box.boundingBox()) ?? assert.fail("no box");
      await page.mouse.click(x + 5, y + 5);
      await waitForDraw(page);
      assert.equal(await topOf(box), boxTop);
      assert.ok(await isOnScreen(page.locator(`[data-chart^=${name}] .u-over`)));
    }
    await click(page.locator("[data-chart^=queue_10]").getByText("Remove"));
    assert.equal(await page.locator("input:checked").count(), 1);
  },
  SHORT_VIEWPORT,
);

testPage("a comparison's call graph gives both cum and flat", "shrunk#view=graph&base=1", async (page) => {
  const lines = page.locator(".node", { has: page.locator(".name", { hasText: "load" }) }).locator("text");
  assert.deepEqual(await lines.allTextContents(), ["main", "load", "cum -85.0 MiB", "flat -1.5 MiB"]);
});

testPage("a finding's link shows the finding's figure", "shop", async (page) => {
  await click(page.locator("#view > .finding", { hasText: "of CPU" }).getByText("Show in the flame graph").first());
  const share = /([\d.]+%) of CPU/.exec(await page.innerText("#finding-note"))?.[1];
  assert.ok(share && (await page.innerText(".function-bar")).includes(`(${share})`));
  assert.equal(await page.locator(".remark").count(), 0);
});

testPage("or it says why the graph has another", "perf", async (page) => {
  await assertText(page, ".finding", /match[^]*100\.0% of CPU/);
  await click(page.getByText("Show in the flame graph").first());
  await assertText(page, ".function-bar", /cum 4\.0s \(40\.0%\)/);
  await assertText(page, ".remark", /Another 6\.0s \(60\.0%\).*lack its frame.*Together: 10\.0s \(100\.0%\)/);
});

testPage("a lock's finding leads to its waiters, and not only to its holder", "lock", async (page) => {
  await assertText(page, ".finding h2", /behind pricing\.\(\*Table\)\.Apply/);
  await click(page.locator(".finding").getByRole("link", { name: "Goroutines" }).first());
  const counts = (await rows(page, "Goroutine groups")).map(([count]) => count);
  assert.deepEqual(counts, ["600", "1"]);
  await back(page);
  await click(page.getByText("Show in the flame graph").first());
  assert.equal(await valueOf(page.locator(".match[name$=Price]")), 600);
  assert.ok(await isOnScreen(page.locator("#finding-note")));
});

testPage("a log's errors lead from their finding to their lines and their rate", "errors", async (page) => {
  await click(page.locator(".finding").getByRole("link", { name: "Logs" }).first());
  await assertText(page, "#finding-note", /connection refused/);
  const templates = await rows(page, "Log templates");
  assert.deepEqual(
    templates.map(([level, lines]) => [level, lines]),
    [["error", "1,800"]],
  );
  await page.locator("td summary").click();
  await assertText(page, ".example", /app\.log: .*connection refused: attempt=\d+/);
  await visit(page, "view=timelines");
  await page.locator("[data-chart=log] .u-over").hover({ position: { x: 500, y: 20 } });
  await assertText(page, "[data-chart=log]", /errors 20\s+warnings 0/);
});

testPage("a name can be pasted as the summary shortens it", "shop", async (page) => {
  for (const view of ["flame", "graph", "top"]) {
    await visit(page, `view=${view}`);
    await search(page, "cache.(*Cache[…]).Put ");
    assert.equal(await page.locator(".match, tbody tr").count(), 1, view);
  }
});

testPage("a search finds what is not drawn, or is off the screen", "search#view=graph", async (page) => {
  const tiny = page.locator(".node", { hasText: "main.tiny" });
  assert.equal(await tiny.count(), 0);
  await search(page, "tiny");
  assert.ok(await isOnScreen(tiny));
  await assertText(page, "#matched", /^Matched: 1 .* in 1 function$/);

  await visit(page, "view=flame");
  await search(page, "level200");
  assert.ok(await isOnScreen(frame(page, "main.level200")));
  assert.ok(await isOnScreen(page.locator("#search")));
  await search(page, "level350");
  await click(page.getByText("Show the largest"));
  assert.ok(await isOnScreen(frame(page, "main.level350")));
});

testPage("Esc leaves the search box and keeps the search; a second Esc clears it", "shop#view=flame", async (page) => {
  await search(page, "total");
  await press(page, "Escape");
  assert.equal(await page.locator("#search:focus").count(), 0);
  assert.equal(await page.inputValue("#search"), "total");
  await press(page, "Escape");
  assert.equal(await page.inputValue("#search"), "");
});

/** The WCAG contrast of a badge of each tone, on a finding's card. */
function badgeContrasts(): [string, number][] {
  const context = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const card = document.querySelector(".finding");
  const badge = card?.querySelector(".badge");
  if (!context || !card || !badge) throw new Error("no badge to measure");
  const luminance = (...layers: string[]) => {
    for (const colour of layers) {
      context.fillStyle = colour;
      context.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...context.getImageData(0, 0, 1, 1).data]
      .map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  return ["critical", "warning", "healthy", "info"].map((tone) => {
    badge.className = `badge ${tone}`;
    const { color, backgroundColor } = getComputedStyle(badge);
    const pair = [luminance(color), luminance(getComputedStyle(card).backgroundColor, backgroundColor)];
    return [tone, (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05)];
  });
}

testPage("badges have a contrast of 4.5:1 in both themes, and the theme is remembered", "shop", async (page) => {
  const tooFaint = async () => (await page.evaluate(badgeContrasts)).filter(([, contrast]) => contrast < 4.5);
  assert.deepEqual(await tooFaint(), []);
  await press(page, "t");
  await page.reload();
  await waitForDraw(page);
  assert.equal(await page.getAttribute("html", "data-theme"), "dark");
  assert.deepEqual(await tooFaint(), []);
});

testPage(
  "the index gives each bundle's severity, and a report links back to it",
  "reports (new)/2-warm",
  async (page) => {
    await page.getByText("All bundles").click();
    await assertText(page, "li:has-text('many/hot')", /critical/);
    await assertText(page, "li:has-text('many/warm')", /warning/);
    await page.getByText("many/warm").click();
    await assertText(page, "h1.verdict", /WARNING/);
  },
);
