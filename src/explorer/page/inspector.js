// One entity, live, with its edits.

import { button, bytes, count, h } from "./dom.js";
import { Refusal, ask, messageOf, order, request, select, shared } from "./game.js";

/**
 * @typedef {{ number: number, name: string, size: number, enabled: boolean, fields: [path: string, text: string][],
 *   savedAs: string | null, json: string | null, problem: string | null }} Component
 * @typedef {{ kind: string, side: string, listed: [id: string, name: string | null][], more: number }} Relation
 * @typedef {{ id: string, name: string | null, components: Component[], relations: Relation[] }} Entity
 */

/** The last edit that was refused. */
let refused = { key: "", why: "" };

/**
 * A box that follows the game until you type in it. Enter sends the text, and Escape takes it back.
 * @param {"input" | "textarea"} kind @param {string} label @param {string} text @param {string} edit @param {object} what
 */
function box(kind, label, text, edit, what) {
  const key = JSON.stringify(what);
  const onkeydown = async (/** @type {KeyboardEvent & { target: HTMLInputElement }} */ event) => {
    if (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey)) return;
    event.preventDefault();
    const why = event.key === "Escape" ? "" : await request(edit, { ...what, text: event.target.value }).then(() => "", messageOf);
    refused = { key: why && key, why };
    if (!why) event.target.form?.reset();
    shared.refresh();
  };
  return h("form", { key },
    h("label", { class: kind === "input" && "field" },
      kind === "input" && h("code", { class: "faint" }, label.replace(/^[^.]*\.?/, "") || "value"),
      h(kind, { "aria-label": label, "aria-invalid": refused.key === key, value: text, spellcheck: false, onkeydown }, kind === "textarea" && text),
    ),
    refused.key === key && h("p", { class: "bad", role: "alert" }, refused.why),
  );
}

/** @param {string} id @param {Component} it */
function component(id, it) {
  const onchange = () => order("set_enabled", { id, component: it.number, enabled: !it.enabled });
  return h("section", { key: `${id} ${it.number}` },
    h("label", { class: "row" },
      h("input", { type: "checkbox", checked: it.enabled || undefined, "aria-label": `${it.name} is enabled`, onchange }),
      h("b", { class: "grow" }, it.name),
      h("span", { class: "faint" }, bytes(it.size)),
    ),
    it.fields.map(([path, text]) => box("input", it.name + path, text, "set_field", { id, field: [it.number, path] })),
    it.json !== null && it.json !== "null" && box("textarea", it.name, it.json, "set_json", { id, name: it.savedAs }),
    it.problem && h("p", { class: "faint" }, it.problem),
  );
}

/** @param {Relation} it */
function relation({ kind, side, listed, more }) {
  const name = kind.replace(/\w+::/g, "");
  const title = kind === "harrow_ecs::relation::kind::ChildOf" ? (side === "targets" ? "Parent" : "Children") : `${name}: ${side}`;
  const links = listed.map(([id, called]) => button(called ? `${called} (${id})` : id, () => select(id), { class: "link" }));
  return h("section", { "aria-label": title }, h("b", {}, title), h("div", { class: "row" }, links, more > 0 && `and ${count(more)} more`));
}

/** @returns {Promise<import("./dom.js").Child>} */
export async function inspector() {
  const id = shared.selected;
  if (id === null) return null;
  /** @type {Entity | null} */
  const it = await ask("entity", { id }).catch((error) => (error instanceof Refusal && error.status === 422 ? null : Promise.reject(error)));
  return [
    h("div", { class: "row" },
      h("h3", { class: "grow" }, it?.name ?? "Entity", " ", h("span", { class: "faint" }, id)),
      button("Close", () => select(null)),
    ),
    it === null ? h("p", { class: "faint" }, "It has been despawned.") : [
      it.components.map((each) => component(id, each)),
      it.relations.map(relation),
      h("section", {}, button("Despawn", () => order("despawn", { id }), { class: "bad" })),
    ],
  ];
}
