// Draws the length of each kept frame, and the last few by thread.

import { canvas, h } from "./dom.js";

/** In pixels: the bars, one thread's lane, and the labels at the left. */
const [BARS, LANE, MARGIN] = [34, 26, 64];

/** @type {import("./frame.js").Profile | undefined} */
let shown;
/** What is drawn where, for the pointer. @type {{ x: number, y: number, width: number, label: string }[]} */
let boxes = [];

/** Neighbours get colours that are far apart. @param {number} system */
export const colourOf = (system) => `oklch(0.74 0.12 ${(250 + system * 137.5) % 360})`;

/** @param {import("./frame.js").Profile} profile */
const threadsOf = (profile) => profile.last.flatMap((it) => it.spans).reduce((most, span) => Math.max(most, span[1] + 1), 1);

/** @param {import("./frame.js").Profile} profile */
export function timeline(profile) {
  shown = profile;
  const onpointermove = (/** @type {PointerEvent} */ { offsetX: x, offsetY: y, currentTarget }) => {
    const box = boxes.findLast((it) => x >= it.x && x <= it.x + it.width && y >= it.y && y < it.y + LANE);
    /** @type {HTMLElement} */ (currentTarget).title = box?.label ?? "";
  };
  const label = "The last frames by thread. The table of systems has their times.";
  return h("canvas", { id: "timeline", role: "img", "aria-label": label, onpointermove });
}

export function paintTimeline() {
  const element = document.getElementById("timeline");
  if (!shown || !element) return;
  const { lengths, last, systems } = shown;
  element.style.height = `${BARS + 30 + threadsOf(shown) * LANE}px`;
  const { pen, width, ink } = canvas("timeline");
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";

  const [longest, pitch] = [Math.max(...lengths), (width - MARGIN) / Math.max(120, lengths.length)];
  pen.fillStyle = ink;
  lengths.forEach((ms, place) => {
    pen.globalAlpha = place < lengths.length - last.length ? 0.22 : 0.7;
    pen.fillRect(width - (lengths.length - place) * pitch, BARS, Math.max(1, pitch - 2), (-BARS * ms) / longest);
  });
  pen.globalAlpha = 0.7;
  pen.fillText("frames", 0, BARS / 2);
  const top = (/** @type {number} */ thread) => BARS + 30 + thread * LANE;
  for (let thread = 0; thread < threadsOf(shown); thread++) pen.fillText(`thread ${thread}`, 0, top(thread) + LANE / 2 - 1);

  const scale = (width - MARGIN - 10 * (last.length - 1)) / last.reduce((sum, it) => sum + it.ms, 0);
  let left = MARGIN;
  boxes = [];
  for (const { ms, spans } of last) {
    [pen.fillStyle, pen.globalAlpha] = [ink, 0.7];
    pen.fillText(`${ms.toFixed(2)} ms`, left, BARS + 19);
    pen.globalAlpha = 0.06;
    pen.fillRect(left, top(0), ms * scale, threadsOf(shown) * LANE - 2);
    pen.globalAlpha = 1;
    for (const [system, thread, start, length] of spans) {
      const [x, y, wide] = [left + start * scale, top(thread), Math.max(0.5, length * scale - 0.5)];
      pen.fillStyle = colourOf(system);
      pen.fillRect(x, y, wide, LANE - 2);
      const name = systems[system].name.replace(/^[^<]*::/, "");
      const fitting = [name, name.split("<")[0]].find((text) => pen.measureText(text).width < wide - 6);
      pen.fillStyle = "#14171c";
      pen.fillText(fitting ?? "", x + 4, y + LANE / 2 - 1);
      boxes.push({ x, y, width: wide, label: `${systems[system].name}: ${length.toFixed(3)} ms` });
    }
    left += ms * scale + 10;
  }
}
