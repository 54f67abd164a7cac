// The page's live copy of what must reach the relay: taps and departures. While the page is open it
// sends them all, whoever made them, since that tab or the worker may be gone. Fires `change`.

import { sendDepartures } from "./departures.js";
import { LABELS } from "./notification.js";
import { hasCode } from "./relay-error.js";
import { keyOf } from "./relay.js";
import { untilDone } from "./retry.js";
import { store } from "./store.js";
import { isOutgoing } from "./tap-state.js";
import { recordTap, sendTap, withdrawTap } from "./taps.js";

/** @import { Response } from "../protocol/card.js" */
/** @import { Departure } from "./departures.js" */
/** @import { Opened } from "./contents.js" */
/** @import { Subject } from "./relay.js" */
/** @import { RetryOptions } from "./retry.js" */
/** @import { Tap } from "./tap-state.js" */

/** The Background Sync that empties the outbox once the app has been closed. */
export const SYNC_TAG = "taps";

/**
 * Asks for that Background Sync, in the browsers that have it. They grant one only while a page is open.
 *
 * @param {ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } }} worker
 */
export async function sendLater(worker) {
  // A person may have turned it off, and then the next push or opening does the sending.
  await worker.sync?.register(SYNC_TAG).catch(() => {});
}

export class Outbox extends EventTarget {
  /** @type {Map<string, Tap>} By request, in every state. */
  taps = new Map();
  /** @type {Departure[]} */
  departures = [];
  /** Whether the departures wait for an upgrade of the relay. */
  relayIsTooOld = false;

  /** @type {Map<string, AbortController>} What is being sent. */
  #senders = new Map();

  static async open() {
    const outbox = new Outbox();
    for (const source of [store.taps, store.departures]) source.onChange(() => outbox.load());
    await outbox.load();
    return outbox;
  }

  /** Names each thing that has yet to reach the relay. */
  get unsent() {
    return [...this.#senders.keys()];
  }

  /**
   * Resolves once the answer is safely stored.
   *
   * @param {Subject} subject
   * @param {Opened} opened
   * @param {Response} response
   */
  async answer(subject, { card, banner, bannerOnly }, response) {
    const label = card.choices.find(({ id }) => id === response.choice)?.label ?? LABELS.reply;
    const via = bannerOnly ? "banner" : "card";
    await recordTap(subject, { banner, via, label, askedAt: card.created_at }, response);
    await this.load();
  }

  /** @param {Subject} subject */
  async withdraw(subject) {
    const tap = this.taps.get(keyOf(subject));
    const withdrawn = tap && (await withdrawTap(tap));
    await this.load();
    if (!withdrawn) throw new Error("The answer may have left, and can no longer be withdrawn.");
  }

  /** Reads the store again. A page that was asleep may have missed the news of a change. */
  async load() {
    const [taps, departures = []] = await Promise.all([store.taps.all(), store.departures.get()]);
    this.taps = new Map(taps.map((tap) => [keyOf(tap), tap]));
    this.departures = departures;
    if (departures.length === 0) this.relayIsTooOld = false;

    /** @type {Map<string, (retry: RetryOptions) => Promise<void>>} */
    const due = new Map();
    for (const tap of taps.filter(isOutgoing)) due.set(tap.sealed, (retry) => sendTap(tap, retry));
    for (const { host, since } of departures) due.set(`${host} ${since}`, sendDepartures);
    this.#sendOnly(due);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Map<string, (retry: RetryOptions) => Promise<void>>} due */
  #sendOnly(due) {
    for (const [id, sender] of this.#senders) {
      if (due.has(id)) continue;
      sender.abort();
      this.#senders.delete(id);
    }
    for (const [id, send] of due) {
      if (this.#senders.has(id)) continue;
      const sender = new AbortController();
      this.#senders.set(id, sender);
      const { signal } = sender;
      const onFault = (/** @type {unknown} */ error) => {
        if (hasCode(error, "too_old")) this.relayIsTooOld = true;
        else console.warn(error);
      };
      void untilDone(() => send({ signal, retryForMs: Infinity }), signal, onFault);
    }
  }
}
