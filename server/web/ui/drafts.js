// What has been typed or picked on a card, or typed to a session. Drafts are in localStorage, whose
// writes take effect at once, so a reload after a key press loses nothing. All tabs share them.

import { HOME } from "../device/home.js";
import { h } from "./dom.js";

/** @import { Picked } from "../protocol/card.js" */

/**
 * @typedef {object} Draft
 * @property {string} [reason]
 * @property {string} [reply]
 * @property {string} [note]
 * @property {string} [message] To a session.
 * @property {Picked[]} [picks] With all the words that were typed, even those that an option displaced.
 * @property {string} [rejection] Why an answer did not count, so that the computer asked again.
 * @property {Origin} [origin] Once its request takes no answer, and so that it can outlive the card.
 * @property {string} [failedAnswer] The digest of the answer whose words have been put back here.
 * @property {number} [at] When it last changed.
 *
 * @typedef {object} Origin
 * @property {string} title What the words were written for.
 * @property {string} session
 * @property {string} fate Why no agent is known to have them.
 *
 * @typedef {{ kind: "reply" | "note" | "reason" | "answer", text: string }} Words
 */

const PREFIX = `wristpass ${HOME} draft `;

/** Fires `change` when a draft has changed, in any tab. */
export const drafts = new EventTarget();
const announce = () => drafts.dispatchEvent(new Event("change"));
for (const type of ["storage", "pageshow"]) addEventListener(type, announce);

/** @type {Map<string, Draft>} What a full or forbidden storage has refused lasts as long as the page. */
const unstored = new Map();

/**
 * @param {string} key A request's or a session's.
 * @returns {Draft}
 */
export function draftOf(key) {
  const stored = () => JSON.parse(localStorage.getItem(PREFIX + key) ?? "{}");
  return unstored.get(key) ?? tolerantly(stored) ?? {};
}

/**
 * @param {string} key
 * @param {Draft} change
 */
export function saveDraft(key, change) {
  const draft = { ...draftOf(key), ...change, at: Date.now() };
  unstored.set(key, draft);
  tolerantly(() => {
    localStorage.setItem(PREFIX + key, JSON.stringify(draft));
    unstored.delete(key);
  });
  announce();
}

/** @param {string} key */
export function deleteDraft(key) {
  unstored.delete(key);
  tolerantly(() => localStorage.removeItem(PREFIX + key));
  announce();
}

/** @returns {string[]} The keys that have one. */
export function allDrafts() {
  const names = tolerantly(() => Object.keys(localStorage)) ?? [];
  const stored = names.filter((name) => name.startsWith(PREFIX));
  return [...new Set([...stored.map((name) => name.slice(PREFIX.length)), ...unstored.keys()])];
}

/** @returns {string[]} The requests on whose cards something has been typed. */
export const draftedRequests = () => allDrafts().filter((key) => wordsIn(draftOf(key)).length > 0);

/**
 * Ties a control to one part of a draft, so that it never overwrites what was typed in another tab.
 *
 * @template {keyof Draft} Part
 * @param {{ key: string, signal: AbortSignal }} place
 * @param {Part} part
 * @param {(value: Draft[Part]) => void} show Called when anything but this control changes that part.
 * @returns {(value: Draft[Part]) => void} Saves what the control now holds.
 */
export function tieToDraft({ key, signal }, part, show) {
  let shown = JSON.stringify(draftOf(key)[part]);
  function follow() {
    const value = draftOf(key)[part];
    if (JSON.stringify(value) === shown) return;
    shown = JSON.stringify(value);
    show(value);
  }
  drafts.addEventListener("change", follow, { signal });
  return (value) => {
    shown = JSON.stringify(value);
    saveDraft(key, { [part]: value });
  };
}

/**
 * A text field that holds one part of a draft.
 *
 * @param {{ key: string, signal: AbortSignal }} place
 * @param {"reply" | "note" | "reason"} part
 * @param {Partial<HTMLTextAreaElement>} properties
 */
export function draftField(place, part, properties) {
  const field = h("textarea", { ...properties, value: draftOf(place.key)[part] ?? "" });
  const save = tieToDraft(place, part, (text = "") => (field.value = text));
  field.addEventListener("input", () => save(field.value));
  return field;
}

/**
 * What has been typed on a card.
 *
 * @param {Draft} draft
 * @returns {Words[]}
 */
export function wordsIn({ reply, note, reason, picks = [] }) {
  const answers = picks.map(({ text }) => /** @type {const} */ (["answer", text]));
  const all = /** @type {const} */ ([
    ["reply", reply],
    ["note", note],
    ["reason", reason],
  ]);
  return [...all, ...answers].flatMap(([kind, text]) =>
    text?.trim() ? { kind, text: text.trim() } : [],
  );
}

/**
 * Adds words to a text, unless it has them already.
 *
 * @param {string | undefined} text
 * @param {string | undefined} words
 */
export const withWords = (text = "", words = "") =>
  text.includes(words) ? text : `${text.trim()}\n${words}`.trim();

/**
 * @template T
 * @param {() => T} access
 */
function tolerantly(access) {
  try {
    return access();
  } catch {
    return undefined;
  }
}
