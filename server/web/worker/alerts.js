// Turns pushes into notifications. Every push shows one within five seconds, whatever it holds and
// whatever fails or hangs: browsers revoke a subscription whose pushes show nothing.

import { loadClock, relayNow } from "../device/clock.js";
import { loadHistory } from "../device/history.js";
import { LABELS, buttons, closeWhere, isStale, show, wording } from "../device/notification.js";
import { fetchListing, keyOf } from "../device/relay.js";
import { channelFor, computerOf, store, whoAmI } from "../device/store.js";
import { stands } from "../device/tap-state.js";
import { hasEnded, laterSweep, readBanner } from "../protocol/banner.js";
import { checkKeys } from "../protocol/key-check.js";
import { badgeFromListing, badgeFromSweeps, rememberNotice } from "./badge.js";
import { within } from "./deadline.js";
import { catchLateReceipts, emptyOutbox } from "./delivery.js";

/** @import { Banner, Sweep } from "../protocol/banner.js" */
/** @import { Note, Prompt } from "../device/notification.js" */
/** @import { Listing, Subject } from "../device/relay.js" */
/** @typedef {Prompt & { sweep: Sweep, quiet: boolean }} RequestPush */

/**
 * @typedef {object} Announced
 * @property {Prompt} [prompt] The request that is now on show.
 * @property {string} [host] The push's.
 * @property {Sweep} [sweep] That host's.
 */

const { registration } = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** How long a push waits for the relay to say what time it is. */
const CLOCK_CHECK_MS = 1500;
/** How long a push may take to read. Showing what stands in for it can take another two seconds. */
const READING_MS = 2500;
/** Safari ignores the closing of a notification that is under 30 s old. */
const CLOSING_MS = 35_000;

/**
 * None once the request has a tap: the first stands, so a Deny here would only send that one. None
 * either once something has been typed on its card, which a button would leave out.
 *
 * A worker can't tell whether the device is locked, nor ask for an unlock. Android lets anyone press
 * a button on its lock screen, and its tablets call themselves desktops. So in every browser, only
 * the owner's choice puts Allow or Reply on a notification.
 *
 * @param {Prompt} prompt
 * @param {Banner} banner
 */
export async function buttonsNow(prompt, banner) {
  const key = keyOf(prompt);
  if (stands(await store.taps.get(key)) || (await store.drafted.get())?.includes(key)) return [];
  const quickAllow = (await store.quickAllow.get()) === true;
  const inlineReplies = "NotificationEvent" in self && "reply" in NotificationEvent.prototype;
  return buttons(banner, { quickAllow, userAgent: navigator.userAgent, inlineReplies });
}

/** @param {PushMessageData | null} data */
export async function onPush(data) {
  const arrivedAt = Date.now();
  // Asked for at once, or a request that ends just after it was shown would pass for one unseen.
  const listed = whoAmI()
    .then((me) => fetchListing(me, { ended: 0 }))
    .catch(() => undefined);
  const push = parse(data);
  const announced = await announce(push, listed).catch(async () => {
    await announceUnread(push);
    return {};
  });
  // The notification is on show before anything that can fail for want of a network.
  const chores = [tidyUp(announced, listed, arrivedAt), emptyOutbox("push"), catchLateReceipts()];
  await Promise.allSettled(chores);
}

/** @param {PushMessageData | null} data */
function parse(data) {
  try {
    return data?.json() ?? {};
  } catch {
    return {};
  }
}

/**
 * Shows what the push alone can tell, even without the network.
 *
 * @param {any} push
 * @param {Promise<Listing | undefined>} listed
 * @returns {Promise<Announced>}
 */
async function announce(push, listed) {
  if (push.type === "request") return announceRequest(push, listed);
  if (push.type === "overruled") return announceOverruled(push);
  if (push.type !== "test") throw new Error("a push of a type that this version doesn't know");
  await announceTest();
  return {};
}

/**
 * It takes the place of the report on that answer. The relay's word proves nothing, so the words are
 * cautious until the receipt has been fetched, and has corrected them as it would any report.
 *
 * @param {Subject} push
 * @returns {Promise<Announced>}
 */
async function announceOverruled({ host, request }) {
  const answered = { host, request };
  const options = { body: "Open Wristpass to see.", tag: keyOf(answered), renotify: true };
  await show(registration, "Your answer may not have counted", options, { answered });
  return {};
}

/** It uses the keys, and asks to stay on screen, so that it fails wherever a prompt would. */
async function announceTest() {
  const { title, body } = await within(READING_MS, whoAmI().then(checkKeys)).then(
    () => ({
      title: "Notifications work",
      body: "This is how you will hear that an agent needs you.",
    }),
    () => ({
      title: "Notifications arrive, but can't be read",
      body:
        "This browser can't use its keys in the background. An alert will only say that something " +
        "may need you, and a tap opens its card.",
    }),
  );
  await show(registration, title, { body, tag: "test", renotify: true, requireInteraction: true });
}

/**
 * @param {RequestPush} push
 * @param {Promise<Listing | undefined>} listed
 * @returns {Promise<Announced>}
 */
