// Opens the pages that tests/web/test_page.py has made, in Chromium or Firefox. Any error in the console, any dialog and any
// request other than for one of those pages fails the test.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { basename, join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox, type Browser, type BrowserContextOptions, type Locator, type Page } from "playwright-core";

const { CPROF_PAGES = "", CPROF_TRIAGE = "", CPROF_BROWSER = "" } = process.env;
const PATIENCE = 120_000;

export const isFirefox = basename(CPROF_BROWSER).startsWith("firefox");

/**
 * Playwright drives an ordinary Firefox over WebDriver BiDi. Its version is held back, because 1.65 sends
 * emulation.setMediaFeaturesOverride, which Firefox ESR 153 doesn't have.
 */
function launch(): Promise<Browser> {
  const executablePath = CPROF_BROWSER;
  if (!isFirefox) return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const firefoxUserPrefs = { "network.dns.disabled": true, "network.proxy.type": 0 };
  return firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs });
}

let browser: Browser;
before(async () => {
  browser = await launch();
});
after(() => browser.close());

/** Waits until what the fragment names has been drawn. */
export async function drawn(page: Page): Promise<void> {
  const isDrawn = () => page.evaluate(() => document.getElementById("view")?.dataset.place === location.hash);
  await until(isDrawn, "the page was drawn");
}

export async function until(holds: () => Promise<boolean>, what: string): Promise<void> {
  for (const start = Date.now(); !(await holds()); await new Promise((resume) => setTimeout(resume, 20)))
    assert.ok(Date.now() - start < PATIENCE, `gave up waiting until ${what}`);
}

export async function visit(page: Page, fragment: string): Promise<void> {
  await page.evaluate((hash) => (location.hash = hash), fragment);
  await drawn(page);
}

export async function click(target: Locator): Promise<void> {
  await target.click();
  await drawn(target.page());
}

export async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) {
    await page.keyboard.press(key);
    await drawn(page);
  }
}

export async function pick(page: Page, label: string, value: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).selectOption(value);
  await drawn(page);
}

export async function search(page: Page, text: string): Promise<void> {
  await page.fill("#search", text);
  await until(
    () => page.evaluate((wanted) => (new URLSearchParams(location.hash.slice(1)).get("search") ?? "") === wanted, text),
    "it searched",
  );
}

/** Calls `look` in each view that the page offers. */
export async function eachView(page: Page, look: (view: string) => Promise<void>): Promise<string[]> {
  const views = await page.locator("nav a").allTextContents();
  for (const view of views) {
    await click(page.locator("nav a", { hasText: view }));
    assert.equal(await page.textContent("nav [aria-current]"), view);
    await look(view);
  }
  return views;
}

export async function says(page: Page, selector: string, words: RegExp): Promise<void> {
  assert.match(await page.locator(selector).first().innerText(), words);
}

/** Drags across a chart, between two shares of its width. */
export async function drag(chart: Locator, from: number, to: number): Promise<void> {
  const page = chart.page();
  const area = await chart.locator(".u-over").boundingBox();
  assert.ok(area);
  await page.mouse.move(area.x + area.width * from, area.y + 20);
  await page.mouse.down();
  await page.mouse.move(area.x + area.width * to, area.y + 20, { steps: 4 });
  await page.mouse.up();
  await drawn(page);
}

export async function valueOf(target: Locator): Promise<number> {
  return Number(await target.getAttribute("data-value"));
}

export function frame(page: Page, name: string, graph = "#flame"): Locator {
  return page.locator(`${graph} .frame[name=${JSON.stringify(name)}]`);
}

export function rows(page: Page, table: string): Promise<string[][]> {
  const cells = (all: Element[]) => all.map((row) => [...row.children].map((cell) => cell.textContent.trim()));
  return page.locator(`table[aria-label="${table}"] tbody tr`).evaluateAll(cells);
}

/** What cprof-triage prints of the bundle that a page was made from. */
export function triage(bundle: string, command: string, ...options: string[]): string {
  return execFileSync(CPROF_TRIAGE, [command, join(CPROF_PAGES, bundle), ...options], {
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
}

/** `at` is a page's name, perhaps with a fragment. Firefox can't emulate a colour scheme or switch scripts off. */
export function onPage(
  title: string,
  at: string,
  use: (page: Page) => Promise<void>,
  options: BrowserContextOptions = {},
): void {
  if (isFirefox && (options.colorScheme || options.javaScriptEnabled === false)) return;
  test(title, async () => {
    const [name, fragment = ""] = at.split("#");
    const url = pathToFileURL(join(CPROF_PAGES, `${name}.html`)).href;
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
    const faults: string[] = [];
    page.setDefaultTimeout(PATIENCE);
    page.on("console", (message) => faults.push(message.text()));
    // A view that throws is never drawn, so there is no point in waiting for it.
    page.on("pageerror", (error) => {
      faults.push(error.stack ?? error.message);
      void page.close();
    });
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => {
      const isPage = request.isNavigationRequest() && request.url().startsWith(pathToFileURL(CPROF_PAGES).href);
      if (!isPage) faults.push(`a request: ${request.url()}`);
    });
    try {
      await page.goto(`${url}#${fragment}`);
      if (options.javaScriptEnabled !== false)
        await until(async () => faults.length > 0 || page.isVisible("#view[data-place]"), "it opened");
      await use(page);
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  });
}
