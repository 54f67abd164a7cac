// Replying to a notice: the field, its buttons, and the offer of a reply that was never delivered.

import { sessionKey } from "../device/sections.js";
import { objection } from "../protocol/card.js";
import { button, complaint, fill, h, watch, whenChanged } from "./dom.js";
import { draftField, draftOf, drafts, saveDraft, withWords } from "./drafts.js";
import { discardWords, keptWords } from "./kept-words.js";

/** @import { Entry } from "../device/inbox.js" */
/** @import { Context } from "../main.js" */
/** @import { Response } from "../protocol/card.js" */

/**
 * @param {Entry} entry
 * @param {Pick<Context, "inbox" | "signal">} context
 * @param {{ send: (response: Response) => Promise<void>, dismiss: () => Promise<void> }} actions
 */
export function replyView(entry, { inbox, signal }, { send, dismiss }) {
  const { key } = entry;
  const problem = complaint();
  const field = draftField({ key, signal }, "reply", { rows: 3, ariaLabel: "Your reply" });
  field.oninput = () => fill(problem.node);
  const note = h("p", "note", "It starts the agent's next turn, as your own words.");
  const offer = h("div");

  async function submit() {
    const response = { choice: "reply", text: field.value.trim() };
    const wrong = objection(response);
    if (!wrong) return send(response);
    field.focus();
    throw new Error(wrong);
  }

  /** @param {{ key: string, text: string }} earlier */
  function reuse(earlier) {
    saveDraft(key, { reply: withWords(draftOf(key).reply, earlier.text) });
    discardWords(earlier.key);
    field.focus();
  }
  const drawOffer = whenChanged(
    (/** @type {Parameters<typeof reuse>[0] | undefined} */ earlier) => {
      const label = ["Use your last reply again", h("small", {}, earlier?.text)];
      fill(offer, earlier && button("listed", () => reuse(earlier), ...label));
    },
  );
  watch([inbox, drafts], signal, () => {
    const replies = keptWords(inbox)
      .filter((kept) => kept.key !== key && kept.origin.session === sessionKey(entry))
      .flatMap(({ key, words: [first] }) => (first?.kind === "reply" ? { key, ...first } : []));
    drawOffer(replies[0]);
  });

  return {
    node: h("section", "block reply", h("h2", {}, "Your reply"), field, note, offer),
    controls: h(
      "div",
      "stack",
      problem.node,
      h(
        "div",
        "pair",
        button("", () => problem.around(dismiss), "Dismiss"),
        button("primary", () => problem.around(submit), "Send"),
      ),
    ),
  };
}
