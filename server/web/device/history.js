// How requests ended, as this device learnt it. The relay forgets receipts after a day, so each one
// is kept here once it has been verified, and only the host's own later revision replaces it.

import { latestOf, readReceipt } from "../protocol/receipt.js";
import { relayNow } from "./clock.js";
import { keyOf } from "./relay.js";
import { channelFor, store } from "./store.js";

/** @import { Receipt } from "../protocol/receipt.js" */
/** @import { Item } from "./relay.js" */

/**
 * @typedef {object} Ending
 * @property {string} host
 * @property {string} request
 * @property {string} state
 * @property {string} [reason]
 * @property {number} at When it ended, by the relay's clock. If the relay has not said, when this
 *   device learnt of it.
 * @property {Receipt} [receipt] The latest that it has verified.
 * @property {string} [update] The last of the item's updates that it has verified, still sealed.
 * @property {boolean} [lacksFirst] It has not verified the item's own `receipt`, only updates.
 *
 * @typedef {object} History
 * @property {Map<string, Ending>} endings By request.
 * @property {Map<string, number>} hidden When each request was dismissed, cleared or found too old.
 *   The relay may go on listing it, and that must not bring it back.
 */

/** The state of a request that the relay no longer knows. */
export const FORGOTTEN = "forgotten";
/** The reason for that state, if the relay has stopped telling this device of the request's host. */
export const REVOKED = "revoked";

const DAY_MS = 24 * 3_600_000;
export const LIMITS = { requests: 200, days: 7, mebibytes: 4 };
/** A request is pending for a week at most, and the relay lists it for another. */
const HIDDEN_FOR_MS = 15 * DAY_MS;

/** @returns {History} */
export const emptyHistory = () => ({ endings: new Map(), hidden: new Map() });

export const loadHistory = async () => (await store.history.get()) ?? emptyHistory();

/**
 * Whether an item tells more than is known.
 *
 * @param {Item} item
 * @param {Ending | undefined} known
 */
export function isNews({ state, receipt, update }, known) {
  if (state === "pending") return false;
  if (!known || (update !== undefined && update !== known.update)) return true;
  if (receipt !== undefined && !hasFirst(known)) return true;
  return !known.receipt && known.state === FORGOTTEN && state !== FORGOTTEN;
}

/** @param {Ending | undefined} ending */
const hasFirst = (ending) => Boolean(ending?.receipt && !ending.lacksFirst);

/**
 * Verifies the receipts of items that have ended, and keeps what is new.
 *
 * @param {Item[]} items
 */
export async function recordEndings(items) {
  const opened = await Promise.all(items.map(withReceipts));
  return change(({ endings }) => {
    for (const { item, first, update } of opened) {
      const known = endings.get(keyOf(item));
      if (!isNews(item, known)) continue;
      const { host, request, state, reason } = known?.receipt ? known : item;
      // At a tie the item's own `receipt` counts, whenever it was verified.
      const byRank = hasFirst(known) ? [known?.receipt, first] : [first, known?.receipt];
      const at = item.ended_at ?? known?.at ?? relayNow();
      endings.set(keyOf(item), {
        ...{ host, request, state, reason, at },
        receipt: latestOf([...byRank, update]),
        update: update ? item.update : known?.update,
        lacksFirst: !first && !hasFirst(known),
      });
    }
  });
}

/** @param {Item} item */
async function withReceipts(item) {
  /** @param {string | undefined} sealed */
  const open = async (sealed) => (sealed ? readReceipt(await channelFor(item), sealed) : undefined);
  return { item, first: await open(item.receipt), update: await open(item.update) };
}

/** @param {string[]} keys */
export function hide(keys) {
  return change(({ endings, hidden }) => {
    for (const [key, at] of hidden) if (Date.now() - at > HIDDEN_FOR_MS) hidden.delete(key);
    for (const key of keys) {
      endings.delete(key);
      hidden.set(key, Date.now());
    }
  });
}

/** @param {string} host */
export function forgetHistoryOf(host) {
  return change(({ endings, hidden }) => {
    for (const map of [endings, hidden]) {
      for (const key of map.keys()) if (key.startsWith(`${host}/`)) map.delete(key);
    }
  });
}

/**
 * The requests that have to go. Those that nobody decided, such as a notice that got no reply, are
 * counted apart, so that they never displace a decision.
 *
 * @param {{ key: string, at: number, size: number, decided: boolean }[]} ended Newest first.
 * @param {number} now
 */
export function pastLimits(ended, now) {
  return [true, false].flatMap((decided) => {
    let bytes = 0;
    return ended
      .filter((one) => one.decided === decided)
      .filter(({ at, size }, position) => {
        bytes += size;
        const tooMany = position >= LIMITS.requests || bytes > LIMITS.mebibytes * 2 ** 20;
        return tooMany || now - at > LIMITS.days * DAY_MS;
      })
      .map(({ key }) => key);
  });
}

/**
 * @param {(history: History) => void} edit
 * @returns {Promise<History>}
 */
function change(edit) {
  return store.history.update((history = emptyHistory()) => {
    edit(history);
    return history;
  });
}
