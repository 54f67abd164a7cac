// What this browser keeps, in IndexedDB, where the page and the service worker both reach it. A
// write is on disk by the time its promise resolves, and every tab then hears of it.

import { Channel } from "../protocol/envelope.js";
import { HOME } from "./home.js";
import { computerAmong } from "./namesakes.js";
import { announce, onWrite } from "./store-news.js";

/** @import { Sweep } from "../protocol/banner.js" */
/** @import { Host, Identity } from "../protocol/keys.js" */
/** @import { Departure } from "./departures.js" */
/** @import { Content } from "./contents.js" */
/** @import { History } from "./history.js" */
/** @import { Order } from "./orders.js" */
/** @import { Joining } from "./pairing.js" */
/** @import { Listing, Subject } from "./relay.js" */
/** @import { Tap } from "./tap-state.js" */

/**
 * @typedef {Host & { deviceName: string, pairing?: string, pairedAt?: number }} PairedHost
 *   Version 0.1.0 kept neither the pairing's id nor its time.
 * @typedef {{ route: string, typed?: string, earlier?: Summons }} Summons `typed` is a reply that
 *   could not be sent. `earlier` has one too, which no page has taken up yet.
 */

const TABLES = /** @type {const} */ (["cells", "hosts", "contents", "taps", "sweeps"]);

/** @type {Promise<IDBDatabase> | undefined} */
let connection;

/** @returns {Promise<IDBDatabase>} */
function connect() {
  return new Promise((resolve, reject) => {
    // Two relays may share an origin, under different paths.
    const opening = indexedDB.open(`wristpass ${HOME}`, 1);
    opening.onupgradeneeded = () =>
      TABLES.forEach((name) => opening.result.createObjectStore(name));
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const database = opening.result;
      database.onclose = database.onversionchange = () => {
        database.close();
        connection = undefined;
      };
      resolve(database);
    };
  });
}

/** @template T */
class Table {
  /** @param {typeof TABLES[number]} name */
  constructor(name) {
    this.name = name;
  }

  /**
   * @param {string} key
   * @returns {Promise<T | undefined>}
   */
  get(key) {
    return this.#transact("readonly", (table) => table.get(key));
  }

  /** @returns {Promise<T[]>} */
  all() {
    return this.#transact("readonly", (table) => table.getAll());
  }

  /**
   * @param {string} key
   * @param {T} value
   */
  async put(key, value) {
    await this.#write(key, (table) => table.put(value, key));
  }

  /**
   * Reads and writes in one transaction, so that no other tab or worker comes between.
   *
   * @template {T | undefined} Changed
   * @param {string} key
   * @param {(value: T | undefined) => Changed} change Gives `undefined` to leave no value.
   * @returns {Promise<Changed>}
   */
  async update(key, change) {
    /** @type {Changed | undefined} */
    let changed;
    await this.#write(key, (table) => {
      const reading = table.get(key);
      reading.onsuccess = () => {
        changed = change(reading.result);
        if (changed === undefined) table.delete(key);
        else table.put(changed, key);
      };
      return reading;
    });
    return /** @type {Changed} */ (changed);
  }

  /** @param {string} key */
  async delete(key) {
    await this.#write(key, (table) => table.delete(key));
  }

  /**
   * Calls `listener` after each write, whoever made it.
   *
   * @param {(key: string) => unknown} listener
   * @param {AbortSignal} [signal]
   */
  onChange(listener, signal) {
    onWrite(({ table, key }) => table === this.name && listener(key), signal);
  }

  /**
   * @param {string} key
   * @param {(table: IDBObjectStore) => IDBRequest} work
   */
  async #write(key, work) {
    await this.#transact("readwrite", work);
    announce({ table: this.name, key });
  }

  /**
   * Safari is known to lose a sleeping page's connection without a word. A transaction that failed
   * has changed nothing, so it gets a second try on a new connection.
   *
   * @template R
   * @param {IDBTransactionMode} mode
   * @param {(table: IDBObjectStore) => IDBRequest<R>} work
   */
  #transact(mode, work) {
    return this.#attempt(mode, work).catch(() => {
      connection = undefined;
      return this.#attempt(mode, work);
    });
  }

  /**
   * @template R
   * @param {IDBTransactionMode} mode
   * @param {(table: IDBObjectStore) => IDBRequest<R>} work
   * @returns {Promise<R>}
   */
  async #attempt(mode, work) {
    const database = await (connection ??= connect());
    const transaction = database.transaction(this.name, mode, { durability: "strict" });
    const request = work(transaction.objectStore(this.name));
    return new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  }
}

