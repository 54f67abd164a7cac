// No lost tap: an answer is stored before it is sent, and then sent, as the same bytes, until the
// relay has had its say. The page and the service worker may both do so at once.
//
// A browser never says whether a failed call had left. So an answer is held, and can be withdrawn,
// until the relay has replied to a call that doesn't carry it.

import { isRefusal } from "./relay-error.js";
import { call, fetchItem, keyOf } from "./relay.js";
import { channelFor, store, whoAmI } from "./store.js";
import { MAY_HAVE_LEFT, isOutgoing, tapToKeep } from "./tap-state.js";

/** @import { Banner } from "../protocol/banner.js" */
/** @import { Response } from "../protocol/card.js" */
/** @import { Subject } from "./relay.js" */
/** @import { RetryOptions } from "./retry.js" */
/** @import { Tap } from "./tap-state.js" */

/**
 * @typedef {object} Seen What the person had before them.
 * @property {Banner} banner
 * @property {"banner" | "card"} via
 * @property {string} label
 * @property {number} askedAt
 */

/**
 * Signs and stores an answer, unless an earlier one stands.
 *
 * @param {Subject} subject
 * @param {Seen} seen
 * @param {Response} response
 * @returns {Promise<Tap>} The one that stands.
 */
export async function recordTap({ host, request }, { via, ...seen }, response) {
  const channel = await channelFor({ host, request });
  const answer = { device: channel.me.id, digest: seen.banner.digest, via, ...response };
  const written = await channel.write("wristpass-answer", answer);
  /** @type {Tap} */
  const made = {
    ...{ host, request, ...response, ...seen, ...written },
    ...{ state: "held", since: Date.now() },
  };
  return store.taps.update(keyOf(made), (first) => tapToKeep(first, made));
}

/**
 * @param {Tap} tap
 * @returns {Promise<boolean>} Whether it is now certain never to leave.
 */
export async function withdrawTap(tap) {
  const after = await advance(tap, ({ state }) => state === "held", { state: "withdrawn" });
  return after?.state === "withdrawn";
}

/**
 * Sends a tap, unless it is withdrawn first. Throws a passing failure, after which it is still
 * outgoing.
 *
 * @param {Tap} tap
 * @param {RetryOptions & { onLeaving?: () => void }} options
 */
export async function sendTap(tap, { onLeaving, ...retry }) {
  const me = await whoAmI();
  try {
    if (tap.state === "held") await fetchItem(me, tap, retry);
    const leaving = await advance(tap, ({ state }) => state === "held", { state: MAY_HAVE_LEFT });
    if (leaving?.state !== MAY_HAVE_LEFT) return;
    onLeaving?.();
    const { accepted } = await call("PUT", `v1/device/requests/${keyOf(tap)}/answer`, {
      me,
      body: { answer: tap.sealed },
      expect: (json) => typeof json?.accepted === "boolean",
      ...retry,
    });
    await advance(tap, isOutgoing, { state: accepted ? "accepted" : "late" });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await advance(tap, isOutgoing, { state: "refused", refusal: error.message });
  }
}

/**
 * Deletes a tap, unless it has moved on since it was read.
 *
 * @param {Tap} tap
 */
export async function forgetTap(tap) {
  await store.taps.update(keyOf(tap), (kept) =>
    kept?.sealed === tap.sealed && kept.state === tap.state ? undefined : kept,
  );
}

/**
 * Changes a stored tap if it is still `eligible`. A tap is known by its sealed bytes, as the relay
 * knows it: the same choice, withdrawn and made again, has the same digest.
 *
 * @param {Tap} tap
 * @param {(kept: Tap) => boolean} eligible
 * @param {Pick<Tap, "state" | "refusal">} change
 * @returns {Promise<Tap | undefined>} The tap as now stored, unless it is deleted or replaced.
 */
async function advance({ sealed, ...subject }, eligible, change) {
  const after = await store.taps.update(keyOf(subject), (kept) =>
    kept?.sealed === sealed && eligible(kept) ? { ...kept, ...change, since: Date.now() } : kept,
  );
  return after?.sealed === sealed ? after : undefined;
}
