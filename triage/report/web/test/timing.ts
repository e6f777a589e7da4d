// For tests/bench/page: measures the time from each user action until its result is painted.

import type { Page } from "playwright-core";
import { waitForDraw, testPage, visit } from "./browser";

const RUNS = 5;
const OPEN = "open, to the flame graph";

const STEPS = {
  "flame graph": "view=flame",
  zoom: "view=flame&zoom=0.1",
  search: "view=flame&search=f1$",
  inverted: "view=flame&inverted=1",
  "callers and callees": "view=flame&callers=1&function=pkg2.f1",
  top: "view=top",
  "call graph": "view=graph",
};

const waitForPaint = (page: Page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
const median = (values: number[]) => Math.round(values.sort((a, b) => a - b)[values.length >> 1]);

testPage("timing", "many#view=bundle", async (page) => {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const threadTime = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime")?.value ?? NaN;
  const time = async (name: string, prepare: () => Promise<void>, act: () => Promise<unknown>) => {
    const [wallTimes, cpuTimes]: number[][] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      await prepare();
      await waitForPaint(page);
      // ThreadTime restarts from zero with each document.
      const [work, wall] = [name === OPEN ? 0 : await threadTime(), performance.now()];
      await act();
      await waitForDraw(page);
      await waitForPaint(page);
      wallTimes.push(performance.now() - wall);
      cpuTimes.push(((await threadTime()) - work) * 1000);
    }
    console.log(`| ${name} | ${median(cpuTimes)} ms | ${median(wallTimes)} ms |`);
  };
  await time(
    OPEN,
    () => visit(page, "view=flame"),
    () => page.reload(),
  );
  for (const [name, fragment] of Object.entries(STEPS))
    await time(
      name,
      () => visit(page, "view=bundle"),
      () => visit(page, fragment),
    );
});