async function announceRequest(push, listed) {
  const { host } = push;
  const reading = readRequest(push, listed);
  const late = await within(READING_MS, reading).then(
    () => false,
    () => true,
  );
  // If the storage is only slow, the banner then takes this one's place.
  if (late) await announceUnread(push);
  const read = await reading.catch(() => undefined);
  if (!read) return {};
  const { banner, computer, choices, sweep, over, dismissed } = read;
  if (over || dismissed) {
    await (over ? announceOver() : announceOver("You have dismissed this in the app."));
    return { host, sweep };
  }
  const prompt = promptOf(push);
  if (!banner) {
    if (!late) await announceUnread(push);
    return { prompt, host, sweep };
  }
  const { title, body } = wording(banner, computer);
  const actions = choices.map((action) => ({
    ...{ action, title: LABELS[action] },
    ...(action === "reply" && { type: "text", placeholder: "Your reply" }),
  }));
  const requireInteraction = banner.kind !== "notice";
  const options = { body, tag: tagOf(prompt), actions, requireInteraction };
  await show(registration, title, { ...options, ...sound(push.quiet || late) }, { prompt });
  if (banner.kind === "notice") await rememberNotice(prompt).catch(console.warn);
  return { prompt, host, sweep };
}

/**
 * All that needs the storage or the keys. A push has no banner if its service was too small for one.
 *
 * @param {RequestPush} push
 * @param {Promise<Listing | undefined>} listed
 */
async function readRequest(push, listed) {
  const channel = await channelFor(push);
  const banner = push.banner === undefined ? undefined : await readBanner(channel, push.banner);
  const sweep = await store.sweeps.update(push.host, (kept = push.sweep) =>
    laterSweep(kept, push.sweep),
  );
  const over = hasEnded(sweep, push.seq) || (banner && (await hasExpired(banner, listed)));
  const choices = banner ? await buttonsNow(push, banner) : [];
  const dismissed = banner?.kind === "notice" && (await loadHistory()).hidden.has(keyOf(push));
  return { banner, computer: await computerOf(push), sweep, over, dismissed, choices };
}

/**
 * Stands in for a push that can't be read. It has no buttons, and opens the card that the push names.
 *
 * @param {any} push
 */
function announceUnread(push) {
  const named = push.type === "request" && /^[\da-f]{32}\/[\da-f]{32}$/.test(keyOf(push));
  const prompt = named ? promptOf({ ...push, banner: undefined }) : undefined;
  const body = "Something may need you. Open Wristpass to see.";
  const options = { body, tag: prompt ? tagOf(prompt) : "unread", requireInteraction: named };
  return show(registration, "Wristpass", { ...options, ...sound(push.quiet) }, { prompt });
}

/**
 * Corrects the badge and closes stale notifications: first by the push, then by the relay's inbox.
 *
 * @param {Announced} announced
 * @param {Promise<Listing | undefined>} listed
 * @param {number} arrivedAt
 */
async function tidyUp({ prompt, sweep, host }, listed, arrivedAt) {
  /** @param {Note} note */
  const isSwept = (note) =>
    Boolean(sweep && note.prompt && note.prompt.host === host && hasEnded(sweep, note.prompt.seq));
  await closeWhere(registration, isSwept);
  await badgeFromSweeps();

  const listing = await listed;
  if (listing) await badgeFromListing(listing);
  const overAlready = prompt && listing && isStale({ prompt, shownAt: 0 }, listing, arrivedAt);
  if (overAlready) await announceOver();
  /** @param {Note} note */
  function isDoomed(note) {
    if (!note.prompt) return !note.answered && note.shownAt < arrivedAt;
    // Closing this push's own notification with nothing in its place would be showing nothing.
    if (prompt && keyOf(note.prompt) === keyOf(prompt)) return Boolean(overAlready);
    return isSwept(note) || Boolean(listing && isStale(note, listing, arrivedAt));
  }
  while ((await closeWhere(registration, isDoomed)) && Date.now() - arrivedAt < CLOSING_MS) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/**
 * @param {Prompt} push
 * @returns {Prompt}
 */
const promptOf = ({ host, request, seq, banner }) => ({ host, request, seq, banner });

/**
 * Not the push's tag, which is unsigned: under one tag, a tap aimed at one request can reach the
 * next. The sweep closes whatever this one replaces.
 *
 * @param {Prompt} prompt
 */
const tagOf = (prompt) => `prompt ${keyOf(prompt)}`;

/** @param {boolean} quiet */
const sound = (quiet) => (quiet ? { silent: true } : { renotify: true });

/**
 * A push that has just come is likelier to have met a wrong clock than to have expired. So it counts
 * as expired only by a time that the relay has just given.
 *
 * @param {Banner} banner
 * @param {Promise<Listing | undefined>} listed
 */
async function hasExpired({ expires_at }, listed) {
  await loadClock();
  if (relayNow() < expires_at) return false;
  const heard = await within(CLOCK_CHECK_MS, listed).then(Boolean, () => false);
  return heard && relayNow() >= expires_at;
}

/** It has a tag of its own, so that it never displaces a live prompt. */
function announceOver(body = "A request ended before it reached you.") {
  return show(registration, "Already settled", { body, tag: "over", silent: true });
}
