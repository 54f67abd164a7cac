// The page's live copy of the inbox and its history. It starts from what is stored, so it works
// offline, and then follows the relay by long polls. Every card in it has been verified.
//
// Events: `change` whenever anything may have changed, `listing` for each reply from the relay, and
// `connect` when the relay is reached anew.

import { resultOf } from "../protocol/receipt.js";
import { bannerCard } from "./banner-card.js";
import { catchUp } from "./catch-up.js";
import { loadClock, relayNow } from "./clock.js";
import { Contents } from "./contents.js";
import {
  FORGOTTEN,
  REVOKED,
  emptyHistory,
  hide,
  isNews,
  loadHistory,
  pastLimits,
  recordEndings,
} from "./history.js";
import { computerAmong, fullName } from "./namesakes.js";
import { isRefusal } from "./relay-error.js";
import { fetchItem, fetchListing, keyOf } from "./relay.js";
import { untilDone } from "./retry.js";
import { isNotice, isUndecided, isWaiting, linkRepostings, repeatedNotices } from "./sections.js";
import { standingOf } from "./standing.js";
import { store, whoAmI } from "./store.js";
import { isOutgoing } from "./tap-state.js";
import { forgetTap } from "./taps.js";

/** @import { Opened } from "./contents.js" */
/** @import { Ending } from "./history.js" */
/** @import { Outbox } from "./outbox.js" */
/** @import { Item, Listing, Subject } from "./relay.js" */
/** @import { Standing } from "./standing.js" */
/** @import { PairedHost } from "./store.js" */
/** @import { Tap } from "./tap-state.js" */

/**
 * @typedef {object} Entry All that is known of one request.
 * @property {string} host
 * @property {string} request
 * @property {string} key
 * @property {Opened} [opened] Left out while it is loading, and if it is gone or didn't verify.
 * @property {boolean} loading
 * @property {boolean} [wasSeen] Whether it is a notice that was pending while the app was on screen.
 * @property {Ending} [ending] Left out while it is pending.
 * @property {Tap} [tap]
 * @property {Standing} standing
 * @property {string} [successor] The request that stands for the same prompt, if its host asked again.
 */

/** As long as the relay keeps receipts. */
const RECEIPT_MAY_COME_MS = 24 * 3_600_000;

export class Inbox extends EventTarget {
  /** @type {PairedHost[]} */
  hosts = [];
  /** @type {"connecting" | "live" | "offline"} */
  connection = "connecting";
  /** Why the connection is `offline`. */
  trouble = "";
  /** @type {Listing} */
  listing = { hosts: [], items: [] };
  /** `listing` is at least as new as this time. */
  listedAt = 0;
  /** @type {Map<string, Entry>} By request, oldest first. */
  entries = new Map();

  #history = emptyHistory();
  /** @type {Set<string>} The unlisted requests asked after over this connection. */
  #lookedUp = new Set();
  /** @type {Listing | undefined} The relay's last, with hosts that another tab may be pairing. */
  #unfiltered;
  #following = new AbortController();
  #outbox;
  #contents;

  /**
   * @param {Outbox} outbox
   * @param {Contents} contents
   */
  constructor(outbox, contents) {
    super();
    this.#outbox = outbox;
    this.#contents = contents;
  }

