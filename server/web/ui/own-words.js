// The person's own words on a card that no longer takes any: those that were sent, and those that
// were not.

import { copyButton, fill, h, watch, whenChanged } from "./dom.js";
import { draftOf, drafts, wordsIn } from "./drafts.js";
import { isAmong, partOf, textsOf } from "./kept-words.js";

/** @import { Context } from "../main.js" */
/** @import { Words } from "./drafts.js" */

/**
 * @param {string} key A request's.
 * @param {Pick<Context, "inbox" | "signal">} context
 */
export function ownWordsView(key, { inbox, signal }) {
  const node = h("div", "own-words");
  const draw = whenChanged((/** @type {{ sent?: Words, unsent: Words[] }} */ { sent, unsent }) => {
    node.hidden = !sent && unsent.length === 0;
    const rest = unsent.map((words) => wordsView(words, ", which was not sent"));
    fill(node, sent && wordsView(sent), rest);
  });
  watch([inbox, drafts], signal, () => {
    const { tap, standing } = inbox.entries.get(key) ?? {};
    if (standing?.phase === "open") return draw({ unsent: [] });
    const answer = tap?.state === "withdrawn" ? undefined : tap;
    const sentTexts = answer ? textsOf(answer) : [];
    draw({
      sent: answer?.text ? { kind: partOf(answer), text: answer.text } : undefined,
      unsent: wordsIn(draftOf(key)).filter(({ text }) => !isAmong(sentTexts, text)),
    });
  });
  return node;
}

/**
 * @param {Words} words
 * @param {string} [remark]
 */
const wordsView = ({ kind, text }, remark = "") =>
  h(
    "section",
    "block",
    h("h2", {}, `Your ${kind}${remark}`),
    h("div", "text", text),
    copyButton(`Copy the ${kind}`, text),
  );
