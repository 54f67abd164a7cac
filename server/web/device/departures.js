// Tells the relay that this device has left a host, or has stopped joining one. Until the relay knows,
// the host counts on a device that will never answer. So a departure is stored, and is sent until
// the relay has replied. One that the relay is too old for waits for its upgrade.

import { hasCode, isRefusal } from "./relay-error.js";
import { call } from "./relay.js";
import { store } from "./store.js";

/** @import { RetryOptions } from "./retry.js" */

/**
 * @typedef {object} Departure
 * @property {string} host
 * @property {string} hostName
 * @property {string} token Kept here, since the keys go with the last host.
 * @property {{ pairing: string, wasPaired: boolean }} [join] The join to take back, if it is one.
 * @property {number} since
 */

const SENDING_LOCK = "wristpass departures";

/** @param {Omit<Departure, "since">} departure */
export async function recordDeparture(departure) {
  await store.departures.update((earlier = []) => [
    ...earlier,
    { ...departure, since: Date.now() },
  ]);
}

/**
 * Once this resolves, no tab or worker is sending a departure that could undo a new pairing.
 *
 * @param {RetryOptions} retry
 */
export async function sendDepartures(retry) {
  await navigator.locks.request(SENDING_LOCK, { signal: retry.signal }, async () => {
    for (;;) {
      const [oldest] = (await store.departures.get()) ?? [];
      if (!oldest) return;
      await send(oldest, retry).catch((error) => {
        // The relay has nothing left to undo.
        if (!isFinal(error)) throw error;
      });
      await store.departures.update((all = []) => all.slice(1));
    }
  });
}

/**
 * @param {Departure} departure
 * @param {RetryOptions} retry
 */
async function send({ host, token, join }, retry) {
  const options = { me: { token }, ...retry };
  const unpair = () => call("DELETE", `v1/device/hosts/${host}`, options);
  if (!join) return unpair();
  return call("DELETE", `v1/pairings/${join.pairing}/join`, options).catch((error) => {
    // The relay has forgotten the pairing, or can't undo it. The host may have welcomed this device.
    if (isFinal(error) && !join.wasPaired) return unpair();
    throw error;
  });
}

/** @param {unknown} error */
const isFinal = (error) => isRefusal(error) && !hasCode(error, "too_old");
