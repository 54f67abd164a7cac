// The page's handle on the service worker.

import { HOME } from "../device/home.js";

const INCOMPLETE = "The app didn't finish downloading. Check your connection and try again.";

/**
 * Registers the worker if need be, and waits until one is running.
 *
 * @returns {Promise<ServiceWorkerRegistration>}
 */
export async function registration() {
  // In Chromium, registering again may never end once another tab has been closed while it started.
  const known = await navigator.serviceWorker.getRegistration();
  const isOurs = known?.scope === HOME && (known.active ?? known.waiting ?? known.installing);
  const worker = isOurs ? known : await register();
  const coming = worker.active ? null : (worker.installing ?? worker.waiting);
  while (coming && coming.state !== "activated") {
    if (coming.state === "redundant") throw new Error(INCOMPLETE);
    await new Promise((resolve) => coming.addEventListener("statechange", resolve, { once: true }));
  }
  return worker;
}

function register() {
  return navigator.serviceWorker.register("sw.js").catch((cause) => {
    throw cause instanceof TypeError ? new Error(INCOMPLETE, { cause }) : cause;
  });
}
