// Takes the page to where a tap on a notification leads. The worker says where by a message and in
// storage, since neither a message nor the address of a new window always arrives.

import { store } from "../device/store.js";
import { draftOf, saveDraft, withWords } from "./drafts.js";
import { currentRoute, go } from "./router.js";

/** @import { Inbox } from "../device/inbox.js" */
/** @import { Summons } from "../device/store.js" */

/** After this long, whoever opens the app has not come from that tap. */
const FRESH_MS = 60_000;

/** @param {Inbox} inbox */
export function obeySummons(inbox) {
  const check = async () => {
    const summons = document.hidden ? undefined : await store.summons.get();
    if (summons) await obey(summons, Date.now() - summons.at < FRESH_MS);
  };
  navigator.serviceWorker?.addEventListener("message", ({ data }) => obey(data, true));
  navigator.serviceWorker?.startMessages();
  document.addEventListener("visibilitychange", check);
  // The page may start before the worker has heard of the tap.
  inbox.addEventListener("connect", check);
  void check();
}

/**
 * @param {Summons} summons
 * @param {boolean} fresh
 */
function obey(summons, fresh) {
  const { route, typed } = summons;
  keepTyped(summons);
  // Drawing the same card anew would close its sheet, and lose the place in it.
  if (fresh && (typed || route !== `#${currentRoute()}`)) go(route);
  return store.summons.delete();
}

/** @param {Summons} summons */
function keepTyped({ route, typed, earlier }) {
  if (earlier) keepTyped(earlier);
  const key = route.replace("#card/", "");
  if (typed) saveDraft(key, { reply: withWords(draftOf(key).reply, typed) });
}
