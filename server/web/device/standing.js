// Where a request stands, in words. Only a verified receipt that names this device's own answer
// reads as success; the relay's word alone never does.

import { allows, refuses } from "../protocol/card.js";
import { confirms, handsOver, receiptDueMs } from "../protocol/receipt.js";
import { FORGOTTEN, REVOKED } from "./history.js";
import { MAY_HAVE_LEFT, digestsOf, isOutgoing } from "./tap-state.js";

/** @import { Card } from "../protocol/card.js" */
/** @import { Receipt } from "../protocol/receipt.js" */
/** @import { Item } from "./relay.js" */
/** @import { Tap } from "./tap-state.js" */

/**
 * @typedef {object} Standing
 * @property {"open" | "sending" | "held" | "uncertain" | "sent" | "handed" | "granted" | "declined" | "failed" | "over"} phase
 *   Only `open` takes an answer, and only `held` can be withdrawn. `granted` and `declined` are this
 *   device's, and confirmed. `handed` is this device's too: the agent has it, but it may yet lose.
 * @property {string} text
 * @property {string} [detail]
 */

/** The host's own words, so that nothing changes on screen when its receipt follows. */
const WITHDRAWALS = new Map([
  ["terminal", "Settled at the computer"],
  ["interrupted", "Cancelled at the terminal"],
  ["handed_back", "Handed back to the terminal"],
  ["host_gone", "The computer went offline"],
  ["replaced", "Replaced by a newer card"],
  ["cleared", "No longer needed"],
  ["expired", "Expired"],
]);
/** Whatever has waited this long for the relay is worth a warning. */
export const SENDING_MS = 2000;
const ENDED = "Ended, not confirmed";
const NOT_DELIVERED = "Not delivered";
/** How a host says that it saw an answer allow something. An agent's name may come first. */
const SEEN_TO_ALLOW = /^([^:]+: )?(Allowed|Always allowed|Approved) on /;

/**
 * @param {object} known
 * @param {Pick<Item, "state" | "reason">} [known.item] Left out if the relay has not been heard.
 * @param {Tap} [known.tap]
 * @param {Receipt} [known.receipt]
 * @param {Pick<Card, "kind" | "choices">} [known.card]
 * @param {boolean} [known.expired]
 * @param {number} now
 * @returns {Standing}
 */
export function standingOf({ item, tap, receipt, card, expired }, now) {
  const answer = tap?.state === "withdrawn" ? undefined : tap;
  if (receipt) return byReceipt(receipt, answer, card);
  const ending = (item && endingOf(item)) ?? (expired ? "Expired" : undefined);
  if (answer) return byTap(answer, ending, now - answer.since);
  if (ending) return { phase: "over", text: ending };
  if (tap) return { phase: "open", text: "Answer withdrawn", detail: "It never left this device." };
  return { phase: "open", text: "" };
}

/**
 * Whether this device's answer has yet to be acknowledged by the relay.
 *
 * @param {Standing} standing
 */
export const isOnItsWay = ({ phase }) => ["sending", "held", "uncertain"].includes(phase);

/**
 * Whether this device's answer is on its way, or its receipt is not yet overdue.
 *
 * @param {Standing} standing
 */
export const isUnderWay = (standing) => isOnItsWay(standing) || standing.phase === "sent";

/** @param {Standing} standing */
export const isConfirmed = ({ phase }) => phase === "granted" || phase === "declined";

/**
 * @param {Tap} tap
 * @param {string | undefined} ending How the request ended, if it has.
 * @param {number} waitedMs How long the tap has been in its state.
 * @returns {Standing}
 */
