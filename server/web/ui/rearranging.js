// Changes the order of a list only while no finger is near, and keeps the keyboard's place in it.

import { handsOff } from "./finger.js";
import { focusHeading } from "./router.js";

/**
 * @param {HTMLElement} list
 * @param {() => void} arrange
 * @returns {() => Promise<void>} Asks for that. Calls that come while it waits are served together.
 */
export function rearranger(list, arrange) {
  let isWaiting = false;
  return async () => {
    if (isWaiting) return;
    isWaiting = true;
    await handsOff();
    isWaiting = false;
    const focused = list.querySelector(":focus");
    arrange();
    if (!(focused instanceof HTMLElement)) return;
    if (focused.isConnected) focused.focus({ preventScroll: true });
    else focusHeading();
  };
}
