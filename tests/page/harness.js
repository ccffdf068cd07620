// Starts an example and a browser, and opens the example's page. `.ci/explorer` runs these tests.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const EXAMPLES = process.env.HARROW_EXAMPLES ?? join(import.meta.dirname, "../../target/release/examples");

// The browser can resolve no name, so nothing but this machine is in reach.
const browser = await chromium.launch({
  executablePath: process.env.HARROW_CHROMIUM ?? "/usr/bin/chromium",
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
});
after(() => browser.close());

/** Runs an example until the test ends, and gives it with the address that it printed. */
export async function start(context, name, ...flags) {
  const game = spawn(join(EXAMPLES, name), flags, { stdio: ["ignore", "ignore", "pipe"] });
  context.after(() => game.kill("SIGKILL"));
  const [line] = await once(createInterface(game.stderr), "line");
  return { game, address: line.match(/http:\S+$/)?.[0] ?? assert.fail(line) };
}

/** A test with the page of a new run of an example. It fails on a script's error, or a request for anything else. */
export function pageTest(title, [name, ...flags], view, body) {
  test(title, { timeout: 120_000 }, async (context) => {
    const { game, address } = await start(context, name, ...flags);
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    context.after(() => page.close());
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (it) => /Content Security/i.test(it.text()) && faults.push(it.text()));
    page.on("request", (it) => it.url().startsWith(address) || it.url().startsWith("blob:") || faults.push(it.url()));
    await page.goto(`${address}#${view}`);
    await body(page, { game, address });
    assert.deepEqual(faults, []);
  });
}

/** Tries until nothing is thrown, since the page follows the game in its own time. */
export async function soon(check) {
  for (let tries = 0; ; tries++) {
    try {
      return await check();
    } catch (error) {
      if (tries === 400) throw error;
      await new Promise((wake) => setTimeout(wake, 50));
    }
  }
}

export const shows = (locator, pattern) => soon(async () => assert.match(await locator.innerText(), pattern));

export const press = (within, name) => within.getByRole("button", { name, exact: true }).first().click();

/** The text of each cell of a card's table. */
export const cells = (page, card) =>
  page.getByRole("region", { name: card, exact: true }).locator("tbody tr").evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText)));

export const tick = async (page) => Number((await page.locator("#clock").innerText()).match(/tick ([\d,]+)/)[1].replaceAll(",", ""));

export async function pause(page) {
  await press(page, "Pause");
  await page.getByRole("button", { name: "Go on" }).waitFor();
}

/** Opens the one entity that a search finds. */
export async function inspect(page, words) {
  await page.getByLabel("Search").fill(words);
  const [[id]] = await soon(async () => {
    const rows = await cells(page, "Entities");
    assert.deepEqual(rows.map((row) => row[1]), [words]);
    return rows;
  });
  await press(page.locator("#view"), id);
  await shows(page.locator("#inspector h3"), new RegExp(id));
  return id;
}
