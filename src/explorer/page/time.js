// Pausing and stepping, and trying each level.

import { Table, bar, button, card, count, figures, h, tag } from "./dom.js";
import { ask, order, shared } from "./game.js";

/** @typedef {{ tick: number, level: string, checksum: string }} Sight */

/** The mean frame at each level that has run. @type {Map<string, number>} */
const times = new Map();
/** The checksums since the pause, the newest first. @type {Sight[]} */
let sights = [];
/** Whether the game was paused at the last look. A checksum takes too long for a game that runs. */
let wasPaused = false;

/** @param {import("./game.js").Clock} clock */
export const controls = (clock) => [
  button("Back", () => order("back"), { title: clock.whyNotBack ?? "Key ,", "aria-disabled": clock.whyNotBack !== null }),
  button(clock.paused ? "Go on" : "Pause", () => order(clock.paused ? "resume" : "pause"), { title: "Key P" }),
  button("Step", () => order("step"), { title: "Key ." }),
];

/** @type {Table<Sight>} */
const checksums = new Table([
  { title: "Tick", cell: (it) => count(it.tick) },
  { title: "Level", cell: (it) => it.level },
  { title: "Checksum", cell: (it) => h("code", {}, it.checksum) },
  {
    title: "Against the last time at that tick",
    cell(it) {
      const other = sights.slice(sights.indexOf(it) + 1).find((sight) => sight.tick === it.tick);
      return other && (other.checksum === it.checksum ? tag(`same as at ${other.level}`, "good") : tag("differs", "warn"));
    },
  },
]);

/** @type {Table<[string, number]>} */
const speeds = new Table([
  { title: "Level", cell: ([level]) => level },
  { title: "ms for a frame", cell: ([, ms]) => ms.toFixed(3), number: true },
  { title: "Of the slowest", cell: ([, ms]) => bar(ms / Math.max(...times.values())) },
]);

/** @type {import("./game.js").View} */
export const time = {
  title: "Time",
  async load() {
    /** @type {[import("./frame.js").Profile & { level: string }, Sight | false]} */
    const [profile, sight] = await Promise.all([ask("frame"), wasPaused && ask("checksum")]);
    if (profile.lengths.length > 0) times.set(profile.level, profile.ms);
    if (sight && JSON.stringify(sight) !== JSON.stringify(sights[0])) sights = [sight, ...sights].slice(0, 12);
    return (clock) => {
      if (clock.paused && !wasPaused) shared.refresh();
      wasPaused = clock.paused;
      const levels = clock.levels.map((name) => button(name, () => order("level", { name }), { "aria-pressed": name === clock.level }));
      return [
        card(
          "Ticks",
          h("div", { class: "row" }, h("div", { class: "grow" }, figures([[clock.paused ? "paused" : "running", `tick ${count(clock.tick)}`]])), controls(clock)),
          clock.paused && clock.whyNotBack && h("p", { class: "faint" }, `It can't go back: ${clock.whyNotBack}.`),
        ),
        card("Level", h("div", { class: "row" }, levels), speeds.draw([...times], shared.refresh)),
        card(
          "Checksums",
          h("p", { class: "faint" }, "Of the ids and of each field that has lanes, to 53 bits, while paused. Step, go back, choose another level and step again: the checksum stays."),
          checksums.draw(sights, shared.refresh),
        ),
      ];
    };
  },
};
