// Sheets whose buttons grant something, or do what is hard to undo. Such a button is never where the
// one was that opened its sheet, so no number of taps on one spot gets through both. The sheet's foot
// doesn't scroll, so that this holds however much is above it.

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
  const problem = complaint();
  async function confirmed() {
    await act();
    dialog.close();
  }
  const confirm = button("primary harmful", () => problem.around(confirmed), ...label);
  const { dialog, content, foot } = sheetWithFoot(title, words, [problem.node, confirm]);
  // So that a keyboard can scroll it.
  content.tabIndex = 0;
  keepClear(confirm, { dialog, foot });
}

/**
 * @param {string} title
 * @param {HTMLElement[]} buttons
 * @param {HTMLElement} problem The place where they say what went wrong.
 */
export function offerChoices(title, buttons, problem) {
  const { dialog, content, foot } = sheetWithFoot(title, buttons, [problem]);
  keepClear(content, { dialog, foot });
}

/**
 * @param {string} title
 * @param {Child[]} children
 * @param {Child[]} aboveCancel
 */
function sheetWithFoot(title, children, aboveCancel) {
  const cancel = button("plain", () => dialog.close(), "Cancel");
  const foot = h("div", "sheet-foot", aboveCancel, cancel);
  const { dialog, content } = openSheet(title, children, foot);
  return { dialog, content, foot };
}

/**
 * Makes the foot as much higher as it takes to lift `guarded` above the button that was last tapped.
 *
 * @param {HTMLElement} guarded
 * @param {{ dialog: HTMLElement, foot: HTMLElement }} sheet
 */
function keepClear(guarded, { dialog, foot }) {
  const opener = lastTapped();
  function lift() {
    foot.style.minHeight = "";
    const { x, y, width, height } = guarded.getBoundingClientRect();
    // The sheet may still be rising.
    const top = y - (dialog.getBoundingClientRect().bottom - innerHeight);
    const place = new DOMRect(x, top, width, height + CLEARANCE_PX);
    if (opener && overlap(opener, place)) {
      foot.style.minHeight = `${foot.offsetHeight + place.bottom - opener.top}px`;
    }
  }
  lift();
  addEventListener("resize", lift);
  dialog.addEventListener("close", () => removeEventListener("resize", lift));
}
