// Cards, and what may be answered to them. Whatever a newer host adds is read the cautious way: an
// unknown risk is danger, and an unknown choice takes a second step.

import { digestOf } from "./hash.js";

/** @import { Channel } from "./envelope.js" */

/**
 * @typedef {{ type: string, label?: string, text: string }} Block
 * @typedef {{ id: string, label: string, detail?: string }} Choice
 * @typedef {{ label: string, description?: string }} Option
 * @typedef {{ header?: string, text: string, options: Option[], multiple: boolean }} Question
 *
 * @typedef {object} Card
 * @property {string} kind
 * @property {string} host
 * @property {string} project
 * @property {string} [branch]
 * @property {string} [agent]
 * @property {string} title
 * @property {Block[]} body
 * @property {string} risk
 * @property {string} [risk_reason]
 * @property {Choice[]} choices
 * @property {Question[]} [questions]
 * @property {unknown} [details] Read them with `detailsOf`.
 * @property {number} created_at
 * @property {number} expires_at
 * @property {string} [nonce] The same each time that its host asks again.
 *
 * @typedef {{ options: number[], text?: string }} Picked
 *
 * @typedef {object} Response What the person said.
 * @property {string} choice
 * @property {string} [text]
 * @property {Picked[]} [picks]
 * @property {number} [sent_at] When a reply was made, by its host's clock.
 */

/** A word in a script such as Hebrew or Arabic. Two in a row change places on a screen. */
export const RIGHT_TO_LEFT =
  /([\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]+)/u;

const MAX_TEXT_CHARS = 4000;
const ALLOWING = ["allow", "always", "accept-edits", "auto", "bypass"];
const GRANTING = [...ALLOWING, "answer", "reply"];
const REFUSING = ["deny", "stop"];

/**
 * @param {Channel} channel
 * @param {string} sealed
 * @returns {Promise<{ card: Card, digest: string }>}
 */
export async function readCard(channel, sealed) {
  const { card } = /** @type {{ card: string }} */ (await channel.read("wristpass-card", sealed));
  return { card: JSON.parse(card), digest: await digestOf(card) };
}

/**
 * @param {{ risk: string }} card A card or its banner.
 * @returns {"routine" | "caution" | "danger"}
 */
export const riskOf = ({ risk }) => (risk === "routine" || risk === "caution" ? risk : "danger");

/**
 * Whether a choice refuses.
 *
 * @param {string} choice
 */
export const refuses = (choice) => REFUSING.includes(choice);

/**
 * Whether a choice allows a call, which is also whether it can carry a note.
 *
 * @param {string} choice
 */
export const allows = (choice) => ALLOWING.includes(choice);

/**
 * @param {Card} card
 * @param {string} choice
 */
export function needsSecondStep(card, choice) {
  if (GRANTING.includes(choice)) return riskOf(card) === "danger";
  return !refuses(choice) && choice !== "terminal";
}

/**
 * Why the host would refuse an answer's words, if it would.
 *
 * @param {Response} response
 */
export function objection({ choice, text, picks = [] }) {
  if (choice === "reply" && !text?.trim()) return "Write a reply first.";
  return tooLong("An answer", [text, ...picks.map((pick) => pick.text)].join(""));
}

/**
 * What to tell the person if the host would refuse a text for its length.
 *
 * @param {string} what
 * @param {string} text
 */
export function tooLong(what, text) {
  const excess = [...text].length - MAX_TEXT_CHARS;
  if (excess <= 0) return undefined;
  return `${what} holds at most ${MAX_TEXT_CHARS} characters. Cut ${excess}.`;
}
