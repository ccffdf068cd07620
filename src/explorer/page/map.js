// Entities as dots.

import { canvas, count, h } from "./dom.js";
import { ask, request, select, shared } from "./game.js";

/** @typedef {{ label: string, value: unknown }} Choice */

/** The stops of the scale in the styles. */
const STOPS = [[47, 127, 224], [47, 179, 160], [217, 182, 44], [232, 80, 58]];
/** The words of a dot: x, y, colour, index and generation. */
const WORDS = 5;
/** The labels that have been chosen. */
const chosen = { Position: "", Colour: "" };
let [floats, ids] = [new Float32Array(), new Uint32Array()];
/** Where each dot was last drawn, as x and y in turn. */
let places = new Float32Array();

/** @param {number} dot */
const idOf = (dot) => `${ids[dot * WORDS + 3]}v${ids[dot * WORDS + 4]}`;

/** The least and the greatest finite value of one word. @param {number} word */
function range(word) {
  let [low, high] = [Infinity, -Infinity];
  for (let at = word; at < floats.length; at += WORDS) {
    if (Number.isFinite(floats[at])) [low, high] = [Math.min(low, floats[at]), Math.max(high, floats[at])];
  }
  return [low, high];
}

/** Each two fields that can be a place, and each field. @param {import("./world.js").Component[]} components */
function choices(components) {
  /** @type {Record<keyof typeof chosen, Choice[]>} */
  const all = { Position: [], Colour: [{ label: "None", value: null }] };
  components.forEach(({ name, fields, entities }, number) => {
    fields.slice(0, entities > 0 ? 32 : 0).forEach((path, place) => {
      all.Colour.push({ label: name + path, value: [number, path] });
      const stem = path.match(/^(.*)\.[x0]$/)?.[1];
      for (const other of fields.slice(place + 1, place + 3)) {
        const axis = other.slice(`${stem}.`.length);
        if (stem === undefined || !other.startsWith(`${stem}.`) || !/^[yz12]$/.test(axis)) continue;
        all.Position.push({ label: `${name}${stem} (${path.at(-1)}, ${axis})`, value: { x: [number, path], y: [number, other] } });
      }
    });
  });
  const isLikely = (/** @type {Choice} */ it) => Number(/pos|place|translation/i.test(it.label));
  all.Position.sort((a, b) => isLikely(b) - isLikely(a));
  return all;
}

/** @param {(x: number, y: number) => number} distance */
function selectNearest(distance) {
  let [best, least] = [-1, Infinity];
  for (let dot = 0; dot < places.length / 2; dot++) {
    const own = distance(places[2 * dot], places[2 * dot + 1]);
    if (own < least) [best, least] = [dot, own];
  }
  if (best >= 0) select(idOf(best));
}

function selectedDot() {
  const [index, generation] = shared.selected?.split("v").map(Number) ?? [];
  for (let dot = 0; dot < places.length / 2; dot++) if (ids[dot * WORDS + 3] === index && ids[dot * WORDS + 4] === generation) return dot;
  return -1;
}

/** An arrow key goes to the next dot that way. @param {KeyboardEvent & { target: HTMLElement }} event */
function onkeydown(event) {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!way) return;
  event.preventDefault();
  const dot = selectedDot();
  const [fromX, fromY] = dot < 0 ? [event.target.clientWidth / 2, event.target.clientHeight / 2] : places.subarray(2 * dot);
  const isAhead = (/** @type {number} */ x, /** @type {number} */ y) => dot < 0 || (x - fromX) * way[0] + (y - fromY) * way[1] > 0;
  selectNearest((x, y) => (isAhead(x, y) ? Math.hypot(x - fromX, y - fromY) : Infinity));
}