/**
 * A single stored value.
 *
 * @template T
 */
class Cell {
  /** @type {Table<T>} */
  #table = new Table("cells");

  /** @param {string} key */
  constructor(key) {
    this.key = key;
  }

  get() {
    return this.#table.get(this.key);
  }

  /** @param {T} value */
  put(value) {
    return this.#table.put(this.key, value);
  }

  /**
   * @template {T | undefined} Changed
   * @param {(value: T | undefined) => Changed} change
   */
  update(change) {
    return this.#table.update(this.key, change);
  }

  delete() {
    return this.#table.delete(this.key);
  }

  /**
   * @param {() => unknown} listener
   * @param {AbortSignal} [signal]
   */
  onChange(listener, signal) {
    this.#table.onChange((key) => key === this.key && listener(), signal);
  }
}

export const store = {
  identity: /** @type {Cell<Identity>} */ (new Cell("identity")),
  /** The pairings under way, so that a reload carries on with them. Version 0.2.0 kept just one. */
  joining: /** @type {Cell<Joining | Joining[]>} */ (new Cell("joining")),
  /** Oldest first, until the relay has them. */
  departures: /** @type {Cell<Departure[]>} */ (new Cell("departures")),
  /** How far the relay's clock is ahead of this device's. */
  clockOffset: /** @type {Cell<number>} */ (new Cell("clockOffset")),
  /** The inbox as last seen, for when the relay is out of reach. */
  listing: /** @type {Cell<Listing>} */ (new Cell("listing")),
  /** Where the last tap on a notification leads, until a page has gone there. */
  summons: /** @type {Cell<Summons & { at: number }>} */ (new Cell("summons")),
  history: /** @type {Cell<History>} */ (new Cell("history")),
  /** The ended items of the last inbox before which the history lacks nothing. */
  caughtUp: /** @type {Cell<string[]>} */ (new Cell("caughtUp")),
  /** The last requests whose pushes said that they are notices. */
  notices: /** @type {Cell<(Subject & { seq: number })[]>} */ (new Cell("notices")),
  /** The requests on whose cards something has been typed. The worker can't read the drafts. */
  drafted: /** @type {Cell<string[]>} */ (new Cell("drafted")),
  orders: /** @type {Cell<Order[]>} */ (new Cell("orders")),
  pushOff: /** @type {Cell<boolean>} */ (new Cell("pushOff")),
  /** Why the inbox no longer suggests installing the app. */
  install: /** @type {Cell<"done" | "declined">} */ (new Cell("install")),
  /** The owner has asked for Allow and Reply on notifications, where they need no unlock. */
  quickAllow: /** @type {Cell<boolean>} */ (new Cell("quickAllow")),
  hosts: /** @type {Table<PairedHost>} */ (new Table("hosts")),
  /** By host. */
  sweeps: /** @type {Table<Sweep>} */ (new Table("sweeps")),
  /** By request. */
  contents: /** @type {Table<Content>} */ (new Table("contents")),
  /** By request. */
  taps: /** @type {Table<Tap>} */ (new Table("taps")),
};

export async function whoAmI() {
  const me = await store.identity.get();
  if (!me) throw new Error("This browser isn't paired. Run `wristpass pair --web`.");
  return me;
}

/** @param {{ host: string }} subject */
export const computerOf = async ({ host }) => computerAmong(await store.hosts.all(), host);

/** @param {Subject} subject */
export async function channelFor(subject) {
  const host = await store.hosts.get(subject.host);
  if (!host) throw new Error("This browser isn't paired with the computer that asks.");
  return new Channel(await whoAmI(), host, subject.request);
}
