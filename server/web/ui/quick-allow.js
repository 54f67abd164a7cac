// The switch for Allow and Reply on notifications. It is off until its owner has read what it risks,
// at the end of a pairing or in the settings, and turned it on.

import { store } from "../device/store.js";
import { h } from "./dom.js";
import { isIos } from "./platform.js";

/** @import { complaint } from "./dom.js" */

const RISK =
  "For short requests that aren't dangerous, and for replies. These buttons work while this " +
  "device is locked, and on a watch, so whoever holds it can press them.";

/**
 * @param {ReturnType<typeof complaint>} problem
 * @param {AbortSignal} signal
 * @returns A line for a group, or nothing where notifications have no buttons.
 */
export function quickAllowLine(problem, signal) {
  if (isIos) return undefined;
  const input = h("input", { type: "checkbox", role: "switch", disabled: true });
  async function showStored() {
    input.checked = (await store.quickAllow.get()) === true;
    if (input.disabled) input.disabled = false;
  }
  input.onchange = () =>
    problem.around(() => store.quickAllow.put(input.checked).finally(showStored));
  void problem.around(showStored);
  store.quickAllow.onChange(showStored, signal);
  const caption = h("span", "caption", "Allow from a notification", h("small", {}, RISK));
  return h("label", "line", caption, input);
}
