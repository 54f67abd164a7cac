// Sends what is in the outbox while the app may be closed, and reports what came of each tap.

import { sendDepartures } from "../device/departures.js";
import { recordEndings } from "../device/history.js";
import { isPassing } from "../device/relay-error.js";
import { fetchItem, keyOf } from "../device/relay.js";
import { correctReports, hasReport, report } from "../device/reports.js";
import { standingOf } from "../device/standing.js";
import { store, whoAmI } from "../device/store.js";
import { isOutgoing } from "../device/tap-state.js";
import { sendTap } from "../device/taps.js";
import { receiptDueMs } from "../protocol/receipt.js";
import { within } from "./deadline.js";

/** @import { Item, Subject } from "../device/relay.js" */
/** @import { Progress, Sound } from "../device/reports.js" */
/** @import { RetryOptions } from "../device/retry.js" */
/** @import { Tap } from "../device/tap-state.js" */

const { registration, clients } = /** @type {ServiceWorkerGlobalScope} */ (
  /** @type {unknown} */ (self)
);

/** Chromium ends a worker's event after five minutes, and a Background Sync after three. */
const LIFETIMES_MS = { click: 4 * 60_000, sync: 150_000 };
/** How long a tap may be on its way before the person hears of that. */
const QUIET_MS = 3000;

/** @type {Set<string>} The taps that this worker is sending, by their sealed bytes. */
const sending = new Set();

/**
 * Sends a tap that has just been made on a notification. No Background Sync can be asked for without
 * a window, so this event's lifetime may be all the time there is.
 *
 * @param {Tap} tap
 * @returns {Promise<boolean>} Whether it needs no more sending.
 */
export async function deliverNew(tap) {
  await report(registration, await progressOf(tap), { silent: true });
  return deliver(tap, retryingFor(LIFETIMES_MS.click), { renotify: true });
}

/**
 * Throws while anything is left to send, which makes a Background Sync try again. A push tries only
 * briefly, since the next one may have to wait for it.
 *
 * @param {"sync" | "push"} event
 */
