// The text of a message is kept until it was delivered or discarded: in a draft while it is being
// written, and in its order once it has been sent.

import { orderStanding } from "../device/order-standing.js";
import { allDrafts, draftOf } from "./drafts.js";
import { titleOf } from "./session-words.js";

/** @import { Orders } from "../device/orders.js" */
/** @import { Context } from "../main.js" */
/** @typedef {{ key: string, text: string, fate: string, title: string }} Stranded */

/**
 * @param {string} key A session's.
 * @param {Orders} orders
 */
export const keptMessage = (key, orders) =>
  draftOf(key).message ?? orders.latest(key, "message")?.text ?? "";

/**
 * @param {Orders} orders
 * @returns {Map<string, string>} By session.
 */
export function keptMessages(orders) {
  const keys = [...allDrafts(), ...orders.all.map(({ key }) => key)];
  const texts = new Map(keys.map((key) => [key, keptMessage(key, orders)]));
  return new Map([...texts].filter(([, text]) => text.trim()));
}

/**
 * The messages that have failed, even if edited since, and those whose sessions are no longer listed.
 *
 * @param {Pick<Context, "sessions" | "orders">} context
 * @returns {Stranded[]}
 */
export function strandedMessages({ sessions, orders }) {
  const absence = sessions.connection === "live" ? "has ended" : "can't be listed now";
  return [...keptMessages(orders)].flatMap(([key, text]) => {
    const [sighting, last] = [sessions.list.get(key), orders.latest(key, "message")];
    const standing = last?.text ? orderStanding(last, Date.now()) : undefined;
    const isUnlisted = !sighting && !sessions.isConnecting;
    if (!isUnlisted && standing?.phase !== "failed") return [];
    const gone = isUnlisted ? `a session that ${absence}` : "a session";
    const title = `Message to ${sighting ? titleOf(sighting.session) : gone}`;
    const isAsSent = last?.text === text.trim();
    return { key, text, title, fate: standing && isAsSent ? standing.text : "Not sent" };
  });
}
