// The tabs, the keys, and the loop that keeps the page up to date.

import { button, byId, count, h, show, tag } from "./dom.js";
import { entities } from "./entities.js";
import { frame } from "./frame.js";
import { Refusal, ask, messageOf, order, request, shared } from "./game.js";
import { inspector } from "./inspector.js";
import { map } from "./map.js";
import { controls, time } from "./time.js";
import { world } from "./world.js";

const VIEWS = [frame, world, entities, map, time];
/** The least milliseconds between two looks. */
const PAUSE = 250;
/** It also waits this many times as long as the game took to answer, so that watching costs the game little. */
const RESTRAINT = 50;

const current = () => VIEWS.find((view) => `#${view.title.toLowerCase()}` === location.hash) ?? frame;

/** @param {number} place */
function open(place) {
  location.hash = VIEWS[(place + VIEWS.length) % VIEWS.length].title.toLowerCase();
  shared.complaint = "";
  drawTabs();
}

function drawTabs() {
  const tabs = VIEWS.map((view, place) => {
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!way) return;
      open(place + way);
      byId(`tab-${current().title}`).focus();
    };
    const isOpen = view === current();
    const more = { id: `tab-${view.title}`, role: "tab", "aria-selected": isOpen, tabindex: isOpen ? 0 : -1, title: `Key ${place + 1}`, onkeydown };
    return button(view.title, () => open(place), more);
  });
  show(byId("tabs"), tabs);
}

/** @type {import("./game.js").Clock | undefined} */
let clock;

async function look() {
  const view = current();
  const [now, draw, side] = await Promise.all([ask("clock"), view.load(), inspector()]);
  clock = now;
  if (view !== current()) return;
  const status = h("span", { class: "faint" }, `tick ${count(now.tick)} · ${count(now.entities)} entities`);
  show(byId("clock"), [status, tag(now.level, "good"), view !== time && controls(now)]);
  byId("view").setAttribute("aria-labelledby", `tab-${view.title}`);
  show(byId("view"), draw(now));
  show(byId("inspector"), side);
  view.paint?.();
}

/** @param {unknown} error */
function noticeOf(error) {
  const status = error instanceof Refusal ? error.status : -1;
  if (status === 0 || status === 403) return "The game has gone. When it runs again, open the new address that it prints.";
  return status === 503 ? "The game is not running frames just now." : messageOf(error);
}

async function watch() {
  for (;;) {
    const woken = new Promise((wake) => (shared.refresh = () => wake(null)));
    shared.cost = 0;
    const trouble = await look().then(() => "", noticeOf);
    show(byId("notice"), trouble || shared.complaint || null);
    document.body.classList.toggle("gone", trouble !== "");
    // A hidden page still asks now and then, so that a pause lasts.
    const wait = trouble ? 1000 : document.hidden ? 20_000 : Math.max(PAUSE, RESTRAINT * shared.cost);
    await Promise.race([woken, new Promise((wake) => setTimeout(wake, wait))]);
  }
}

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const wish = { p: clock?.paused ? "resume" : "pause", ".": "step", ",": "back" }[event.key];
  if (wish) order(wish);
  else if (VIEWS[Number(event.key) - 1]) open(Number(event.key) - 1);
});
addEventListener("hashchange", () => (drawTabs(), shared.refresh()));
addEventListener("resize", () => current().paint?.());
addEventListener("visibilitychange", () => document.hidden || shared.refresh());
addEventListener("pagehide", () => request("leave").catch(() => {}));
drawTabs();
watch();
