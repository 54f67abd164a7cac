// Fetches the endings that came while this device was not looking, and that the relay doesn't list
// unasked. The history alone can't tell whether there are any: the worker records single endings, and
// a page may be closed half-way. So the last list with nothing missing before it is remembered.

import { fetchListing, keyOf } from "./relay.js";
import { store, whoAmI } from "./store.js";

/** @import { Item, Listing } from "./relay.js" */

const USUAL_LENGTH = 20;
const LONGER_LENGTHS = [100, 500];

/**
 * @param {Listing} listing The relay's usual one, whose endings have been recorded.
 * @param {(items: Item[]) => Promise<void>} record
 * @param {AbortSignal} signal
 */
export async function catchUp(listing, record, signal) {
  const known = new Set(await store.caughtUp.get());
  let [marks, length] = [marksOf(listing), USUAL_LENGTH];
  for (const ended of LONGER_LENGTHS) {
    if (marks.length < length || marks.some((mark) => known.has(mark))) break;
    const longer = await fetchListing(await whoAmI(), { ended, signal, retryForMs: Infinity });
    await record(longer.items);
    [marks, length] = [marksOf(longer), ended];
  }
  await store.caughtUp.put(marksOf(listing));
}

/**
 * An update moves its request to the top of the list, so only one that is unchanged marks a place in it.
 *
 * @param {Listing} listing
 */
const marksOf = ({ items }) =>
  items
    .filter(({ state }) => state !== "pending")
    .map((item) => `${keyOf(item)} ${item.update?.slice(-32)}`);
