// A card's questions. Each takes its options or the person's own words, or is a field of a form.

import { checkField, checkQuestion, fieldsOf } from "../protocol/form.js";
import { fieldBox, hasPicker, ownWordsBox } from "./answer-box.js";
import { complaint, fill, h } from "./dom.js";
import { drawingView } from "./drawing.js";

/** @import { Card, Picked, Question } from "../protocol/card.js" */
/** @import { Preview } from "../protocol/details.js" */
/** @import { Field } from "../protocol/form.js" */

/**
 * @param {Card} card
 * @param {Preview[]} previews
 * @param {(typed: Picked[]) => void} onChange
 */
export function questionsView(card, previews, onChange) {
  const [questions, fields] = [card.questions ?? [], fieldsOf(card)];
  const views = questions.map((question, position) =>
    questionView(
      question,
      { position, count: questions.length, field: fields[position] },
      previews.filter((preview) => preview.question === position),
    ),
  );
  const node = h(
    "fieldset",
    { className: "questions", ariaLabel: "Questions" },
    ...views.map(({ node }) => node),
  );
  node.addEventListener("input", () => onChange(views.map(({ draft }) => draft())));
  return {
    node,
    /** What a form holds before anything is typed. */
    defaults: fields.map((field) => field.default ?? { options: [] }),
    /** @param {Picked[]} [picks] Without them, the form is blank. */
    show: (picks = []) => views.forEach(({ show }, position) => show(picks[position])),
    /** The picks to send. If any is wrong, it marks all that are, and goes to the first. */
    checked() {
      const picks = views.map(({ check }) => check());
      if (picks.every((pick) => pick !== undefined)) return picks;
      views[picks.indexOf(undefined)]?.reveal();
      return undefined;
    },
  };
}

/**
 * @param {Question} question
 * @param {{ position: number, count: number, field?: Field }} place
 * @param {Preview[]} previews This question's.
 */
function questionView(question, { position, count, field }, previews) {
  const { header, options, multiple } = question;
  const [type, name] = [multiple ? "checkbox" : "radio", `question-${position}`];
  const isChoice = field?.type === "choice";
  // A radio button can't be cleared, so only there does a blank need an option of its own.
  const offered = field && !isChoice ? [] : options.slice(0, multiple ? field?.blank : undefined);
  const inputs = offered.map(() => h("input", { type, name }));
  const box = isChoice ? undefined : field ? fieldBox(field) : ownWordsBox(question);
  const controls = box ? [...inputs, box.node] : inputs;
  const problem = complaint();
  problem.node.id = `${name}-problem`;

  const lines = offered.map(({ label, description }, at) => {
    const caption = h("span", "caption", label, description && h("small", {}, description));
    const line = h("label", "line", inputs[at], caption);
    const own = previews
      .filter(({ option }) => option === at)
      .map(({ text }) => h("div", "option-preview", drawingView(text)));
    for (const preview of own) preview.addEventListener("click", () => line.click());
    return h("div", "option", line, own);
  });
  const numbered = `Question ${position + 1}`;
  const eyebrow = field
    ? [field.blank !== undefined && "Optional"].filter(Boolean)
    : [count > 1 && `${numbered} of ${count}`, header].filter(Boolean);
  const hints = [
    field?.description,
    field?.takes && !hasPicker(field)
      ? `Takes ${field.takes}`
      : multiple && options.length > 0 && "Pick any that apply",
  ];
  const node = h(
    "fieldset",
    multiple ? "question" : "question single",
    h(
      "legend",
      {},
      eyebrow.length > 0 && h("small", {}, eyebrow.join(" · ")),
      field?.title ?? question.text,
      hints.map((hint) => hint && h("small", "hint", hint)),
    ),
    problem.node,
    h("div", "group", ...lines, box?.node),
  );

  /** @returns {Picked} */
  const typed = () => ({
    options: inputs.flatMap((input, at) => (input.checked ? [at] : [])),
    text: box?.text(),
  });

  /** @param {string} [message] What is wrong. Without it, the mark goes. */
  function mark(message) {
    fill(problem.node, message);
    for (const control of controls) {
      control.setAttribute("aria-invalid", `${Boolean(message)}`);
      control.setAttribute("aria-describedby", problem.node.id);
    }
  }
  node.addEventListener("input", () => mark());
  if (box && !multiple) letWordsDisplace(inputs, box.node);

  return {
    node,
    /** A default's text is left out, since it is not the person's own words. */
    draft() {
      const { options, text } = typed();
      return { options, text: text === field?.default?.text ? undefined : text };
    },
    /** @param {Picked} [pick] */
    show(pick) {
      inputs.forEach((input, at) => (input.checked = pick?.options.includes(at) ?? false));
      const byDefault = pick?.options.length === 0 ? field?.default?.text : undefined;
      box?.show(pick?.text ?? byDefault ?? "");
      mark();
    },
    check() {
      const { sent, problem } = field
        ? checkField(field, question, typed())
        : checkQuestion(question, typed(), count > 1 ? numbered : "The question");
      mark(problem);
      return sent;
    },
    reveal() {
      controls[0]?.focus({ preventScroll: true });
      node.scrollIntoView();
    },
  };
}

/**
 * Where a question takes one answer, writing words clears its option, until they are deleted again.
 * Words stay in their box when an option is picked in their place.
 *
 * @param {HTMLInputElement[]} options
 * @param {HTMLElement & { value: string }} words
 */
function letWordsDisplace(options, words) {
  /** @type {HTMLInputElement | undefined} */
  let displaced;
  words.addEventListener("input", (event) => {
    const picked = options.find(({ checked }) => checked);
    const isDeleting = event instanceof InputEvent && event.inputType.startsWith("delete");
    if (!words.value.trim()) {
      if (displaced && !picked) displaced.checked = true;
    } else if (picked && !isDeleting) {
      [displaced, picked.checked] = [picked, false];
    }
  });
}
