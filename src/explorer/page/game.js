// Questions to the game, and what the views share.

/**
 * @typedef {{ tick: number, paused: boolean, whyNotBack: string | null, entities: number, threads: number,
 *   level: string, levels: string[] }} Clock
 * @typedef {(clock: Clock) => import("./dom.js").Child} Draw
 * @typedef {{ title: string, load: () => Promise<Draw>, paint?: () => void }} View
 */

/** The game said no, or isn't there to ask. */
export class Refusal extends Error {
  /** @param {number} status 0 if nothing answered. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const shared = {
  /** The milliseconds that the game has spent on answers since this was reset. */
  cost: 0,
  /** The id of the entity in the inspector. @type {string | null} */
  selected: null,
  /** Why the last order was refused. */
  complaint: "",
  /** Asks again at once. */
  refresh: () => {},
};

/** @param {string} ask @param {object} more */
export async function request(ask, more = {}) {
  const options = { method: "POST", body: JSON.stringify({ ask, ...more }), keepalive: ask === "leave" };
  const response = await fetch("ask", options).catch(() => Promise.reject(new Refusal(0, "the game has gone")));
  if (!response.ok) throw new Refusal(response.status, await response.text());
  shared.cost += Number(response.headers.get("server-timing")?.split("=")[1]);
  return response;
}

/** @param {string} name @param {object} more @returns {Promise<any>} */
export const ask = async (name, more = {}) => (await request(name, more)).json();

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Has the game do something, and shows the outcome. @param {string} name @param {object} more */
export async function order(name, more = {}) {
  shared.complaint = await request(name, more).then(() => "", messageOf);
  shared.refresh();
}

/** @param {string | null} id */
export function select(id) {
  shared.selected = id;
  shared.refresh();
}