function byTap(tap, ending, waitedMs) {
  const { state, label, choice } = tap;
  const isReply = choice === "reply";
  if (isOutgoing(tap) && waitedMs < SENDING_MS) {
    return { phase: "sending", text: `Sending: ${label}` };
  }
  if (state === "held") {
    const detail =
      "Keep the app open to be sure that it is sent. It may also go out after you close the app, " +
      "unless you withdraw it.";
    return { phase: "held", text: `Not sent yet: ${label}`, detail };
  }
  if (state === MAY_HAVE_LEFT) {
    const detail =
      "While the app is open, it is sent until the relay replies. It can't be withdrawn.";
    return { phase: "uncertain", text: `May have been sent: ${label}`, detail };
  }
  if (state === "accepted" && waitedMs < receiptDueMs(choice)) {
    return isReply
      ? { phase: "sent", text: "Reply sent", detail: "Waiting for the agent to take it." }
      : { phase: "sent", text: `Sent: ${label}`, detail: "Waiting for the computer's receipt." };
  }
  if (state === "accepted") {
    const detail = "The relay took your answer, but no receipt has reached this device.";
    return { phase: "failed", text: "Not confirmed", detail };
  }
  if (state === "late") {
    return { phase: "failed", text: isReply ? NOT_DELIVERED : "Too late", detail: ending };
  }
  const text = isReply ? NOT_DELIVERED : "Not confirmed";
  return { phase: ending ? "failed" : "open", text, detail: tap.refusal };
}

/**
 * @param {Receipt} receipt
 * @param {Tap} [tap]
 * @param {Pick<Card, "kind" | "choices">} [card]
 * @returns {Standing}
 */
function byReceipt(receipt, tap, card) {
  const { outcome, message } = receipt;
  // Only the host's own words say whether the agent has taken a note.
  const hasNote = tap?.text !== undefined && allows(tap.choice);
  const words = hasNote ? { text: message } : wordsFor(receipt, card);
  if (tap && digestsOf(tap).some((digest) => confirms(receipt, digest))) {
    const declined = refuses(tap.choice) || tap.choice === "terminal";
    return { phase: declined ? "declined" : "granted", ...words };
  }
  if (tap && digestsOf(tap).some((digest) => handsOver(receipt, digest))) {
    return { phase: "handed", text: message, detail: "Not yet seen to take effect." };
  }
  if (tap?.choice === "reply") return { phase: "failed", text: NOT_DELIVERED, detail: message };
  if (["delivered", "sent", "too_late"].includes(outcome)) {
    if (!tap) return { phase: "over", ...words };
    if (message.includes("Too late: ")) return { phase: "failed", text: message };
    return { phase: "failed", text: "Too late", detail: words.text };
  }
  const text = outcome === "rejected" ? "Answer rejected" : ENDED;
  return { phase: tap ? "failed" : "over", text, detail: message };
}

/**
 * What settled the request, and exactly what that granted.
 *
 * @param {Receipt} receipt
 * @param {Pick<Card, "kind" | "choices">} [card]
 * @returns {Pick<Standing, "text" | "detail">}
 */
function wordsFor({ outcome, winner, message }, card) {
  if (!winner || outcome !== "delivered" || !SEEN_TO_ALLOW.test(message)) return { text: message };
  const done = nameOutcome(winner.choice, card?.kind);
  if (!done) return { text: message };
  const detail = card?.choices.find(({ id }) => id === winner.choice)?.detail;
  return { text: `${done} on ${winner.name}`, detail };
}

/**
 * Names the choices that do more than allow once, which an older host's message doesn't.
 *
 * @param {string} choice
 * @param {string} [kind] Its card's.
 */
function nameOutcome(choice, kind) {
  const granted = kind === "plan" ? "Approved" : "Allowed";
  if (choice === "always") return "Always allowed";
  if (choice === "accept-edits") return `${granted}, accepting edits,`;
  if (choice === "auto") return "Approved, in auto mode,";
  return choice === "bypass" ? "Approved, with no more prompts," : undefined;
}

/** @param {Pick<Item, "state" | "reason">} item */
function endingOf({ state, reason = "" }) {
  if (state === "pending") return undefined;
  if (state === "answered") return "Answered on another device";
  if (state === FORGOTTEN && reason === REVOKED) return "Outcome unknown: this device was revoked";
  if (state === FORGOTTEN) return "Ended, outcome unknown";
  if (state === "expired") return "Expired";
  return (state === "withdrawn" && WITHDRAWALS.get(reason)) || ENDED;
}
