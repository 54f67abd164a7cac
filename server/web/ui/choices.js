// A card's buttons. The plain yes and no are under the thumb, and the rest one sheet away. A choice
// is never offered without its detail, and one that needs a second step can't be sent without it.
// No choice leaves a typed note, reason or answer out without asking.

import { allows, needsSecondStep, objection, riskOf } from "../protocol/card.js";
import { takesReason } from "../protocol/details.js";
import { fieldsOf } from "../protocol/form.js";
import { warning } from "./badges.js";
import { askToConfirm, offerChoices } from "./confirmation.js";
import { button, complaint, h, setText, watch } from "./dom.js";
import { draftField, draftOf, drafts, withWords, wordsIn } from "./drafts.js";
import { sheet } from "./frame.js";
import { riskCallout } from "./risk.js";
import { inOrder } from "./spans.js";

/** @import { Card, Choice, Response } from "../protocol/card.js" */
/** @import { noteView } from "./note.js" */
/** @import { questionsView } from "./questions.js" */

const REASONED = new Map([
  ["plan", "Ask for changes"],
  ["question", "Decline with a reason"],
]);

/**
 * @param {{ key: string, card: Card, signal: AbortSignal }} request
 * @param {{ questions: ReturnType<typeof questionsView>, note: ReturnType<typeof noteView> }} fields
 * @param {(response: Response) => Promise<void>} send
 */
export function choicesView({ key, card, signal }, { questions, note }, send) {
  const { node: form, checked } = questions;
  const yes = card.choices.find(({ id }) => id === "allow" || id === "answer");
  const no = card.choices.find(({ id }) => id === "deny");
  const others = card.choices.filter((choice) => choice !== yes && choice !== no);
  const refusals = card.choices.filter(({ id }) => takesReason(card, id));
  const danger = riskOf(card) === "danger";
  const reason = draftField({ key, signal }, "reason", {
    rows: 3,
    ariaLabel: "Reason",
    placeholder: "What should happen instead?",
  });

  /** The note, or the person's own answers. A form's values are no words for the agent. */
  function typedOnCard() {
    const picks = fieldsOf(card).length > 0 ? [] : draftOf(key).picks;
    const words = wordsIn({ note: note.text(), picks });
    return words.map(({ text }) => text).join("\n");
  }

  /** @param {Choice} choice */
  async function choose(choice) {
    const text = allows(choice.id) ? note.text() : undefined;
    const carriesRest = allows(choice.id) || choice.id === "answer";
    const leftOut = withWords(draftOf(key).reason?.trim(), carriesRest ? undefined : typedOnCard());
    if (!leftOut) return answer(choice, text);
    if (takesReason(card, choice.id)) return withReason();
    const goOn = () => {
      for (const dialog of document.querySelectorAll("dialog")) dialog.close();
      return problem.around(() => answer(choice, text));
    };
    const words = [
      h("p", {}, `“${choice.label}” can't carry it. The inbox keeps it for you.`),
      h("p", "detail", leftOut),
    ];
    askToConfirm({ title: "Leave out what you wrote?", words, label: ["Go on without it"] }, goOn);
  }

  /**
   * @param {Choice} choice
   * @param {string} [text]
   */
  async function answer(choice, text) {
    const picks = choice.id === "answer" ? checked() : undefined;
    if (choice.id === "answer" && !picks) return;
    const response = { choice: choice.id, text, picks };
    const wrong = objection(response);
    if (wrong) throw new Error(wrong);
    if (needsSecondStep(card, choice.id)) secondStep(choice, response);
    else await send(response);
  }

  /**
   * @param {Choice} choice
   * @param {Response} response
   */
  function secondStep(choice, response) {
    const unknown = "This version of the app doesn't know what that choice does.";
    const words = [danger ? riskCallout(card) : warning("caution", unknown)];
    const label = [`Confirm: ${labelOf(choice)}`, detailOf(choice)];
    askToConfirm({ title: "Are you sure?", words, label }, () => send(response));
  }

  function withReason() {
    reason.value = withWords(draftOf(key).reason, typedOnCard());
    const problem = complaint();
    const buttons = refusals.map((choice, at) =>
      button(
        at === 0 ? "primary neutral" : "",
        () => problem.around(() => answer(choice, reason.value.trim() || undefined)),
        choice.label,
        detailOf(choice),
      ),
    );
    sheet(
      card.kind === "plan" ? "What should change?" : "Give a reason",
      reason,
      problem.node,
      ...buttons,
    );
  }

  /** @param {Choice} choice */
  const labelOf = ({ id, label }) => (allows(id) && note.text() ? `${label} with note` : label);

  function more() {
    const problem = complaint();
    const buttons = others.map((choice) =>
      button(
        "listed",
        () => problem.around(() => choose(choice)),
        labelOf(choice),
        detailOf(choice),
      ),
    );
    offerChoices("More choices", buttons, problem.node);
  }

  const problem = complaint();
  form.addEventListener("input", () => problem.node.replaceChildren());
  /**
   * @param {string} kind
   * @param {Choice} choice
   */
  function main(kind, choice) {
    const label = new Text();
    const relabel = () =>
      setText(label, labelOf(choice) + (needsSecondStep(card, choice.id) ? "…" : ""));
    watch([drafts], signal, relabel);
    return button(kind, () => problem.around(() => choose(choice)), label, detailOf(choice));
  }
  return h(
    "div",
    "stack choices",
    problem.node,
    h(
      "div",
      "pair",
      refusals.length > 0 &&
        button("plain", withReason, REASONED.get(card.kind) ?? "Deny with a reason"),
      others.length > 0 && button("plain", more, "More choices"),
    ),
    h("div", "pair", no && main("", no), yes && main(danger ? "primary harmful" : "primary", yes)),
  );
}

/** @param {Choice} choice */
const detailOf = ({ detail }) => detail && h("small", {}, ...inOrder(detail));
