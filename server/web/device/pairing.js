// Joining and leaving hosts. Looking at a link uses nothing up, and a join is stored before it is
// sent, so neither a reload nor a dropped connection wastes the link. A join that is given up in any
// other way is taken back, so that the host is never left paired alone. Tabs that open one link share
// one join, which is given up only when the last of them has stopped waiting.

import { Channel, Unverified } from "../protocol/envelope.js";
import { newIdentity } from "../protocol/keys.js";
import { pairingId, readOffer, readWelcome, writeJoin } from "../protocol/pairing.js";
import { recordDeparture, sendDepartures } from "./departures.js";
import { forgetHistoryOf } from "./history.js";
import { fullName } from "./namesakes.js";
import { hasCode, isPassing } from "./relay-error.js";
import { call, fetchListing, keyOf } from "./relay.js";
import { computerOf, store, whoAmI } from "./store.js";

/** @import { Host } from "../protocol/keys.js" */
/** @import { Link } from "../protocol/link.js" */
/** @import { Vouched } from "../protocol/pairing.js" */
/** @typedef {{ id: string, host: Host, join: Vouched }} Joining */

const AGAIN = "Run `wristpass pair --web` again for a new one.";
const USED =
  "This link has been used. If that wasn't you, look at `wristpass devices` and revoke the " +
  `newcomer. ${AGAIN}`;

/**
 * Shared by the tabs that are waiting for this pairing's welcome.
 *
 * @param {string} id
 */
const waitingLock = (id) => `wristpass joining ${id}`;

/**
 * The keys, the hosts and the joins depend on each other, so tabs change them one at a time.
 *
 * @template T
 * @param {() => Promise<T>} change
 */
const inTurn = async (change) => await navigator.locks.request("wristpass pairings", change);

const joinsUnderWay = async () => [(await store.joining.get()) ?? []].flat();

/** A link that will never work, however often it is tried. */
export class DeadLink extends Error {}

/**
 * The join that this link has already begun, if any.
 *
 * @param {Link} link
 */
export async function begun(link) {
  const id = await pairingId(link);
  return (await joinsUnderWay()).find((joining) => joining.id === id);
}

/**
 * The host that this very link has paired this browser with, if any.
 *
 * @param {Link} link
 */
export async function pairedBy(link) {
  const host = await store.hosts.get(link.host);
  return host?.pairing === (await pairingId(link)) ? host : undefined;
}

/**
 * Whether a host has revoked this device, as far as the relay can be asked.
 *
 * @param {Host} host
 * @param {AbortSignal} signal
 */
export async function hasRevoked({ id }, signal) {
  try {
    return !(await fetchListing(await whoAmI(), { ended: 0, signal })).hosts.includes(id);
  } catch (error) {
    if (isPassing(error)) return false;
    throw error;
  }
}

/**
 * The host that made the link, unless the link has been used.
 *
 * @param {Link} link
 * @param {AbortSignal} signal
 */
export function look(link, signal) {
  return explained(async () => {
    const path = `v1/pairings/${await pairingId(link)}`;
    const { offer } = await call("GET", path, { signal });
    const { welcome } = await call("GET", `${path}/welcome`, { signal });
    if (welcome) throw new DeadLink(USED);
    return readOffer(link, offer);
  });
}

/**
 * @param {Link} link
 * @param {Host} host
 * @param {string} name What to call this device.
 * @returns {Promise<Joining | undefined>} Nothing if another tab has just paired by this link.
 */
export function begin(link, host, name) {
  return inTurn(async () => {
    if (await pairedBy(link)) return undefined;
    const shared = await begun(link);
    if (shared) return shared;
    const fresh = await newIdentity();
    const me = await store.identity
      .update((known) => known ?? fresh)
      .catch((cause) => {
        const remedy = "Leave private browsing or Lockdown Mode, and open the link again.";
        throw new Error(`This browser won't store keys. ${remedy}`, { cause });
      });
    const id = await pairingId(link);
    const joining = { id, host, join: await writeJoin(link, new Channel(me, host, id), name) };
    await store.joining.put([...(await joinsUnderWay()), joining]);
    return joining;
  });
}

/**
 * Sends the join, and waits for the host's welcome. If that fails or is aborted, the join is
 * abandoned, unless another tab still waits.
 *
 * @param {Joining} joining
 * @param {AbortSignal} signal
 * @param {(trouble?: Error) => void} onTrouble Hears when the relay is lost, and when it is back.
 */
