// A card's details: what helps a person decide, beyond the request itself. A field that is not as
// the protocol has it reads as absent, and the card's own fields then show the whole request.

import { refuses } from "./card.js";
import { partsOf } from "./outline.js";
import { isCount, isText, listOf, objectWith, oneOf, optional } from "./shapes.js";

/** @import { Card } from "./card.js" */

/**
 * @typedef {{ text: string, styles?: string[] }} Span
 * @typedef {"added" | "removed" | "same" | "note"} LineType
 * @typedef {{ type: LineType, number?: number, spans?: Span[] }} DiffLine
 * @typedef {{ reason: string, cause?: string }} Danger
 * @typedef {{ question: number, option: number, text: string }} Preview
 * @typedef {{ label: string, text: string }} Quote
 *
 * @typedef {object} Part One block of a laid-out body.
 * @property {"paragraph" | "heading" | "code" | "table" | "rule" | "diff"} type
 * @property {string} [label]
 * @property {number} [indent]
 * @property {string} [marker]
 * @property {boolean} [quoted]
 * @property {boolean} [drawing]
 * @property {number} [level]
 * @property {Span[]} [spans]
 * @property {Span[][][]} [rows]
 * @property {DiffLine[]} [lines]
 *
 * @typedef {object} Details
 * @property {string} [repository]
 * @property {string} [session]
 * @property {string} [task]
 * @property {Danger[]} dangers
 * @property {Part[]} body If it is empty, draw the card's own.
 * @property {Preview[]} previews Empty whenever `body` is.
 * @property {Quote[]} context
 */

const isSpans = listOf(objectWith({ text: isText, styles: optional(listOf(isText)) }));
const isDiffLine = objectWith({
  type: oneOf("added", "removed", "same", "note"),
  number: optional(isCount),
  spans: optional(isSpans),
});
const isPart = objectWith({
  type: oneOf("paragraph", "heading", "code", "table", "rule", "diff"),
  label: optional(isText),
  indent: optional(isCount),
  marker: optional(isText),
  quoted: optional(oneOf(true, false)),
  drawing: optional(oneOf(true, false)),
  level: optional(isCount),
  spans: optional(isSpans),
  rows: optional(listOf(listOf(isSpans))),
  lines: optional(listOf(isDiffLine)),
});
const isPreview = objectWith({ question: isCount, option: isCount, text: isText });
const isDanger = objectWith({ reason: isText, cause: optional(isText) });
const isQuote = objectWith({ label: isText, text: isText });

/**
 * @param {Card} card
 * @returns {Details}
 */
export function detailsOf(card) {
  /** @type {any} */
  const { body: inFull, outline, previews = [], context } = card.details ?? {};
  /** @type {any} */
  const body = outline ? partsOf(outline, card.body) : inFull;
  /** @param {Preview} preview */
  const hasOption = ({ question, option }) => Boolean(card.questions?.[question]?.options[option]);
  // Previews are part of the request, so one with no place to go spoils the layout as a whole.
  const laidOut =
    listOf(isPart)(body) &&
    body.length > 0 &&
    listOf(isPreview)(previews) &&
    previews.every(hasOption);
  const { name: session, repository, task } = sessionOf(card);
  return {
    ...{ repository, session, task },
    dangers: dangersOf(card),
    body: laidOut ? body : [],
    previews: laidOut ? previews : [],
    context: listOf(isQuote)(context) ? context : [],
  };
}

/**
 * @param {Card} card
 * @returns {Danger[]}
 */
export function dangersOf({ details }) {
  const dangers = /** @type {any} */ (details)?.dangers;
  return listOf(isDanger)(dangers) ? dangers : [];
}

/**
 * Who asks. Unlike `detailsOf`, this reads nothing of the body, so it suits a long list of cards.
 *
 * @param {Card} card
 */
export const sessionOf = (card) => ({
  key: textIn(card, "session_key"),
  name: textIn(card, "session"),
  repository: textIn(card, "repository"),
  task: textIn(card, "task"),
});

/**
 * What a notice is about: `finished`, `failed`, `waiting`, or a word that a newer host has added.
 *
 * @param {Card} card
 */
export const topicOf = (card) => textIn(card, "topic");

/**
 * Whether a choice that allows may come with a note.
 *
 * @param {Card} card
 */
export const takesNote = ({ details }) => /** @type {any} */ (details)?.takes_note === true;

/**
 * Whether a choice refuses, and a reason that comes with it is passed on.
 *
 * @param {Card} card
 * @param {string} choice
 */
export function takesReason({ details }, choice) {
  const without = /** @type {any} */ (details)?.without_reason;
  return refuses(choice) && !(Array.isArray(without) && without.includes(choice));
}

/**
 * @param {Card} card
 * @param {string} field
 * @returns {string | undefined}
 */
function textIn({ details }, field) {
  const value = /** @type {any} */ (details)?.[field];
  return isText(value) ? value : undefined;
}

/** @param {Span[]} spans */
export const textOf = (spans) => spans.map(({ text }) => text).join("");
