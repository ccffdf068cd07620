// Each view of the explorer, as someone would use it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:net";
import { test } from "node:test";
import { cells, inspect, pageTest, pause, press, shows, soon, start, tick } from "./harness.js";

const ORBITS = ["orbits"];
const BATTLE = ["battle", "--explore", "--entities", "2000", "--threads", "2", "--seed", "7"];

/** How many colours a canvas has. */
const colours = (page, id) =>
  page.locator(id).evaluate((it) => new Set(new Uint32Array(it.getContext("2d").getImageData(0, 0, it.width, it.height).data.buffer)).size);

pageTest("the frame has each system's figures, sorts and saves a trace", ORBITS, "frame", async (page) => {
  const row = async (name) => (await cells(page, "Systems")).find((it) => it[1] === name);
  await soon(async () => assert.equal((await row("circle"))[5], "20,005 / 0"));
  assert.match((await row("circle"))[7], /^(sse|avx|neon)/);
  assert.deepEqual([(await row("grow"))[5], (await row("grow"))[7]], ["1 / 0", "plain"]);
  assert.ok((await colours(page, "#timeline")) > 4);

  const names = async () => (await cells(page, "Systems")).map((it) => it[1]);
  await press(page, "System");
  await soon(async () => assert.deepEqual(await names(), ["circle", "follow", "grow"]));
  await press(page, "System");
  await soon(async () => assert.deepEqual(await names(), ["grow", "follow", "circle"]));

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save trace")]);
  const { traceEvents } = JSON.parse(await readFile(await download.path(), "utf8"));
  assert.ok(traceEvents.some((it) => it.name === "circle" && it.ph === "X" && it.dur > 0));
});

pageTest("the world has tables, layouts and pages", ORBITS, "world", async (page) => {
  await shows(page.getByRole("region", { name: "Memory" }), /20,006\s+entities[^]*held on/);
  const [largest] = await cells(page, "Tables");
  assert.equal(largest[0], "20,000");
  assert.match(largest[4], /Orbit/);
  const orbit = (await cells(page, "Components")).find((it) => it[0] === "Orbit");
  assert.deepEqual(orbit, ["Orbit", "20,005", "16 B", "split", ".centre.x .centre.y .radius .angle"]);
});

pageTest("entities are found by name, id and components, in pages", ORBITS, "entities", async (page) => {
  const view = page.locator("#view");
  await shows(view, /20,006 found, page 1 of 401/);
  const [first] = await cells(page, "Entities");
  await press(page, "Next");
  await shows(view, /page 2 of 401/);
  assert.notEqual((await cells(page, "Entities"))[0][0], first[0]);

  const earth = await inspect(page, "Earth");
  for (const [words, names] of [["os", ["Deimos", "Phobos"]], [earth, ["Earth"]], ["colony", ["Mars"]], ["Name -Orbit", ["Sun"]], ["Pluto", []]]) {
    await page.getByLabel("Search").fill(words);
    await soon(async () => assert.deepEqual((await cells(page, "Entities")).map((it) => it[1]).sort(), names));
  }
  await shows(page.getByRole("region", { name: "Parent" }), /Sun/);
  await page.getByRole("region", { name: "Children" }).getByRole("button").click();
  await shows(page.locator("#inspector h3"), /^Moon/);
});

pageTest("an entity is live, and can be edited, disabled and despawned", ORBITS, "entities", async (page) => {
  await inspect(page, "Mars");
  const [angle, radius, x] = ["Orbit.angle", "Orbit.radius", "Position.0.x"].map((label) => page.getByLabel(label, { exact: true }));
  const before = await angle.inputValue();
  await soon(async () => assert.notEqual(await angle.inputValue(), before));

  await radius.fill("0.5");
  await radius.press("Enter");
  await soon(async () => assert.ok(Math.abs(await x.inputValue()) <= 0.5 && (await radius.getAttribute("value")) === "0.5"));

  await page.getByLabel("Orbit is enabled").click();
  await soon(async () => assert.equal(await page.getByLabel("Orbit is enabled").getAttribute("checked"), null));
  const [stopped, from] = [await angle.inputValue(), await tick(page)];
  await soon(async () => assert.ok((await tick(page)) > from + 5));
  assert.equal(await angle.inputValue(), stopped);

  await press(page, "Despawn");
  await shows(page.locator("#inspector"), /It has been despawned/);
  await shows(page.locator("#clock"), /20,003 entities/);
});

pageTest("a wrong edit names the field, and changes nothing", ORBITS, "entities", async (page) => {
  await pause(page);
  await inspect(page, "Mars");
  const edits = [["Orbit.radius", "far", /Orbit\.radius/], ["Colony", '{"founder": "Eve", "people": -1}', /people/]];
  for (const [label, text, message] of edits) {
    const box = page.getByLabel(label, { exact: true });
    const before = await box.inputValue();
    await box.fill(text);
    await box.press("Enter");
    await shows(page.locator("#inspector").getByRole("alert"), message);
    await box.press("Escape");
    await page.locator("#inspector").getByRole("alert").waitFor({ state: "detached" });
    assert.equal(await box.inputValue(), before);
  }
});