export async function finish(joining, signal, onTrouble) {
  try {
    await navigator.locks.request(waitingLock(joining.id), { mode: "shared" }, async () => {
      const deviceName = await explained(() => awaitWelcome(joining, signal, onTrouble));
      signal.throwIfAborted();
      await inTurn(() => save(joining, deviceName));
    });
  } catch (error) {
    await takeBackAbandonedJoins();
    throw error;
  }
}

/** Takes back each join that no tab is waiting on, as when the app was closed in the middle of it. */
export function takeBackAbandonedJoins() {
  return inTurn(async () => {
    for (const joining of await joinsUnderWay()) {
      const options = { ifAvailable: true };
      await navigator.locks.request(waitingLock(joining.id), options, (isAbandoned) =>
        isAbandoned ? takeBack(joining) : undefined,
      );
    }
  });
}

/**
 * Leaves a host and forgets its cards, whether or not the relay can be told yet. With the last host
 * go this browser's keys and settings, unless another tab is pairing with them.
 *
 * @param {Host} leaving
 */
export function unpair({ id: host }) {
  return inTurn(async () => {
    if (!(await store.hosts.get(host))) return;
    const hostName = fullName(await computerOf({ host }));
    await recordDeparture({ host, hostName, token: (await whoAmI()).token });
    for (const table of [store.contents, store.taps]) {
      for (const kept of await table.all()) if (kept.host === host) await table.delete(keyOf(kept));
    }
    await forgetHistoryOf(host);
    await store.sweeps.delete(host);
    await store.hosts.delete(host);
    if ((await store.hosts.all()).length > 0 || (await joinsUnderWay()).length > 0) return;
    const { listing, caughtUp, notices, quickAllow, pushOff, identity } = store;
    for (const cell of [listing, caughtUp, notices, quickAllow, pushOff, identity])
      await cell.delete();
  });
}

/**
 * @param {Joining} joining
 * @param {AbortSignal} signal
 * @param {(trouble?: Error) => void} onTrouble
 * @returns {Promise<string>} The name under which the host saved this device.
 */
async function awaitWelcome({ id, host, join }, signal, onTrouble) {
  const me = await whoAmI();
  const retry = { signal, onTrouble, retryForMs: Infinity };
  await sendDepartures(retry);
  await call("PUT", `v1/pairings/${id}/join`, { body: { join, tokens: [me.token] }, ...retry });
  for (;;) {
    onTrouble();
    const { welcome } = await call("GET", `v1/pairings/${id}/welcome`, { poll: true, ...retry });
    if (welcome) return readWelcome(new Channel(me, host, id), welcome);
  }
}

/**
 * @param {Joining} joining
 * @param {string} deviceName
 */
async function save({ id, host }, deviceName) {
  // The relay's numbering starts again if it was set up anew.
  await store.sweeps.delete(host.id);
  await store.hosts.put(host.id, { ...host, deviceName, pairing: id, pairedAt: Date.now() });
  // Taking back an earlier join of this host's would now undo this one.
  await forgetJoins((other) => other.host.id === host.id);
}

/** @param {Joining} joining */
async function takeBack(joining) {
  const { id, host } = joining;
  const join = { pairing: id, wasPaired: (await store.hosts.get(host.id)) !== undefined };
  await recordDeparture({
    host: host.id,
    hostName: host.name,
    token: (await whoAmI()).token,
    join,
  });
  await forgetJoins((other) => other.id === id);
}

/** @param {(joining: Joining) => boolean} isOver */
async function forgetJoins(isOver) {
  await store.joining.put((await joinsUnderWay()).filter((joining) => !isOver(joining)));
}

/**
 * @template T
 * @param {() => Promise<T>} step
 */
async function explained(step) {
  try {
    return await step();
  } catch (error) {
    // Only the relay knows whether the link has expired or was called off, and why.
    if (hasCode(error, "pairing_gone")) throw new DeadLink(/** @type {Error} */ (error).message);
    if (hasCode(error, "pairing_used")) throw new DeadLink(USED);
    if (error instanceof Unverified) {
      throw new DeadLink(`What the relay sent doesn't match this link. ${AGAIN}`);
    }
    throw error;
  }
}