  /** @param {Promise<Outbox>} openingOutbox */
  static async open(openingOutbox) {
    const [outbox, contents, hosts, history, listing] = await Promise.all([
      openingOutbox,
      Contents.open(),
      store.hosts.all(),
      loadHistory(),
      store.listing.get(),
      loadClock(),
    ]);
    const inbox = new Inbox(outbox, contents);
    inbox.hosts = hosts;
    inbox.#history = history;
    await inbox.#adopt(listing ?? inbox.listing);
    for (const source of [outbox, contents]) {
      source.addEventListener("change", () => inbox.#changed());
    }
    store.hosts.onChange(() => inbox.connect());
    store.history.onChange(async () => {
      inbox.#history = await loadHistory();
      inbox.#changed();
    });
    // Cards expire, and receipts become overdue, with no word from the relay.
    setInterval(() => inbox.#changed(), 1000);
    return inbox;
  }

  /** The prompts that still need this person, oldest first. */
  get waiting() {
    return [...this.entries.values()].filter(isWaiting);
  }

  /** The hosts that the relay no longer lists. Their keys stay until the person lets them go. */
  get revoked() {
    if (this.connection !== "live") return [];
    return this.hosts.filter(({ id }) => !this.listing.hosts.includes(id));
  }

  /** @param {string} id */
  nameOf(id) {
    return fullName(computerAmong(this.hosts, id));
  }

  /**
   * Whether a request has been dismissed or cleared. A tap that came later brings it back.
   *
   * @param {string} key
   */
  isHidden(key) {
    const [hiddenAt, tap] = [this.#history.hidden.get(key), this.#outbox.taps.get(key)];
    return hiddenAt !== undefined && !(tap && (isOutgoing(tap) || tap.since > hiddenAt));
  }

  /** For while the app is on screen. Only a notice that ends unseen goes into the history. */
  markNoticesSeen() {
    if (this.connection !== "live") return;
    for (const entry of this.entries.values()) {
      if (isNotice(entry) && !entry.ending) void this.#contents.markSeen(entry.key);
    }
  }

  /**
   * Takes requests off this device, with their cards and taps. No other device is affected. Their
   * earlier postings and repeated notices go too, or one would show again once its successor has gone.
   *
   * @param {string[]} keys
   */
  async remove(keys) {
    const entries = [...this.entries.values()];
    const earlier = entries.filter(({ successor }) => successor && keys.includes(successor));
    const all = [...keys, ...[...earlier, ...repeatedNotices(entries)].map(({ key }) => key)];
    if (all.length > 0) this.#history = await hide(all);
    this.#changed();
    await this.#contents.forget((key, { host }) => this.isHidden(key) || !this.#isMine(host));
    for (const [key, tap] of this.#outbox.taps) if (this.isHidden(key)) await forgetTap(tap);
  }

  /**
   * Connects, or starts over without waiting for a poll that has slept through a change of network.
   *
   * @param {Subject} [wanted] A request whose card is to be fetched beside the listing, not after it.
   */
  async connect(wanted) {
    this.#following.abort();
    this.#lookedUp.clear();
    const { signal } = (this.#following = new AbortController());
    if (wanted && this.#isMine(wanted.host) && !this.isHidden(keyOf(wanted))) {
      this.#contents.fetchMissing({ pending: [wanted], ended: [] }, signal);
    }
    [this.hosts, this.#history] = await Promise.all([store.hosts.all(), loadHistory()]);
    this.connection = "connecting";
    const follow = async () => {
      do await this.#refresh(signal);
      while (this.listing.hosts.length > 0);
    };
    if (this.hosts.length > 0) void untilDone(follow, signal, (error) => this.#lost(error));
    // While the relay's reply is on its way.
    await this.#outbox.load();
    await this.#trim();
  }

  /** @param {AbortSignal} signal */
  async #refresh(signal) {
    const askedAt = Date.now();
    const after = this.connection === "live" ? this.#unfiltered : undefined;
    const onTrouble = (/** @type {Error} */ error) => this.#lost(error);
    const options = { after, signal, onTrouble, retryForMs: Infinity };
    const listing = await fetchListing(await whoAmI(), options);
    this.hosts = await store.hosts.all();
    signal.throwIfAborted();
    const reachedAnew = this.connection !== "live";
    await this.#adopt(listing);
    this.#unfiltered = listing;
    this.listedAt = askedAt;
    this.connection = "live";
    this.#changed();
    this.dispatchEvent(new Event("listing"));
    if (reachedAnew) this.dispatchEvent(new Event("connect"));

    this.#fetchCards(signal);
    this.#lookUpUnlisted(signal);
    if (listing === after) return;
    void untilDone(() => this.#catchUp(listing, signal), signal, console.warn);
    await store.listing.put(this.listing);
    await this.#trim();
  }

  /** @param {Listing} listing */
  async #adopt(listing) {
    await this.#learn(listing.items);
    this.listing = { ...listing, items: listing.items.filter(({ host }) => this.#isMine(host)) };
    this.#changed();
  }

  /** @param {Item[]} items */
  async #learn(items) {
    const news = items.filter((item) => {
      const key = keyOf(item);
      const wanted = this.#isMine(item.host) && !this.isHidden(key);
      return wanted && isNews(item, this.#history.endings.get(key));
    });
    if (news.length > 0) this.#history = await recordEndings(news);
  }

  /**
   * @param {Listing} listing
   * @param {AbortSignal} signal
   */
  async #catchUp(listing, signal) {
    await catchUp(listing, (items) => this.#learn(items), signal);
    this.#changed();
    this.#fetchCards(signal);
  }

  /**
   * Asks after each request that has dropped off the relay's list while its outcome was unknown.
   *
   * @param {AbortSignal} signal
   */
  #lookUpUnlisted(signal) {
    const listed = new Set(this.listing.items.map(keyOf));
    for (const [key, subject] of [...this.#contents.known, ...this.#outbox.taps]) {
      const ending = this.#history.endings.get(key);
      const settled = ending && isSettled(ending);
      if (settled || listed.has(key) || this.isHidden(key) || this.#lookedUp.has(key)) continue;
      this.#lookedUp.add(key);
      void untilDone(() => this.#lookUp(subject, signal), signal, console.warn);
    }
  }

  /**
   * @param {Subject} subject
   * @param {AbortSignal} signal
   */
  async #lookUp({ host, request }, signal) {
    const options = { signal, retryForMs: Infinity };
    const item = await fetchItem(await whoAmI(), { host, request }, options).catch((error) => {
      if (!isRefusal(error)) throw error;
      const reason = this.listing.hosts.includes(host) ? undefined : REVOKED;
      return { host, request, state: FORGOTTEN, reason };
    });
    if (item.state === "pending") this.#lookedUp.delete(keyOf(item));
    await this.#learn([item]);
    this.#changed();
  }

  /** @param {AbortSignal} signal */
  #fetchCards(signal) {
    const entries = [...this.entries.values()];
    const pending = entries.filter(({ ending }) => !ending);
    const ended = entries.filter(({ ending }) => ending).reverse();
    this.#contents.fetchMissing({ pending, ended }, signal);
  }

  /** Keeps the history within its limits. Which of them a request counts against, only its card says. */
  #trim() {
    const ended = [...this.entries.values()].flatMap((entry) => {
      const { key, ending, loading } = entry;
      const size = this.#contents.known.get(key)?.size ?? 0;
      return ending && !loading ? { key, at: ending.at, size, decided: !isUndecided(entry) } : [];
    });
    ended.sort((one, other) => other.at - one.at);
    return this.remove(pastLimits(ended, relayNow()));
  }

  /**
   * @param {Subject} subject
   * @param {Item} [listed]
   * @returns {Entry}
   */
  #entryOf({ host, request }, listed) {
    const key = keyOf({ host, request });
    const [tap, content] = [this.#outbox.taps.get(key), this.#contents.known.get(key)];
    const recorded = this.#history.endings.get(key);
    // A device that was revoked and is paired again gets its pending requests back.
    const ending = listed && recorded?.state === FORGOTTEN ? undefined : recorded;
    const unverified = content && !ending;
    const fallback = tap && !unverified ? bannerCard(tap, this.nameOf(host)) : undefined;
    const opened = content?.opened ?? fallback;
    const expired = opened && relayNow() >= opened.card.expires_at;
    const known = { item: ending, receipt: ending?.receipt, tap, card: opened?.card, expired };
    const standing = standingOf(known, Date.now());
    const [loading, wasSeen] = [!content && !opened, content?.wasSeen];
    return { host, request, key, opened, loading, wasSeen, ending, tap, standing };
  }

  /** @param {string} host */
  #isMine(host) {
    return this.hosts.some(({ id }) => id === host);
  }

  /** @param {unknown} error */
  #lost(error) {
    this.connection = "offline";
    this.trouble = error instanceof Error ? error.message : String(error);
    this.#changed();
  }

  #changed() {
    const pending = this.listing.items.filter(({ state }) => state === "pending");
    const listed = new Map(pending.map((item) => [keyOf(item), item]));
    /** @type {Map<string, Subject>} */
    const subjects = new Map();
    for (const source of [this.#history.endings, listed, this.#outbox.taps]) {
      for (const [key, subject] of source) subjects.set(key, subject);
    }
    const entries = [...subjects]
      .filter(([key, { host }]) => this.#isMine(host) && !this.isHidden(key))
      .map(([key, subject]) => this.#entryOf(subject, listed.get(key)))
      .sort((one, other) => askedAt(one) - askedAt(other));
    linkRepostings(entries);
    this.entries = new Map(entries.map((entry) => [entry.key, entry]));
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * Whether its host has no more to say of it. One that went offline may yet.
 *
 * @param {Ending} ending
 */
function isSettled({ state, reason, at, receipt }) {
  if (receipt) return receipt.outcome !== "sent" && resultOf(receipt)?.state !== "running";
  const receiptIsDue = state === "answered" || reason === "host_gone";
  return !receiptIsDue || relayNow() - at > RECEIPT_MAY_COME_MS;
}

/** @param {Entry} entry */
const askedAt = ({ opened, ending }) =>
  opened?.card.created_at ?? ending?.at ?? Number.MAX_SAFE_INTEGER;
