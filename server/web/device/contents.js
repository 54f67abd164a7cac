// The cards that this device has fetched and verified. A card never changes, so each is fetched
// once. Fires `change`.

import { readBanner } from "../protocol/banner.js";
import { readCard } from "../protocol/card.js";
import { Unverified } from "../protocol/envelope.js";
import { isRefusal } from "./relay-error.js";
import { call, keyOf } from "./relay.js";
import { untilDone } from "./retry.js";
import { channelFor, store } from "./store.js";

/** @import { Banner } from "../protocol/banner.js" */
/** @import { Card } from "../protocol/card.js" */
/** @import { Subject } from "./relay.js" */

/**
 * @typedef {{ card: Card, banner: Banner, digest: string, bannerOnly?: boolean }} Opened
 * @typedef {Subject & { opened?: Opened, size?: number, wasSeen?: boolean }} Content
 *   Without `opened`, it is gone or didn't verify. `size` is the sealed card's, in bytes. `wasSeen`
 *   marks a notice that was pending while the app was on screen.
 */

export class Contents extends EventTarget {
  /** @type {Map<string, Content>} By request. */
  known = new Map();

  /** @type {Map<string, AbortSignal>} What has been asked for, and over which connection. */
  #asked = new Map();
  #queue = Promise.resolve();

  static async open() {
    const contents = new Contents();
    for (const kept of await store.contents.all()) contents.known.set(keyOf(kept), kept);
    store.contents.onChange((key) => contents.#reload(key).catch(console.warn));
    return contents;
  }

  /**
   * Fetches pending cards side by side, so that a big one holds up no other. Ended ones come one at
   * a time, so that a day's worth leaves the connection free.
   *
   * @param {{ pending: Subject[], ended: Subject[] }} wanted
   * @param {AbortSignal} signal
   */
  fetchMissing({ pending, ended }, signal) {
    /** @param {Subject} subject */
    const fetch = (subject) => untilDone(() => this.#fetch(subject, signal), signal, console.warn);
    for (const subject of pending) if (this.#claim(subject, signal)) void fetch(subject);
    for (const subject of ended) {
      if (this.#claim(subject, signal)) this.#queue = this.#queue.then(() => fetch(subject));
    }
  }

  /** @param {string} key */
  async markSeen(key) {
    const content = this.known.get(key);
    if (!content || content.wasSeen) return;
    content.wasSeen = true;
    // Another tab may have dismissed it.
    await store.contents
      .update(key, (kept) => kept && { ...kept, wasSeen: true })
      .catch(console.warn);
  }

  /** @param {(key: string, content: Content) => boolean} unwanted */
  async forget(unwanted) {
    for (const [key, content] of this.known) {
      if (!unwanted(key, content)) continue;
      this.known.delete(key);
      this.#asked.delete(key);
      await store.contents.delete(key);
    }
  }

  /**
   * Takes up a card that another tab has fetched, or marked as seen.
   *
   * @param {string} key
   */
  async #reload(key) {
    const [kept, known] = [await store.contents.get(key), this.known.get(key)];
    const isNews = kept && (!known?.opened || (kept.wasSeen && !known.wasSeen));
    if (!isNews) return;
    this.known.set(key, kept);
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {Subject} subject
   * @param {AbortSignal} signal
   * @returns {boolean} Whether it is the caller's to fetch.
   */
  #claim(subject, signal) {
    const key = keyOf(subject);
    if (this.known.has(key) || this.#asked.get(key) === signal) return false;
    this.#asked.set(key, signal);
    return true;
  }

  /**
   * @param {Subject} subject
   * @param {AbortSignal} signal
   */
  async #fetch({ host, request }, signal) {
    /** @type {Content} */
    const content = { host, request };
    try {
      const channel = await channelFor(content);
      const options = { me: channel.me, expect: isSealedContent, signal, retryForMs: Infinity };
      const sealed = await call("GET", `v1/device/requests/${keyOf(content)}/content`, options);
      const [{ card, digest }, banner] = await Promise.all([
        readCard(channel, sealed.card),
        readBanner(channel, sealed.banner),
      ]);
      if (banner.digest === digest) content.opened = { card, banner, digest };
      content.size = sealed.card.length;
    } catch (error) {
      if (!(error instanceof Unverified || isRefusal(error))) throw error;
    }
    if (content.opened) {
      await store.contents.update(keyOf(content), (kept) => kept ?? content).catch(console.warn);
    }
    this.known.set(keyOf(content), content);
    this.dispatchEvent(new Event("change"));
  }
}

/** @param {{ card?: unknown } | undefined} json */
const isSealedContent = (json) => typeof json?.card === "string";
