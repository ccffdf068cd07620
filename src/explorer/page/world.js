// The view of tables, components and memory.

import { Table, bar, bytes, card, count, figures, h, tag } from "./dom.js";
import { ask, shared } from "./game.js";

/**
 * @typedef {{ name: string, path: string, size: number, layout: string, fields: string[], entities: number }} Component
 * @typedef {{ components: number[], rows: number, capacity: number, chunks: number, bytes: number }} Listed
 * @typedef {{ entities: number, edges: number, tableCount: number, emptyTables: number, slabBytes: number,
 *   pages: [kind: string, bytes: number][], tables: Listed[], components: Component[] }} World
 */

/** @type {Table<Listed & { names: string[] }>} */
const tables = new Table(
  [
    { title: "Rows", cell: (it) => count(it.rows), by: (it) => it.rows, number: true },
    { title: "Occupancy", cell: (it) => h("span", { class: "number" }, bar(it.rows / it.capacity)), by: (it) => it.rows / it.capacity },
    { title: "Chunks", cell: (it) => count(it.chunks), by: (it) => it.chunks, number: true },
    { title: "Bytes", cell: (it) => bytes(it.bytes), by: (it) => it.bytes, number: true },
    { title: "Components", cell: (it) => it.names.map((name) => tag(name)) },
  ],
  3,
);

/** @type {Table<Component>} */
const components = new Table([
  { title: "Component", cell: (it) => h("span", { title: it.path }, it.name), by: (it) => it.name },
  { title: "Entities", cell: (it) => count(it.entities), by: (it) => it.entities, number: true },
  { title: "Size", cell: (it) => bytes(it.size), by: (it) => it.size, number: true },
  { title: "Layout", cell: (it) => tag(it.layout, it.layout === "split" ? "good" : ""), by: (it) => it.layout },
  { title: "Fields with lanes", cell: (it) => h("code", { class: "faint" }, it.fields.join(" ")) },
]);

/** @type {import("./game.js").View} */
export const world = {
  title: "World",
  async load() {
    /** @type {World} */
    const it = await ask("world");
    const named = it.tables.map((table) => ({ ...table, names: table.components.map((number) => it.components[number].name) }));
    return () => [
      card("Memory", figures([
        ["entities", count(it.entities)],
        [`tables, and ${count(it.emptyTables)} empty`, count(it.tableCount)],
        ["edges", count(it.edges)],
        ["in slabs", bytes(it.slabBytes)],
        ...it.pages.map(([kind, held]) => /** @type {[string, string]} */ ([`held on ${kind}`, bytes(held)])),
      ])),
      card(
        "Tables",
        tables.draw(named, shared.refresh),
        named.length < it.tableCount && h("p", { class: "faint" }, `These are the ${named.length} largest.`),
      ),
      card("Components", components.draw(it.components.filter((component) => component.entities > 0), shared.refresh)),
    ];
  },
};
