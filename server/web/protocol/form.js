// Checks the answers to a card's questions, by the rules that it carries if they are a form's. The
// host checks them again. tests/fixtures/vectors/forms.json holds both to the same results.

import { hasAmbiguousComma, inStandardForm, isTypedKind } from "./form-values.js";
import { isCount, isText, listOf, objectWith, optional } from "./shapes.js";

/** @import { Card, Picked, Question } from "./card.js" */

/**
 * @typedef {object} Field The rules for one question.
 * @property {string} type `choice`, or the kind of value that is typed.
 * @property {string} title
 * @property {string} [description]
 * @property {string} [takes] The rules in words.
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {string} [pattern]
 * @property {Picked} [default]
 * @property {number} [blank] The option that is sent when the field is left blank.
 *
 * @typedef {{ sent: Picked, problem?: undefined } | { sent?: undefined, problem: string }} Checked
 */

const isField = objectWith({
  type: (type) => type === "choice" || isTypedKind(type),
  title: isText,
  description: optional(isText),
  takes: optional(isText),
  minimum: optional(Number.isFinite),
  maximum: optional(Number.isFinite),
  pattern: optional(isText),
  default: optional(objectWith({ options: listOf(isCount), text: optional(isText) })),
  blank: optional(isCount),
});

/**
 * @param {Card} card
 * @returns {Field[]} One for each question, or none unless all can be read.
 */
export function fieldsOf({ details, questions }) {
  const fields = /** @type {any} */ (details)?.fields;
  return listOf(isField)(fields) && fields.length === questions?.length ? fields : [];
}

/**
 * The pick to send, with its text in the standard form, or a sentence on what is wrong.
 *
 * @param {Field} field
 * @param {Pick<Question, "multiple">} question
 * @param {Picked} typed
 * @returns {Checked}
 */
export function checkField(field, { multiple }, { options, text = "" }) {
  const { type, title, takes = "one of its options", blank } = field;
  const words = text.trim();
  if (type === "choice" ? options.length === 0 : !words) {
    if (blank === undefined) return { problem: `“${title}” needs an answer.` };
    return { sent: { options: [blank] } };
  }
  const wrong = { problem: `“${title}” takes ${takes}.` };
  if (type === "choice") {
    return !multiple || isWithinLimits(field, options.length) ? { sent: { options } } : wrong;
  }
  if (type === "number" && hasAmbiguousComma(words)) {
    const advice = "Leave it out, or add a 0 after the decimals.";
    return { problem: `“${title}” has a comma that could mark thousands. ${advice}` };
  }
  const value = matching(field, inStandardForm(type, words));
  if (value === undefined) return wrong;
  const size = type === "integer" || type === "number" ? Number(value) : [...value].length;
  return isWithinLimits(field, size) ? { sent: { options: [], text: value } } : wrong;
}

/**
 * The same for a question without rules. Where it takes one answer, an option displaces any words.
 *
 * @param {Question} question
 * @param {Picked} typed
 * @param {string} name What a sentence calls the question.
 * @returns {Checked}
 */
export function checkQuestion({ multiple }, { options, text = "" }, name) {
  const words = multiple || options.length === 0 ? text.trim() : "";
  if (options.length === 0 && !words) return { problem: `${name} needs an answer.` };
  return { sent: words ? { options, text: words } : { options } };
}

/**
 * An answer in one line. A form's fields are named, and those that were left blank are left out.
 *
 * @param {Card} card
 * @param {Picked[]} picks
 */
export function picksInWords(card, picks) {
  const fields = fieldsOf(card);
  const answers = picks.flatMap(({ options, text }, at) => {
    const [question, field] = [card.questions?.[at], fields[at]];
    const picked = options.filter((option) => option !== field?.blank);
    const labels = picked.map((option) => question?.options[option]?.label);
    const words = [...labels, text].filter(Boolean).join(", ");
    if (!words) return [];
    return field ? `${field.title}: ${words}` : words;
  });
  return answers.join("; ");
}

/**
 * `text` if it has the field's pattern, or else without the capital that a keyboard starts with.
 *
 * @param {Field} field
 * @param {string | undefined} text
 */
function matching({ pattern }, text) {
  if (text === undefined || pattern === undefined) return text;
  const lowered = text.replace(/^[A-Z]/, (first) => first.toLowerCase());
  try {
    return [text, lowered].find((text) => new RegExp(pattern, "u").test(text));
  } catch {
    // The host still checks a pattern that this browser can't read.
    return text;
  }
}

/**
 * @param {Field} field
 * @param {number} size
 */
const isWithinLimits = ({ minimum = -Infinity, maximum = Infinity }, size) =>
  Number.isFinite(size) && size >= minimum && size <= maximum;
