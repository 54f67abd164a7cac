// Where a message or a stop stands, in words. Only the host's receipt says that it did or did not
// take effect: the relay's word proves neither.

import { ORDER_LAPSES_AFTER_MS, ORDER_RECEIPT_DUE_MS } from "../protocol/session.js";
import { hasCode, isRefusal } from "./relay-error.js";

/** @import { Order } from "./orders.js" */
/** @import { Standing } from "./standing.js" */

const NOT_CONFIRMED = "Not confirmed";
/** How long good news stays on screen. */
const SUCCESS_SHOWS_MS = 60_000;

/**
 * Whether the host may yet take it. If so, it is sent again as it is, and never as a new order.
 *
 * @param {Order} order
 * @param {number} now
 */
export const mayStillCount = ({ receipt, madeAt }, now) =>
  !receipt && now - madeAt < ORDER_LAPSES_AFTER_MS;

/**
 * Why no receipt is waited for any longer.
 *
 * @param {unknown} error Thrown again, unless the relay has said no.
 */
export function wordsOfRefusal(error) {
  if (!isRefusal(error)) throw error;
  return hasCode(error, "session_gone") ? "The session has ended." : error.message;
}

/**
 * @param {Order | undefined} order
 * @param {number} now
 * @returns {Standing | undefined} Nothing once there is no more to say of it.
 */
export function orderStanding(order, now) {
  if (!order) return undefined;
  const { kind, receipt, refusal, isAccepted, triedAt, settledAt = triedAt } = order;
  const isStop = kind === "stop";
  if (receipt?.outcome === "delivered") {
    const isNews = now - settledAt < SUCCESS_SHOWS_MS;
    return isNews ? { phase: "granted", text: receipt.message } : undefined;
  }
  // A message's failure matters for as long as its text is kept. A stop's is soon about another turn.
  if (isStop && now - settledAt > ORDER_LAPSES_AFTER_MS + SUCCESS_SHOWS_MS) return undefined;
  const unconfirmed = isStop ? "Stop not confirmed" : NOT_CONFIRMED;
  if (receipt) {
    const failure = isStop ? "Not stopped" : "Not delivered";
    const text = receipt.outcome === "sent" ? unconfirmed : failure;
    // The host's own words may start the same way.
    const detail = receipt.message.replace(new RegExp(`^${text}: (.)`), (_, first) =>
      first.toUpperCase(),
    );
    return { phase: "failed", text, detail };
  }
  if (refusal) return { phase: "failed", text: unconfirmed, detail: refusal };
  if (!mayStillCount(order, now)) {
    const detail = "No receipt has come, and it is now too old for the computer to take.";
    return { phase: "failed", text: unconfirmed, detail };
  }
  if (now - triedAt >= ORDER_RECEIPT_DUE_MS) {
    const silence = isAccepted
      ? "The computer has not answered."
      : "Can't reach the relay, and only the open app keeps trying.";
    const detail = `${silence} It may still arrive, up to five minutes after you first sent it.`;
    return { phase: "uncertain", text: unconfirmed, detail };
  }
  if (isStop) return { phase: "sending", text: "Stopping…" };
  return isAccepted
    ? { phase: "sent", text: "Message sent", detail: "Waiting for the agent to take it." }
    : { phase: "sending", text: "Sending…" };
}
