// How a request's kind, risk, standing and age are marked, the same in the list and on the card.

import { relayNow } from "../device/clock.js";
import { riskOf } from "../protocol/card.js";
import { topicOf } from "../protocol/details.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Standing } from "../device/standing.js" */
/** @import { Card } from "../protocol/card.js" */
/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/** @type {Map<string, IconName>} */
const KINDS = new Map([
  ["permission", "prompt"],
  ["question", "question"],
  ["plan", "plan"],
]);

/** @type {Map<string | undefined, { picture: IconName, tone: string }>} By a notice's topic. */
const TOPICS = new Map([
  ["finished", { picture: "check", tone: "routine" }],
  ["failed", { picture: "warning", tone: "danger" }],
  ["waiting", { picture: "computer", tone: "caution" }],
]);

/** @type {Record<Standing["phase"], IconName>} */
const PHASES = {
  open: "warning",
  sending: "clock",
  held: "clock",
  uncertain: "warning",
  sent: "clock",
  handed: "clock",
  granted: "check",
  declined: "cross",
  failed: "warning",
  over: "ended",
};

export const RISKS = { routine: "", caution: "Caution", danger: "Danger" };

export const UNREADABLE = "Unreadable request";

/** @param {Card | undefined} card */
export const kindBadge = (card) => h("span", "kind", icon(card ? pictureOf(card) : "warning"));

/**
 * @param {Card} card
 * @returns {IconName}
 */
function pictureOf(card) {
  if (card.body.some(({ type }) => type === "diff")) return "edit";
  return KINDS.get(card.kind) ?? TOPICS.get(topicOf(card))?.picture ?? "bell";
}

/**
 * The class that colours a card: by its risk, or by what a notice is about.
 *
 * @param {Card} card
 */
export const toneOf = (card) =>
  (card.kind === "notice" && TOPICS.get(topicOf(card))?.tone) || riskOf(card);

/**
 * @param {string} tone
 * @param {...Child} words
 */
export const warning = (tone, ...words) =>
  h("div", `callout ${tone}`, icon("warning"), h("p", {}, ...words));

/** @param {Standing} standing */
export const phaseIcon = ({ phase }) => icon(PHASES[phase]);

/** @param {number} time */
export function age(time) {
  const minutes = Math.floor((relayNow() - time) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440
    ? `${Math.floor(minutes / 60)} h ago`
    : `${Math.floor(minutes / 1440)} d ago`;
}

/**
 * The day and the time of day. The history holds a week, so the weekday will do.
 *
 * @param {number} time
 */
export const clockTime = (time) =>
  new Date(time).toLocaleString([], { weekday: "short", hour: "numeric", minute: "2-digit" });
