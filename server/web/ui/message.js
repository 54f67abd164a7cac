// A message to a session: the field, its buttons, and what became of the last one. The field is made
// once, so no change in the session takes the text, the caret or the keyboard away.

import { mayStillCount, orderStanding } from "../device/order-standing.js";
import { takes } from "../device/session-list.js";
import { isUnderWay } from "../device/standing.js";
import { tooLong } from "../protocol/card.js";
import { warning } from "./badges.js";
import { askToConfirm } from "./confirmation.js";
import { button, complaint, copyButton, fill, h, setText, watch, whenChanged } from "./dom.js";
import { drafts, saveDraft } from "./drafts.js";
import { keptMessage } from "./kept-messages.js";

/** @import { Sighting } from "../device/session-list.js" */
/** @import { Context } from "../main.js" */

const NEVER_ASKS = "This session asks for no permissions.";

/**
 * @param {string} key A session's.
 * @param {Context} context
 */
export function messageView(key, { sessions, orders, signal }) {
  const problem = complaint();
  const field = h("textarea", { rows: 2, ariaLabel: "Your message" });
  const hint = h("p", "note");
  const send = button("primary", () => problem.around(submit));
  const discard = button("", askToDiscard, "Discard…");
  const copy = h("div");
  const node = h(
    "div",
    "stack message",
    field,
    hint,
    problem.node,
    h("div", "pair", copy, discard, send),
  );
  field.oninput = () => {
    saveDraft(key, { message: field.value });
    fill(problem.node);
    // To empty the field is to give up on a message that was not delivered.
    const last = orders.latest(key, "message");
    const hasFailed = last?.text !== undefined && !mayStillCount(last, Date.now());
    if (hasFailed && !field.value) void problem.around(discardText);
  };

  async function submit() {
    const text = field.value.trim();
    const wrong = text ? tooLong("A message", text) : "Write a message first.";
    if (wrong) {
      field.focus();
      throw new Error(wrong);
    }
    if (sessions.list.get(key)?.session.never_asks) secondStep(text);
    else await order(text, false);
  }

  /** @param {string} text */
  function secondStep(text) {
    const danger = " The agent may act on your message in any way, and no card will come first.";
    const words = [warning("danger", h("strong", {}, NEVER_ASKS), danger)];
    askToConfirm({ title: "Are you sure?", words, label: ["Confirm: Send"] }, () =>
      order(text, true),
    );
  }

  /**
   * @param {string} text
   * @param {boolean} knows That the session asks for no permissions.
   */
  async function order(text, knows) {
    const sighting = sessions.list.get(key);
    if (!sighting || !takes(sighting, "message")) throw new Error(hintFor(sighting));
    await orders.send(sighting, { kind: "message", text, knows_it_never_asks: knows });
    if (field.value.trim() === text) saveDraft(key, { message: undefined });
  }

  /** An outage can put its button where Send was, while the person is looking at the keyboard. */
  function askToDiscard() {
    const words = [h("p", "detail", field.value)];
    askToConfirm({ title: "Discard your message?", words, label: ["Discard"] }, discardText);
  }

  async function discardText() {
    saveDraft(key, { message: undefined });
    await orders.discardMessage(key);
  }

  const offerCopy = whenChanged((/** @type {string} */ text) => {
    copy.hidden = !text;
    fill(copy, text && copyButton("Copy", text));
  });

  function draw() {
    const [sighting, last] = [sessions.list.get(key), orders.latest(key, "message")];
    const kept = keptMessage(key, orders);
    if (field.value !== kept) field.value = kept;
    const text = field.value.trim();
    const standing = orderStanding(last, Date.now());
    const isBusy = standing !== undefined && standing.phase !== "uncertain" && isUnderWay(standing);
    const isOffered = takes(sighting, "message");
    // While it is being checked the field stays, so that coming back to the app costs no keyboard.
    const willBeOffered = sighting?.state === "checking" && sighting.session.takes_message;
    const isStranded = !isOffered && !willBeOffered;
    const isRetry = last?.text === text && !isBusy && mayStillCount(last, Date.now());

    field.hidden = isStranded && !text;
    field.readOnly = isBusy;
    field.placeholder = sighting ? `Message ${sighting.session.agent}` : "";
    setText(hint, sighting || text ? hintFor(sighting) : "");
    setText(send, isRetry ? "Try again" : sighting?.session.never_asks ? "Send…" : "Send");
    send.hidden = isStranded;
    send.disabled = isBusy || !isOffered;
    discard.hidden = !isStranded || !text || isBusy;
    offerCopy(isStranded ? text : "");
  }

  watch([sessions, orders, drafts], signal, draw);
  return node;
}

/** @param {Sighting | undefined} sighting */
function hintFor(sighting) {
  if (!sighting) return "Your message is kept here until you discard it.";
  if (sighting.state === "checking") return "Checking that the session is still there…";
  if (sighting.state === "unknown") return "It takes no message until it is heard from again.";
  if (!takes(sighting, "message")) return "This session takes no message now.";
  if (sighting.session.never_asks) return NEVER_ASKS;
  return ["idle", "failed"].includes(sighting.state)
    ? "It starts a turn, as your own words."
    : "The agent takes it in as it works.";
}
