// Taps on notifications. A button answers only if the sealed banner, verified again, offers it and
// says what the notification said; otherwise the card opens. Whether the request has expired is
// left to the host, since this device's clock may be wrong.

import { loadClock, relayNow } from "../device/clock.js";
import { HOME } from "../device/home.js";
import { LABELS, closeWhere, isStale, noteOf, show, wording } from "../device/notification.js";
import { REACTION_MS } from "../device/reaction.js";
import { fetchListing, keyOf } from "../device/relay.js";
import { channelFor, computerOf, store, whoAmI } from "../device/store.js";
import { recordTap } from "../device/taps.js";
import { readBanner } from "../protocol/banner.js";
import { objection } from "../protocol/card.js";
import { buttonsNow } from "./alerts.js";
import { badgeFromListing } from "./badge.js";
import { within } from "./deadline.js";
import { catchLateReceipts, deliverNew } from "./delivery.js";

/** @import { Prompt } from "../device/notification.js" */
/** @import { Subject } from "../device/relay.js" */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** A browser lets a window be opened only for a moment after the tap. */
const STORAGE_WAIT_MS = 1000;
/** Where the system keeps a window from opening, the browser never says so. */
const OPENING_MS = 2000;

let lastClickAt = -Infinity;

/**
 * @param {Notification} notification
 * @param {string} action Empty for a tap on the notification itself.
 * @param {string} [typed] What was typed into the notification, unless that is blank.
 */
export async function onClick(notification, action, typed) {
  const note = noteOf(notification);
  const { prompt, answered, shownAt } = note;
  // It may have just appeared under the finger, or moved up into the place of the last one tapped.
  const meant = Date.now() - Math.max(shownAt, lastClickAt) >= REACTION_MS;
  lastClickAt = Date.now();
  // Whatever keeps a button from answering, the card is where the person can see why.
  const tap =
    meant && prompt && (await tapFrom(notification, prompt, action, typed).catch(() => undefined));
  if (!tap && action) return openFromButton(notification, prompt, typed);
  notification.close();
  if (!tap) return void (await openApp(prompt ?? answered, note.typed));
  if (!(await deliverNew(tap))) return;
  await Promise.allSettled([tidyUp(), catchLateReceipts(tap)]);
}

/** Corrects the badge, and closes the prompts that have ended or whose host has revoked this device. */
async function tidyUp() {
  const askedAt = Date.now();
  const listing = await fetchListing(await whoAmI(), { ended: 0 });
  await closeWhere(worker.registration, (note) => isStale(note, listing, askedAt));
  await badgeFromListing(listing);
}

/**
 * @param {Notification} shown
 * @param {Prompt} prompt
 * @param {string} action
 * @param {string} [text]
 */
async function tapFrom(shown, prompt, action, text) {
  if (!action || !prompt.banner) return undefined;
  const banner = await readBanner(await channelFor(prompt), prompt.banner);
  const choice = (await buttonsNow(prompt, banner)).find((id) => id === action);
  const { title, body } = wording(banner, await computerOf(prompt));
  if (!choice || shown.title !== title || shown.body !== body) return undefined;
  const response = choice === "reply" ? { choice, text } : { choice };
  if (objection(response)) return undefined;
  await loadClock();
  const label = LABELS[choice];
  return recordTap(prompt, { banner, via: "banner", label, askedAt: relayNow() }, response);
}

/**
 * From Android 12, a button can't open the app, and only a tap on the notification itself can. So the
 * notification goes only once the app is seen to be open.
 *
 * @param {Notification} shown
 * @param {Prompt} [prompt]
 * @param {string} [typed]
 */
async function openFromButton(shown, prompt, typed) {
  const page = await within(OPENING_MS, openApp(prompt, typed)).catch(console.warn);
  if (page?.visibilityState === "visible") return shown.close();
  const { title, body, tag, requireInteraction } = shown;
  const options = { body, tag, requireInteraction, silent: true };
  await show(worker.registration, `Tap to open: ${title}`, options, { prompt, typed });
}

/**
 * @param {Subject} [subject]
 * @param {string} [typed]
 */
async function openApp(subject, typed) {
  const route = subject ? `#card/${keyOf(subject)}` : "#";
  // iOS is reported to start the app at its first address, and to drop a message to a page asleep.
  const storing = store.summons.update((last) => {
    return { route, typed, earlier: last?.typed ? last : last?.earlier, at: Date.now() };
  });
  const stored = await within(STORAGE_WAIT_MS, storing).catch(console.warn);
  const [page] = await worker.clients.matchAll({ type: "window" });
  page?.postMessage(stored ?? { route, typed });
  const focused = await page?.focus().catch(console.warn);
  return focused ?? worker.clients.openWindow(HOME + route);
}
