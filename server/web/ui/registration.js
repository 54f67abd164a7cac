// The page's handle on the service worker.

const INCOMPLETE = "The app didn't finish downloading. Check your connection and try again.";

/**
 * Registers the worker if need be, and waits until one is running.
 *
 * @returns {Promise<ServiceWorkerRegistration>}
 */
export async function registration() {
  const worker = await navigator.serviceWorker.register("sw.js").catch((cause) => {
    throw cause instanceof TypeError ? new Error(INCOMPLETE, { cause }) : cause;
  });
  const coming = worker.active ? null : (worker.installing ?? worker.waiting);
  while (coming && coming.state !== "activated") {
    if (coming.state === "redundant") throw new Error(INCOMPLETE);
    await new Promise((resolve) => coming.addEventListener("statechange", resolve, { once: true }));
  }
  return worker;
}
