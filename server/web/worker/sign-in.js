// Pushes still arrive when a proxy's sign-in has run out, but no answer gets back. So the worker says so.

import { show } from "../device/notification.js";
import { RUN_OUT, signIn } from "../device/sign-in.js";

const { registration } = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/**
 * Waits for the work on one event, and shows one notification if the proxy turns a call of it away.
 *
 * @param {Promise<unknown>} work
 */
export async function tellingOfSignIn(work) {
  /** @type {Promise<unknown> | undefined} */
  let telling;
  const tell = () => {
    if (!signIn.hasRunOut) return;
    const body = "No answer can leave this device. Tap to open Wristpass and sign in again.";
    telling ??= show(registration, RUN_OUT, { body, tag: "sign-in", requireInteraction: true });
  };
  signIn.addEventListener("change", tell);
  try {
    await work;
  } finally {
    signIn.removeEventListener("change", tell);
    await telling;
  }
}
