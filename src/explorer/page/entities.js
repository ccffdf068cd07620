// The search for entities.

import { Table, button, card, count, h, tag } from "./dom.js";
import { ask, select, shared } from "./game.js";

/**
 * @typedef {{ id: string, name: string | null, components: string[] }} Row
 * @typedef {{ total: number, pageSize: number, rows: Row[] }} Found
 */

const search = { words: "", page: 0 };

/** @type {Table<Row>} */
const table = new Table([
  { title: "Id", cell: (it) => button(it.id, () => select(it.id), { class: "link" }) },
  { title: "Name", cell: (it) => it.name },
  { title: "Components", cell: (it) => it.components.map((name) => tag(name)) },
]);

/** @param {Partial<typeof search>} change */
function look(change) {
  Object.assign(search, change);
  shared.refresh();
}

/** @type {import("./game.js").View} */
export const entities = {
  title: "Entities",
  async load() {
    const { page } = search;
    /** @type {Found} */
    const { total, pageSize, rows } = await ask("search", search);
    const pages = Math.max(1, Math.ceil(total / pageSize));
    if (page >= pages) look({ page: pages - 1 });
    /** @param {string} label @param {number} to */
    const turn = (label, to) => button(label, () => to >= 0 && to < pages && look({ page: to }), { "aria-disabled": to < 0 || to >= pages });
    const oninput = (/** @type {Event & { target: HTMLInputElement }} */ event) => look({ words: event.target.value, page: 0 });
    const placeholder = 'A name, an id such as 3v1, or components: Health -Burning "part of a name"';
    return () =>
      card(
        "Entities",
        h("div", { class: "row" },
          h("input", { type: "search", class: "grow", "aria-label": "Search", value: search.words, placeholder, oninput }),
          h("span", { class: "faint" }, `${count(total)} found, page ${count(page + 1)} of ${count(pages)}`),
          turn("Previous", page - 1),
          turn("Next", page + 1),
        ),
        table.draw(rows, shared.refresh),
      );
  },
};
