// Keeps what lies outside the page in step with it: the badge, delivered notifications, the push
// subscription, the Background Sync for the outbox, and the app's own version.

import { closeWhere, isStale, showBadge } from "../device/notification.js";
import { sendLater } from "../device/outbox.js";
import { keyOf } from "../device/relay.js";
import { correctReports } from "../device/reports.js";
import { isOnItsWay } from "../device/standing.js";
import { store } from "../device/store.js";
import { whenChanged } from "./dom.js";
import { draftedRequests, drafts } from "./drafts.js";
import { handsOff } from "./finger.js";
import { registration } from "./registration.js";
import { currentRoute, router } from "./router.js";

/** @import { Inbox } from "../device/inbox.js" */
/** @import { Outbox } from "../device/outbox.js" */
/** @import { Push } from "./push.js" */

const UPDATE_CHECK_MS = 15 * 60_000;

/**
 * @param {Inbox} inbox
 * @param {Outbox} outbox
 * @param {Push} push
 */
export function keepUpToDate(inbox, outbox, push) {
  // At once as well, so that Settings is right even while the relay is out of reach.
  if (inbox.hosts.length > 0) void push.refresh();
  inbox.addEventListener("connect", () => inbox.listing.hosts.length > 0 && push.refresh());
  // Another tab may have turned notifications on or off, or unpaired the last computer.
  for (const source of [store.pushOff, store.hosts]) {
    source.onChange(() => push.refresh().catch(console.warn));
  }
  const badge = whenChanged(showBadge);
  inbox.addEventListener("change", () => badge(inbox.waiting.length));
  inbox.addEventListener("change", () => document.hidden || inbox.markNoticesSeen());
  if (!("serviceWorker" in navigator)) return;

  // Whoever opens the app sees there what a test, or a report on a tap, had to say.
  let openedAt = Date.now();
  const tidy = () => withWorker((worker) => tidyTray(worker, inbox, openedAt));
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    openedAt = Date.now();
    tidy();
  });
  // Each time, since Safari ignores the closing of a young notification.
  inbox.addEventListener("listing", tidy);
  const tidyOnProgress = whenChanged(tidy);
  inbox.addEventListener("change", () =>
    tidyOnProgress([...inbox.entries.values()].map(({ standing }) => standing.text)),
  );
  const tellWorker = whenChanged((/** @type {string[]} */ keys) => {
    store.drafted.update(() => (keys.length > 0 ? keys : undefined)).catch(console.warn);
    tidy();
  });
  drafts.addEventListener("change", () => tellWorker(draftedRequests()));
  // For each newcomer, since a sync that is under way has already read the outbox.
  const sync = whenChanged(
    (/** @type {string[]} */ unsent) => unsent.length > 0 && withWorker(sendLater),
  );
  inbox.addEventListener("change", () => sync(outbox.unsent));

  // An upgrade restarts the relay, so a new connection is the likeliest sign of one.
  const checkForUpdate = () => withWorker((worker) => worker.update());
  inbox.addEventListener("connect", checkForUpdate);
  setInterval(checkForUpdate, UPDATE_CHECK_MS);
  reloadWhenReplaced();
}

/**
 * Closes the prompts that have ended, or been answered or dismissed here, and corrects the reports.
 *
 * @param {ServiceWorkerRegistration} worker
 * @param {Inbox} inbox
 * @param {number} openedAt Whatever else was on show by then is closed too.
 */
async function tidyTray(worker, inbox, openedAt) {
  const drafted = draftedRequests();
  await closeWhere(worker, (note) => {
    if (!note.prompt) return note.shownAt < openedAt;
    const key = keyOf(note.prompt);
    const standing = inbox.entries.get(key)?.standing;
    const dealtWith = standing ? isOnItsWay(standing) : inbox.isHidden(key);
    // Its buttons would leave out what is being written on the card.
    const hasWords = drafted.includes(key);
    return dealtWith || hasWords || isStale(note, inbox.listing, inbox.listedAt);
  });
  await correctReports(worker, async (subject) => {
    const { tap, standing } = inbox.entries.get(keyOf(subject)) ?? {};
    return tap && standing && { tap, standing };
  });
}

/** A new version is loaded at the inbox, never over a card or a half-written answer. */
function reloadWhenReplaced() {
  let controlled = Boolean(navigator.serviceWorker.controller);
  const reloadAtInbox = async () => {
    await handsOff();
    if (currentRoute() === "" && !document.querySelector("input")) location.reload();
  };
  navigator.serviceWorker.addEventListener("controllerchange", () => {
    if (controlled) {
      router.addEventListener("navigate", reloadAtInbox);
      void reloadAtInbox();
    }
    controlled = true;
  });
}

/**
 * Upkeep fails offline, and is done again at the next connection.
 *
 * @param {(worker: ServiceWorkerRegistration) => Promise<unknown>} chore
 */
function withWorker(chore) {
  registration().then(chore).catch(console.warn);
}
