// The view of where a frame's time goes.

import { Table, bar, button, card, count, figures, h, prose, tag } from "./dom.js";
import { ask, messageOf, request, shared } from "./game.js";
import { colourOf, paintTimeline, timeline } from "./timeline.js";

/**
 * @typedef {{ name: string, ms: number, share: number, nsEach: number | null, entities: number, skippedEntities: number,
 *   loneEntities: number, chunks: number, skippedChunks: number, level: string | null, fusedWith: string[],
 *   whyNotFused: string | null, advice: string[] }} System
 * @typedef {[system: number, thread: number, start: number, ms: number]} Span
 * @typedef {{ ms: number, lengths: number[], last: { ms: number, spans: Span[] }[], systems: System[], advice: string[] }} Profile
 * @typedef {System & { place: number }} Placed
 */

/** @param {number} visited @param {number} skipped */
const pair = (visited, skipped) => [count(visited), h("span", { class: "faint" }, ` / ${count(skipped)}`)];

/** @param {System} system */
const inLanes = (system) => system.level !== null && system.level !== "scalar";

/** @param {System} system */
function lanes(system) {
  const lone = system.loneEntities / system.entities;
  return [tag(system.level ?? "plain", inLanes(system) ? "good" : ""), lone >= 0.01 && tag(`${Math.round(lone * 100)}% singly`, "warn")];
}

const table = new Table(
  /** @type {import("./dom.js").Column<Placed>[]} */ ([
    { title: "#", cell: (it) => h("span", { class: "faint" }, it.place + 1), by: (it) => it.place },
    { title: "System", cell: (it) => h("span", { class: "name", "--colour": colourOf(it.place) }, it.name), by: (it) => it.name },
    { title: "ms", cell: (it) => it.ms.toFixed(3), by: (it) => it.ms, number: true },
    { title: "Share", cell: (it) => h("span", { class: "number" }, bar(it.share)) },
    { title: "ns each", cell: (it) => it.nsEach?.toFixed(1), by: (it) => it.nsEach ?? 0, number: true },
    { title: "Entities / skipped", cell: (it) => pair(it.entities, it.skippedEntities), by: (it) => it.entities, number: true },
    { title: "Chunks / skipped", cell: (it) => pair(it.chunks, it.skippedChunks), by: (it) => it.chunks, number: true },
    { title: "Lanes", cell: lanes, by: (it) => it.level ?? "" },
    {
      title: "Fusion and advice",
      cell: (it) => [
        it.whyNotFused === null ? `with ${it.fusedWith.join(", ")}` : h("span", { class: "faint" }, prose(it.whyNotFused)),
        it.advice.map((text) => h("p", { class: "advice" }, prose(text))),
      ],
      by: (it) => it.advice.length,
    },
  ]),
  2,
);

async function saveTrace() {
  const href = URL.createObjectURL(await (await request("trace")).blob());
  h("a", { href, download: "harrow-trace.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {import("./game.js").View} */
export const frame = {
  title: "Frame",
  paint: paintTimeline,
  async load() {
    /** @type {Profile} */
    const profile = await ask("frame");
    const share = profile.systems.filter(inLanes).reduce((sum, it) => sum + it.share, 0);
    const save = () => saveTrace().catch((error) => (shared.complaint = messageOf(error)));
    return (clock) => [
      card(
        "Frames",
        h("div", { class: "row" },
          h("div", { class: "grow" }, figures([
            [`mean of ${profile.lengths.length} frames`, `${profile.ms.toFixed(2)} ms`],
            ["longest", `${Math.max(0, ...profile.lengths).toFixed(2)} ms`],
            ["of the systems' time in kernels", `${Math.round(share * 100)}%`],
            ["threads", String(clock.threads)],
          ])),
          button("Save trace", save, { title: "A file that Perfetto opens" }),
        ),
        timeline(profile),
        profile.advice.map((text) => h("p", { class: "advice" }, prose(text))),
      ),
      card("Systems", table.draw(profile.systems.map((it, place) => ({ ...it, place })), shared.refresh)),
    ];
  },
};
