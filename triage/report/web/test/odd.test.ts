// Bundles that are hostile, huge or nearly empty.

import assert from "node:assert/strict";
import { click, forEachView, frame, testPage, selectOption, rows, search, triage, valueOf, visit } from "./browser";

const MARKUP = "</script><img src=x onerror=alert(1)><!--[a](b)";
const CONTROLS = "\\x1b[31m\\u202e";

testPage("text from a bundle stays text in every view", "hostile", async (page) => {
  await click(page.getByText("Show in the flame graph").first());
  assert.ok((await page.innerText(".function-bar code")).includes(MARKUP + CONTROLS));
  const seen = await forEachView(page, async (view) => {
    await page
      .locator("#view details")
      .evaluateAll((all) => all.forEach((details) => details.setAttribute("open", "")));
    const titles = await page
      .locator("#view [title]")
      .evaluateAll((all) => all.map((one) => one.getAttribute("title")));
    const text = [await page.textContent("#view"), ...titles].join();
    assert.ok(text.includes("<img src=x") && text.includes(CONTROLS), view);
    assert.doesNotMatch(text + (await page.title()), /[^\P{Cc}\n]|\p{Bidi_Control}/u, view);
    assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
  });
  assert.equal(seen.length, 8);
});

testPage(
  "and in the text report that stands in for scripts",
  "hostile",
  async (page) => {
    assert.ok((await page.innerText("body")).includes("<img"));
    assert.equal(await page.locator("img").count(), 0);
  },
  { javaScriptEnabled: false },
);

testPage("a damaged file is listed, and the summary points to it", "hostile", async (page) => {
  await click(page.getByText("1 problem with the bundle's files"));
  assert.match((await rows(page, "Problems"))[0][0], /\.prof$/);
});

testPage("100,000 stacks keep their total, and the page says what it pruned", "huge#view=flame", async (page) => {
  const [heading, ...lines] = triage("huge", "top", "--format", "tsv").trimEnd().split("\n");
  assert.equal(await valueOf(frame(page, "all")), Number(heading.split(" ").at(-1)));
  assert.ok((await page.locator(".frame").count()) < 4000);
  assert.match(await page.innerText("#view"), /the lightest [\d,]+ stacks end early[^]*too narrow to see/);
  await search(page, "^main\\.route7$");
  assert.equal(
    await valueOf(page.locator("#matched")),
    Number(lines.find((line) => line.endsWith("\tmain.route7"))?.split("\t")[1]),
  );
  await visit(page, "view=graph&nodes=20");
  assert.equal(await page.locator(".node").count(), 20);
  assert.ok(await page.locator(".edge.indirect").count());
});

testPage("numbers at the ends of their range break no view", "extreme", async (page) => {
  await forEachView(page, async (view) =>
    assert.ok(await page.locator("#view :is(.frame, .node, tr, canvas)").count(), view),
  );
  await visit(page, "view=timelines&series=0.1.2.3.4");
  assert.equal(await page.locator("[data-chart^=steady] canvas, [data-chart^=tiny] canvas").count(), 2);
});

testPage("a very deep stack goes on where it is zoomed", "deep#view=flame", async (page) => {
  assert.match(await page.innerText("#view"), /go on below the last row/);
  assert.equal(await frame(page, "main.f400").count(), 0);
  await click(frame(page, "main.f299"));
  assert.equal(await frame(page, "main.f400").count(), 1);
});

testPage(
  "profiles of unknown kinds are each shown, and many windows are added together",
  "kinds#view=flame",
  async (page) => {
    assert.deepEqual(await page.locator("#pick-profile option").allTextContents(), ["cpu", "other", "other-2"]);
    assert.match(await page.innerText("#view"), /130 windows are added together into 120/);
    assert.equal(await valueOf(frame(page, "all")), 130e9);
    await selectOption(page, "Profile", "other");
    assert.match(await page.innerText(".heading"), /^2\.0 KiB other written/);
    await selectOption(page, "Profile", "other-2");
    assert.match(await page.innerText(".heading"), /^7 other throws/);
  },
);

testPage("a bundle without profiles offers only what it has", "bare#view=flame", async (page) => {
  assert.match(await page.innerText("h1"), /INSUFFICIENT/);
  assert.deepEqual(await forEachView(page, () => Promise.resolve()), ["Summary", "Timelines", "Logs", "Bundle"]);
});
