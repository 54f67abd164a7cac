// The second step of whatever is hard to undo. The button that confirms is never where the one was that
// asked for it, so no number of taps on one spot gets through both. The words scroll and the buttons
// don't, so that this holds however long the words are.

import { button, complaint, h } from "./dom.js";
import { openSheet } from "./frame.js";
import { lastTapped, overlap } from "./tap-guard.js";

/** @import { Child } from "./dom.js" */

/** A finger is wider than the point that it taps. */
const CLEARANCE_PX = 8;

/**
 * @param {{ title: string, words: Child[], label: Child[] }} question `label` is its button's.
 * @param {() => unknown} act The sheet stays if it throws, and says why.
 */
export function askToConfirm({ title, words, label }, act) {
  const opener = lastTapped();
  const problem = complaint();
  async function confirmed() {
    await act();
    dialog.close();
  }
  const confirm = button("primary harmful", () => problem.around(confirmed), ...label);
  const cancel = button("plain", () => dialog.close(), "Cancel");
  const actions = h("div", "actions", problem.node, confirm, cancel);
  const { dialog, content } = openSheet(title, words, actions);
  dialog.className = "confirmation";
  // So that a keyboard can scroll it.
  content.tabIndex = 0;

  function keepClear() {
    actions.style.marginBottom = "";
    const { x, y, width, height } = confirm.getBoundingClientRect();
    // The sheet may still be rising.
    const top = y - (dialog.getBoundingClientRect().bottom - innerHeight);
    if (opener && overlap(opener, new DOMRect(x, top, width, height + CLEARANCE_PX))) {
      actions.style.marginBottom = `${top + height + CLEARANCE_PX - opener.top}px`;
    }
  }
  keepClear();
  addEventListener("resize", keepClear);
  dialog.addEventListener("close", () => removeEventListener("resize", keepClear));
}
