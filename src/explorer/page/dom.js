// Makes elements, and brings the page up to date without taking the focus from anything.
// Text only ever becomes text nodes, so a name from the game can't become markup.

/** @typedef {Node | string | number | null | undefined | false | Child[]} Child */

/**
 * An element. A property that starts `on` is a handler, one that starts `--` is for the styles, and the rest are
 * attributes. Only an element with the same `key` may take its place.
 * @param {string} tag @param {Record<string, unknown>} properties @param {Child[]} children
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) Object.assign(element, { [name]: value });
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === null || child === undefined || child === false) return [];
  return [child instanceof Node ? child : document.createTextNode(String(child))];
}

/** Makes an element's children like these. @param {Element} parent @param {Child} children */
export function show(parent, children) {
  const wanted = nodes(children);
  const key = (/** @type {Node} */ node) => node.nodeName + (node instanceof Element ? node.getAttribute("key") : "");
  wanted.forEach((fresh, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(fresh);
    else if (key(old) !== key(fresh)) old.replaceWith(fresh);
    else if (old instanceof HTMLElement && fresh instanceof HTMLElement) update(old, fresh);
    else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {HTMLElement} old @param {HTMLElement} fresh */
function update(old, fresh) {
  const { onclick, onchange, oninput, onkeydown, onpointermove } = fresh;
  Object.assign(old, { onclick, onchange, oninput, onkeydown, onpointermove });
  if (old instanceof HTMLCanvasElement) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = value ?? "";
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old instanceof HTMLInputElement && fresh instanceof HTMLInputElement) old.checked = fresh.checked;
  // A box shows its attribute or its text until someone types in it.
  show(old, [...fresh.childNodes]);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} label @param {() => unknown} onclick @param {Record<string, unknown>} more */
export const button = (label, onclick, more = {}) => h("button", { type: "button", onclick, ...more }, label);

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", { "aria-label": title }, h("h2", {}, title), children);

/** @param {[label: string, value: string][]} all */
export const figures = (all) =>
  h("div", { class: "figures" }, all.map(([label, value]) => h("div", {}, h("b", {}, value), h("span", { class: "faint" }, label))));

/** @param {string} text @param {string} kind */
export const tag = (text, kind = "") => h("span", { class: `tag ${kind}` }, text);

/** Shows what stands between backticks as code. @param {string} text */
export const prose = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : part));

/** @param {number} part From 0 to 1. */
export const bar = (part) => [h("span", { class: "bar", "--part": `${part * 100}%` }), `${Math.round(part * 100)}%`];

/** @param {number} value */
export const count = (value) => Math.round(value).toLocaleString("en");

/** @param {number} value */
export function bytes(value) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${(value / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** Gives a canvas a pixel for each of the screen's, and clears it. @param {string} id */
export function canvas(id) {
  const element = /** @type {HTMLCanvasElement} */ (byId(id));
  const { clientWidth: width, clientHeight: height } = element;
  [element.width, element.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (element.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height, ink: getComputedStyle(element).color };
}

/**
 * @template Row
 * @typedef {{ title: string, cell: (row: Row) => Child, by?: (row: Row) => number | string, number?: boolean }} Column
 */

/** A table that sorts by a column when its title is pressed. @template Row */
export class Table {
  /** @param {Column<Row>[]} columns @param {number} sorted The column that it starts sorted by, greatest first. */
  constructor(columns, sorted = -1) {
    this.columns = columns;
    this.sorted = sorted;
    this.sign = -1;
  }

  /** @param {Row[]} rows @param {() => void} redraw */
  draw(rows, redraw) {
    const by = this.columns[this.sorted]?.by ?? (() => 0);
    const sorted = [...rows].sort((a, b) => this.sign * (Number(by(a) > by(b)) - Number(by(a) < by(b))));
    const head = this.columns.map((column, place) => {
      const sort = () => {
        this.sign = place === this.sorted ? -this.sign : column.number ? -1 : 1;
        this.sorted = place;
        redraw();
      };
      const order = place !== this.sorted ? undefined : this.sign < 0 ? "descending" : "ascending";
      return h("th", { class: column.number && "number", "aria-sort": order }, column.by ? button(column.title, sort) : column.title);
    });
    const line = (/** @type {Row} */ row) => h("tr", {}, this.columns.map((it) => h("td", { class: it.number && "number" }, it.cell(row))));
    return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, sorted.map(line)));
  }
}
