// The Web Push subscription, kept in step with the relay's key and the relay's record of it.

import { base64url, fromBase64url } from "../protocol/bytes.js";
import { closeWhere } from "./notification.js";
import { hasCode, isPassing } from "./relay-error.js";
import { call } from "./relay.js";
import { store, whoAmI } from "./store.js";

/**
 * @typedef {{ at: number, ok: boolean, message: string }} LastPush What the push service said of it.
 * @typedef {{ registered: boolean, last_push?: LastPush }} PushStatus
 */

const NO_SERVICE =
  "This browser has no working push service, as happens with Edge on Android. Pair Chrome or " +
  "Firefox instead, or keep this page open.";

/**
 * Tabs and the worker change the subscription one at a time, or a renewal that is under way would undo
 * a turning off.
 *
 * @param {() => Promise<void>} change
 */
export async function inTurn(change) {
  await navigator.locks.request("wristpass subscription", change);
}

/** @returns {Promise<PushStatus>} */
export async function fetchPushStatus() {
  /** @param {Partial<PushStatus> | undefined} json */
  const expect = (json) => typeof json?.registered === "boolean";
  return call("GET", "v1/device/push", { me: await whoAmI(), expect }).catch((error) => {
    // That is what a device with no host left is told.
    if (hasCode(error, "unauthorized")) return { registered: false };
    throw error;
  });
}

/**
 * Whether the push service has dropped the subscription. The browser may go on offering it.
 *
 * @param {PushStatus} status
 */
export const wasDropped = (status) => !status.registered && status.last_push?.ok === false;

/**
 * Subscribes if need be, and tells the relay. Safe to repeat, and repeated at every launch.
 *
 * @param {ServiceWorkerRegistration} worker
 * @returns {Promise<PushStatus>} As it was before.
 */
export async function subscribe({ pushManager }) {
  const { web_push_key: key } = await call("GET", "health");
  if (!key) throw new Error("This relay has Web Push turned off. Look at its configuration.");
  const status = await fetchPushStatus();
  let subscription = await pushManager.getSubscription();
  const boundTo = subscription?.options.applicationServerKey;
  const hasOtherKey = boundTo && base64url(new Uint8Array(boundTo)) !== key;
  if (subscription && (hasOtherKey || wasDropped(status))) {
    await subscription.unsubscribe();
    subscription = null;
  }
  subscription ??= await pushManager
    .subscribe({ userVisibleOnly: true, applicationServerKey: fromBase64url(key) })
    .catch((cause) => {
      throw new Error(
        "This browser couldn't reach its push service. Leave private browsing, check that push " +
          "messaging is on in the browser's settings, and try again.",
        { cause },
      );
    });
  const { endpoint = "", keys } = subscription.toJSON();
  if (new URL(endpoint).hostname.endsWith(".invalid")) {
    await subscription.unsubscribe();
    throw new Error(NO_SERVICE);
  }
  const body = { provider: "web_push", endpoint, p256dh: keys?.p256dh, auth: keys?.auth };
  await call("PUT", "v1/device/push", { me: await whoAmI(), body });
  return status;
}

/**
 * It works offline too: the push service then tells the relay, at the next push.
 *
 * @param {ServiceWorkerRegistration} worker
 */
export async function unsubscribe(worker) {
  await (await worker.pushManager.getSubscription())?.unsubscribe();
  await closeWhere(worker, ({ answered }) => !answered);
  const me = await store.identity.get();
  if (!me) return;
  await call("DELETE", "v1/device/push", { me }).catch((error) => {
    if (!hasCode(error, "unauthorized") && !isPassing(error)) throw error;
  });
}

export async function requestTestPush() {
  await call("POST", "v1/device/push/test", { me: await whoAmI() });
}
