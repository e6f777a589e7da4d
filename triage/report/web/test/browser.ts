// Helpers that open the pages made by tests/web/test_page.py, in Chromium or Firefox. A test fails on any console
// message, any dialog, and any request other than for one of those pages.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { basename, join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox, type Browser, type BrowserContextOptions, type Locator, type Page } from "playwright-core";

const { CPROF_PAGES = "", CPROF_TRIAGE = "", CPROF_BROWSER = "" } = process.env;
const TIMEOUT_MS = 120_000;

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
export async function waitForDraw(page: Page): Promise<void> {
  const isDrawn = () => page.evaluate(() => document.getElementById("view")?.dataset.place === location.hash);
  await waitUntil(isDrawn, "the page was drawn");
}

export async function waitUntil(condition: () => Promise<boolean>, what: string): Promise<void> {
  const start = Date.now();
  while (!(await condition())) {
    assert.ok(Date.now() - start < TIMEOUT_MS, `gave up waiting until ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

export async function visit(page: Page, fragment: string): Promise<void> {
  await page.evaluate((hash) => (location.hash = hash), fragment);
  await waitForDraw(page);
}

export async function click(target: Locator): Promise<void> {
  await target.click();
  await waitForDraw(target.page());
}

export async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) {
    await page.keyboard.press(key);
    await waitForDraw(page);
  }
}

export async function selectOption(page: Page, label: string, value: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).selectOption(value);
  await waitForDraw(page);
}

export async function search(page: Page, text: string): Promise<void> {
  await page.fill("#search", text);
  await waitUntil(
    () => page.evaluate((wanted) => (new URLSearchParams(location.hash.slice(1)).get("search") ?? "") === wanted, text),
    "it searched",
  );
}

/** Opens each tab and calls `check` there. Returns the tabs' titles. */
export async function forEachView(page: Page, check: (view: string) => Promise<void>): Promise<string[]> {
  const views = await page.locator("nav a").allTextContents();
  for (const view of views) {
    await click(page.locator("nav a", { hasText: view }));
    assert.equal(await page.textContent("nav [aria-current]"), view);
    await check(view);
  }
  return views;
}

export async function assertText(page: Page, selector: string, words: RegExp): Promise<void> {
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
  await waitForDraw(page);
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

/** Runs cprof-triage on the bundle that a page was made from, and returns its output. */
export function triage(bundle: string, command: string, ...options: string[]): string {
  return execFileSync(CPROF_TRIAGE, [command, join(CPROF_PAGES, bundle), ...options], {
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
}

/**
 * Defines a test that runs on a page. `at` is the page's name, with an optional fragment. On Firefox, tests that
 * emulate a colour scheme or disable JavaScript are left out, as it supports neither.
 */
export function testPage(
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
    const errors: string[] = [];
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("console", (message) => errors.push(message.text()));
    // A view that throws is never drawn, so there is no point in waiting for it.
    page.on("pageerror", (error) => {
      errors.push(error.stack ?? error.message);
      void page.close();
    });
    page.on("dialog", (dialog) => errors.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => {
      const isPage = request.isNavigationRequest() && request.url().startsWith(pathToFileURL(CPROF_PAGES).href);
      if (!isPage) errors.push(`a request: ${request.url()}`);
    });
    try {
      await page.goto(`${url}#${fragment}`);
      if (options.javaScriptEnabled !== false)
        await waitUntil(async () => errors.length > 0 || page.isVisible("#view[data-place]"), "it opened");
      await use(page);
    } finally {
      await page.close();
      assert.deepEqual(errors, []);
    }
  });
}
