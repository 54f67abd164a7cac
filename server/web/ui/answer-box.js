// Where the answer to a question is typed: a box for words, or what suits a form's field.

import { h } from "./dom.js";
import { isIos } from "./platform.js";

/** @import { Question } from "../protocol/card.js" */
/** @import { Field } from "../protocol/form.js" */

/**
 * @typedef {object} AnswerBox
 * @property {HTMLInputElement | HTMLTextAreaElement} node
 * @property {() => string} text
 * @property {(text: string) => void} show
 */

/** A picker that is half filled in has no value, and must not pass for one that was left blank. */
const UNFINISHED = "unfinished";

/** @type {Partial<HTMLTextAreaElement & HTMLInputElement>} */
const VERBATIM = { autocapitalize: "off", autocorrect: false, spellcheck: false };

/** @param {Field} field */
export const hasPicker = ({ type }) => type === "date" || type === "date-time";

/** @param {Question} question */
export function ownWordsBox({ text, options }) {
  const placeholder = options.length > 0 ? "Something else…" : "Your answer";
  const ariaLabel = options.length > 0 ? "Your own answer" : text;
  return plain(h("textarea", { rows: 1, placeholder, ariaLabel }));
}

/**
 * @param {Field} field
 * @returns {AnswerBox}
 */
export function fieldBox(field) {
  const { type, title: ariaLabel, pattern } = field;
  if (type === "date") return picker(h("input", { type, ariaLabel }));
  if (type === "date-time") {
    return picker(h("input", { type: "datetime-local", ariaLabel }), withOffset, inLocalTime);
  }
  const words = { ariaLabel, placeholder: "Your answer" };
  if (type === "text") return plain(h("textarea", { rows: 1, ...words, ...(pattern && VERBATIM) }));
  // With a `type` of its own, a browser would drop what it doesn't expect, such as a decimal comma.
  return plain(h("input", { inputMode: keyboardFor(field), ...words, ...VERBATIM }));
}

/** @param {Field} field */
function keyboardFor({ type, minimum = -Infinity }) {
  if (type === "email") return "email";
  if (type === "uri") return "url";
  // An iPhone's number pads have no minus.
  if (isIos && minimum < 0) return "text";
  return type === "integer" ? "numeric" : "decimal";
}

/**
 * @param {AnswerBox["node"]} node
 * @returns {AnswerBox}
 */
const plain = (node) => ({ node, text: () => node.value, show: (text) => (node.value = text) });

/**
 * @param {HTMLInputElement} node
 * @param {(value: string) => string} toText
 * @param {(text: string) => string} toValue
 * @returns {AnswerBox}
 */
function picker(node, toText = String, toValue = String) {
  let shown = { text: "", value: "" };
  return {
    node,
    text() {
      if (!node.value) return node.validity.badInput ? UNFINISHED : "";
      // A default keeps its seconds and its zone, which the picker doesn't show.
      return node.value === shown.value ? shown.text : toText(node.value);
    },
    show(text) {
      node.value = text === UNFINISHED ? "" : toValue(text);
      shown = { text, value: node.value };
    },
  };
}

/**
 * Adds the offset that this device's zone has at that time.
 *
 * @param {string} local
 */
function withOffset(local) {
  const minutes = -Math.round(new Date(local).getTimezoneOffset());
  const parts = [Math.floor(Math.abs(minutes) / 60), Math.abs(minutes) % 60];
  return local + (minutes < 0 ? "-" : "+") + parts.map((it) => `${it}`.padStart(2, "0")).join(":");
}

/** @param {string} text */
function inLocalTime(text) {
  const time = new Date(text);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, "2030-12-31T17:00".length) ?? "";
}