export async function emptyOutbox(event) {
  const taps = (await store.taps.all()).filter(isOutgoing);
  /** @param {Tap} tap */
  async function deliverAgain(tap) {
    const isDone = await (event === "sync"
      ? deliver(tap, retryingFor(LIFETIMES_MS.sync), { renotify: true })
      : deliver(tap, {}, { silent: true }));
    if (!isDone) throw new Error("the relay can't be reached yet");
  }
  const results = await Promise.allSettled([sendDepartures({}), ...taps.map(deliverAgain)]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/**
 * Corrects the reports whose receipts have come, or been revised, since.
 *
 * @param {Tap} [awaited] A tap whose receipt is worth some minutes' wait.
 */
export function catchLateReceipts(awaited) {
  return correctReports(registration, async (subject) => {
    if (awaited && keyOf(subject) !== keyOf(awaited)) return undefined;
    const tap = await store.taps.get(keyOf(subject));
    if (!tap || !reachedRelay(tap)) return undefined;
    const item = await pollReceipt(tap, awaited ? awaited.since + LIFETIMES_MS.click : 0);
    return item?.receipt || item?.update ? progressOf(tap, item) : undefined;
  });
}

/**
 * @param {number} ms
 * @returns {RetryOptions}
 */
const retryingFor = (ms) => ({ retryForMs: Infinity, signal: AbortSignal.timeout(ms) });

/**
 * @param {Tap} tap
 * @param {RetryOptions} retry
 * @param {Sound} sound For the news that it has not been sent.
 * @returns {Promise<boolean>} Whether it needs no more sending.
 */
async function deliver(tap, retry, sound) {
  if (sending.has(tap.sealed)) return false;
  sending.add(tap.sealed);
  const attempt = send(tap, retry).finally(() => sending.delete(tap.sealed));
  await Promise.all([attempt, tellOfDelay(tap, attempt, sound)]);
  const after = await asStored(tap);
  if (!after) return true;
  if (isOutgoing(after)) await tell({ ...(await progressOf(after)), isLeftToApp: true }, sound);
  else await reportOutcome(after);
  return !isOutgoing(after);
}

/**
 * @param {Tap} tap
 * @param {RetryOptions} retry
 */
async function send(tap, retry) {
  /** @type {Promise<void> | undefined} */
  let correcting;
  // Its report may still say that it has not been sent.
  const onLeaving = () => (correcting = correctReportOf(tap));
  await sendTap(tap, { ...retry, onLeaving }).catch((error) => {
    if (!isPassing(error) && error !== retry.signal?.reason) throw error;
  });
  await correcting;
}

/**
 * Says once that a tap is slow to leave, as soon as the app is not on screen to say so, and then keeps
 * that report true.
 *
 * @param {Tap} tap
 * @param {Promise<void>} attempt
 * @param {Sound} sound
 */
async function tellOfDelay(tap, attempt, sound) {
  const hasEnded = () => within(QUIET_MS, Promise.allSettled([attempt])).catch(() => false);
  let wasTold = false;
  while (!(await hasEnded())) {
    const now = await asStored(tap);
    if (!now || !isOutgoing(now)) return;
    if (wasTold) await correctReportOf(now);
    else wasTold = await tell(await progressOf(now), sound);
  }
}

/**
 * Reports on a tap, unless it was made in the app and the app is still on screen.
 *
 * @param {Progress} progress
 * @param {Sound} sound
 * @returns {Promise<boolean>} Whether it did.
 */
async function tell(progress, sound) {
  const pages = await clients.matchAll({ type: "window" });
  const isInView = pages.some(({ visibilityState }) => visibilityState === "visible");
  if (isInView && !(await hasReport(registration, progress.tap))) return false;
  await report(registration, progress, sound);
  return true;
}

/**
 * @param {Tap} tap
 * @returns {Promise<Tap | undefined>} Nothing if it has been deleted, or another made in its place.
 */
async function asStored(tap) {
  const stored = await store.taps.get(keyOf(tap));
  return stored?.sealed === tap.sealed ? stored : undefined;
}

/** @param {Tap} tap */
async function reportOutcome(tap) {
  // A reply's receipt may take minutes, and its report still says that it is being sent.
  if (tap.choice === "reply") await correctReportOf(tap);
  const deadline = tap.since + receiptDueMs(tap.choice);
  const item = reachedRelay(tap) ? await pollReceipt(tap, deadline, { updates: true }) : undefined;
  const progress = await progressOf(tap, item);
  // Nothing has gone wrong with an answer that the agent has been handed.
  const isCalm = progress.standing.phase === "handed";
  await tell(progress, isCalm ? { silent: true } : { renotify: true });
}

/** @param {Subject} subject */
function correctReportOf(subject) {
  return correctReports(registration, async (shown) => {
    const tap = keyOf(shown) === keyOf(subject) ? await store.taps.get(keyOf(shown)) : undefined;
    return tap && progressOf(tap);
  });
}

/** @param {Tap} tap */
const reachedRelay = ({ state }) => state === "accepted" || state === "late";

/**
 * @param {Subject} subject
 * @param {number} deadline
 * @param {{ updates?: true }} [options] With `updates`, a receipt that settles nothing will do.
 * @returns {Promise<Item | undefined>} The last item that the relay gave.
 */
async function pollReceipt(subject, deadline, { updates } = {}) {
  const me = await whoAmI();
  let item;
  try {
    do {
      const retryForMs = deadline - Date.now();
      item = await fetchItem(me, subject, { poll: retryForMs > 0, updates, retryForMs });
    } while (!item.receipt && !(updates && item.update) && Date.now() < deadline);
  } catch (error) {
    console.warn(error);
  }
  return item;
}

/**
 * A receipt goes into the history here, since the relay may have deleted it by the app's next opening.
 *
 * @param {Tap} tap
 * @param {Item} [item]
 * @returns {Promise<Progress>}
 */
async function progressOf(tap, item) {
  const receipt = item && (await recordEndings([item])).endings.get(keyOf(tap))?.receipt;
  return { tap, standing: standingOf({ item, tap, receipt }, Date.now()) };
}