function paint() {
  if (!document.getElementById("map")) return;
  const { pen, width, height, ink } = canvas("map");
  const [[left, right], [bottom, top], [low, high]] = [0, 1, 2].map(range);
  const scale = Math.min((width - 24) / (right - left || 1), (height - 24) / (top - bottom || 1));
  const dots = floats.length / WORDS;
  const size = Math.min(7, Math.max(1.5, 300 / Math.sqrt(dots)));
  // Dots of one shade are drawn together, since changing the colour takes longer than a dot.
  const shades = Array.from({ length: 32 }, () => /** @type {number[]} */ ([]));
  places = new Float32Array(2 * dots);
  for (let dot = 0; dot < dots; dot++) {
    places[2 * dot] = width / 2 + (floats[dot * WORDS] - (left + right) / 2) * scale;
    places[2 * dot + 1] = height / 2 - (floats[dot * WORDS + 1] - (bottom + top) / 2) * scale;
    const shade = Math.round((30 * (floats[dot * WORDS + 2] - low)) / (high - low || 1));
    (shades[shade] ?? shades[31]).push(dot);
  }
  shades.forEach((all, shade) => {
    const [from, to] = [STOPS[Math.floor(shade / 10)], STOPS[Math.min(3, Math.floor(shade / 10) + 1)]];
    const mixed = `rgb(${from.map((part, channel) => part + ((to[channel] - part) * (shade % 10)) / 10)})`;
    pen.fillStyle = shade < 31 ? mixed : low <= high ? "#8a919c" : `rgb(${STOPS[0]})`;
    for (const dot of all) pen.fillRect(places[2 * dot] - size / 2, places[2 * dot + 1] - size / 2, size, size);
  });
  const dot = selectedDot();
  [pen.strokeStyle, pen.lineWidth] = [ink, 2];
  if (dot >= 0) pen.arc(places[2 * dot], places[2 * dot + 1], 9, 0, 2 * Math.PI);
  pen.stroke();
}

/** @type {import("./game.js").View} */
export const map = {
  title: "Map",
  paint,
  async load() {
    const all = choices((await ask("world")).components);
    const pick = (/** @type {keyof typeof chosen} */ name) => all[name].find((it) => it.label === chosen[name]) ?? all[name][0];
    if (!pick("Position")) return () => h("section", {}, "No entity has a component with lanes that holds a vector.");
    const buffer = await (await request("map", { ...Object(pick("Position").value), colour: pick("Colour").value })).arrayBuffer();
    [floats, ids] = [new Float32Array(buffer, 4), new Uint32Array(buffer, 4)];
    const [[total], dots, [low, high]] = [new Uint32Array(buffer, 0, 1), floats.length / WORDS, range(2)];
    const chooser = (/** @type {keyof typeof chosen} */ name) => {
      const onchange = (/** @type {Event & { target: HTMLSelectElement }} */ event) => ((chosen[name] = event.target.value), shared.refresh());
      const options = all[name].map((it) => h("option", { key: it.label, selected: it === pick(name) || undefined }, it.label));
      return h("label", { class: "row" }, h("span", { class: "faint" }, name), h("select", { "aria-label": name, onchange }, options));
    };
    const onclick = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
      selectNearest((x, y) => (Math.hypot(x - offsetX, y - offsetY) < 24 ? Math.hypot(x - offsetX, y - offsetY) : Infinity));
    const brief = (/** @type {number} */ value) => String(Number(value.toPrecision(4)));
    return () =>
      h("section", { class: "map", key: "map" },
        h("div", { class: "row" },
          chooser("Position"),
          chooser("Colour"),
          h("span", { class: "row grow faint" }, low <= high && [brief(low), h("span", { class: "scale" }), brief(high)]),
          h("span", { class: "faint" }, dots < total ? `a sample of ${count(dots)} of ${count(total)} entities` : `${count(total)} entities`),
        ),
        h("canvas", { id: "map", tabindex: 0, role: "application", "aria-label": "Map. The arrow keys go from entity to entity.", onclick, onkeydown }),
      );
  },
};
