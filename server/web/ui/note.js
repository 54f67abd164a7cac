// The field for the note that goes with a choice that allows.

import { takesNote } from "../protocol/details.js";
import { h } from "./dom.js";
import { draftField } from "./drafts.js";

/** @import { Card } from "../protocol/card.js" */

/** @param {{ key: string, card: Card, signal: AbortSignal }} request */
export function noteView(request) {
  const isTaken = takesNote(request.card);
  const field = draftField(request, "note", {
    rows: 1,
    ariaLabel: "Your note",
    placeholder: "It goes to the agent with your yes",
  });
  const title = h("h2", {}, "Your note, if any");
  return {
    node: isTaken ? h("section", "block own-note", title, field) : undefined,
    /** What has been typed. */
    text: () => (isTaken && field.value.trim()) || undefined,
  };
}