pageTest("names and values stay text", ORBITS, "entities", async (page) => {
  const markup = "</textarea><img src=x onerror=alert(1)><b id=planted>é";
  await inspect(page, "Moon");
  await page.getByLabel("Name", { exact: true }).fill(JSON.stringify(markup));
  await page.keyboard.press("Enter");
  await soon(async () => assert.ok((await page.locator("#inspector h3").innerText()).startsWith(markup)));
  await inspect(page, "Earth");
  await page.getByLabel("Search").fill("planted");
  await soon(async () => assert.equal((await cells(page, "Entities"))[0][1], markup));
  assert.ok((await page.getByRole("region", { name: "Children" }).innerText()).includes(markup));
  assert.equal(await page.locator("img, #planted").count(), 0);
});

pageTest("the map is coloured by a field, and a click inspects a dot", ORBITS, "map", async (page) => {
  await shows(page.locator("#view"), /20,006 entities/);
  await pause(page);
  assert.equal(await page.getByLabel("Position", { exact: true }).inputValue(), "Position.0 (x, y)");
  const plain = await colours(page, "#map");
  await page.getByLabel("Colour").selectOption("Orbit.radius");
  await shows(page.locator("#view"), /\b1\s+32\b/);
  assert.ok((await colours(page, "#map")) > plain);
  await page.locator("#map").click();
  await shows(page.locator("#inspector h3"), /^Sun/);
  await page.locator("#map").press("ArrowRight");
  await shows(page.locator("#inspector h3"), /^(?!Sun)/);
});

for (const example of [ORBITS, BATTLE]) {
  pageTest(`${example[0]} steps forth and back, with one checksum at two levels`, example, "time", async (page) => {
    await pause(page);
    const paused = await soon(async () => Number((await cells(page, "Checksums"))[0][0].replaceAll(",", "")));
    const reaches = (wanted) => soon(async () => assert.equal((await cells(page, "Checksums"))[0][0], wanted.toLocaleString("en")));
    await press(page, "Step");
    await reaches(paused + 1);
    await press(page, "Back");
    await reaches(paused);
    await press(page, "scalar");
    await shows(page.locator("#clock"), /scalar/);
    await press(page, "Step");
    await reaches(paused + 1);
    const [latest] = await cells(page, "Checksums");
    assert.equal(latest[1], "scalar");
    assert.match(latest[3], /^same as at (sse|avx|neon)/);
    await press(page, "Go on");
    await soon(async () => assert.ok((await tick(page)) > paused + 5));
    await soon(async () => assert.ok((await cells(page, "Level")).some(([level, ms]) => level === "scalar" && ms > 0)));
  });
}

pageTest("it works from the keyboard", ORBITS, "frame", async (page) => {
  const open = page.getByRole("tab", { selected: true });
  await shows(page.locator("#clock"), /tick/);
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowRight");
  await shows(open, /World/);
  await page.keyboard.press("3");
  await shows(open, /Entities/);
  await page.keyboard.press("p");
  await page.getByRole("button", { name: "Go on" }).waitFor();
  const paused = await tick(page);
  await page.keyboard.press(".");
  await soon(async () => assert.equal(await tick(page), paused + 1));
  await page.keyboard.press(",");
  await soon(async () => assert.equal(await tick(page), paused));
  // In a box, the same keys are letters.
  await page.getByLabel("Search").focus();
  await page.keyboard.type("phobos");
  await shows(page.locator("#view"), /\b1 found/);
  for (let stops = 0; stops < 3; stops++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows(page.locator("#inspector h3"), /^Phobos/);
  assert.equal(await tick(page), paused);
});

pageTest("it follows the system's light and dark", ORBITS, "frame", async (page) => {
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return Number((await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).match(/\d+/)[0]);
  };
  assert.ok((await brightness("light")) > 200 && (await brightness("dark")) < 50);
});

pageTest("a page that is left ends its pause, and one whose game has gone says so", ORBITS, "frame", async (page, { game, address }) => {
  await pause(page);
  const paused = await tick(page);
  await page.goto("about:blank");
  await page.goto(address);
  await soon(async () => assert.ok((await tick(page)) > paused + 5));
  game.kill("SIGKILL");
  await shows(page.locator("#notice"), /The game has gone/);
});

test("the battle takes the port that it is given, and says when that is taken", async (context) => {
  const taken = createServer().listen(0, "127.0.0.1");
  await once(taken, "listening");
  const { port } = taken.address();
  const flags = [...BATTLE, "--explore-port", String(port)];
  await assert.rejects(start(context, ...flags), new RegExp(`can't use port ${port}`));
  await once(taken.close(), "close");
  assert.equal(new URL((await start(context, ...flags)).address).port, String(port));
});
