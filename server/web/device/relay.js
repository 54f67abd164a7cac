// The relay's HTTP API, as this device uses it. Every call goes through `call`, and is repeated as
// retry.js says. Nothing in a reply is trusted unless it is sealed.

import { setClock } from "./clock.js";
import { HOME } from "./home.js";
import { errorFrom, hasCode, signedOut, unreachable } from "./relay-error.js";
import { firstResult } from "./retry.js";
import { demandsSignIn, signIn } from "./sign-in.js";

/** @import { RetryOptions, Try } from "./retry.js" */

/**
 * @typedef {{ host: string, request: string }} Subject
 *
 * @typedef {object} Item
 * @property {string} host
 * @property {string} request
 * @property {string} state
 * @property {string} [reason]
 * @property {string} [answered_by]
 * @property {number} [ended_at]
 * @property {string} [receipt] The first that settled the request. It never changes.
 * @property {string} [update] Another receipt, which may change.
 *
 * @typedef {{ version?: string, hosts: string[], items: Item[] }} Listing
 *
 * @typedef {object} Call
 * @property {{ token: string }} [me]
 * @property {object} [body]
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {boolean} [poll] Asks the relay to hold its reply until there is news.
 * @property {(json: any) => boolean} [expect] Tells the relay's reply from a captive portal's.
 */

/** Short, so that a connection that has died without a word shows within seconds. */
const POLL_WAIT_S = 3;

/**
 * A page can't ask for a new connection, and over HTTP/2 all its calls share one. But Chromium keeps
 * calls with and without credentials on separate connections, so tries take turns between the two.
 * The first in this list is the one that last got a reply.
 *
 * @type {[RequestCredentials, RequestCredentials]}
 */
const POOLS = ["same-origin", "omit"];
/** Behind a proxy that signs in by cookie, only a call with credentials gets through. */
let needsCookie = false;

/**
 * Names a request in a path, in storage and in the address bar.
 *
 * @param {Subject} subject
 */
export const keyOf = ({ host, request }) => `${host}/${request}`;

/**
 * @param {"GET" | "PUT" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {Call & RetryOptions} [options]
 * @returns {Promise<any>} The reply's JSON, or `undefined` for a 204.
 */
export function call(method, path, options = {}) {
  const { me, body, query, poll, expect = () => true, ...retry } = options;
  const headers = new Headers();
  if (me) headers.set("Authorization", `Bearer ${me.token}`);
  if (body) headers.set("Content-Type", "application/json");
  /** @type {RequestInit} */
  const init = {
    ...{ method, headers, body: body && JSON.stringify(body) },
    ...{ cache: "no-store", redirect: "manual" },
  };
  const pools = /** @type {typeof POOLS} */ ([...POOLS]);

  /**
   * @param {Try} one
   * @returns {Promise<any>}
   */
  async function attempt(one) {
    const { first, signal, onProgress } = one;
    const credentials = needsCookie ? "same-origin" : (first ? pools : pools.reverse())[0];
    // A repeat is to show at once whether the relay is there.
    const url = urlOf(path, { ...query, wait: poll && first ? POLL_WAIT_S : undefined });
    const request = new Request(url, { ...init, credentials, signal });
    const { response, receivedAt, json } = await exchange(request, onProgress).catch(() => {
      throw unreachable();
    });
    // A proxy or a captive portal may be speaking, and its word must not cost anyone a tap.
    if (demandsSignIn(response, json)) {
      needsCookie = true;
      if (credentials === "omit") return attempt(one);
      signIn.note(true);
      throw signedOut();
    }
    const isRelays = response.ok ? json !== null && expect(json) : typeof json?.code === "string";
    if (!isRelays) throw unreachable();
    signIn.note(false);
    if (credentials !== POOLS[0]) POOLS.reverse();
    setClock(response.headers.get("Date"), receivedAt);
    if (!response.ok) throw errorFrom(path, json, response);
    return json;
  }
  return firstResult(attempt, { ...retry, waitMs: poll ? 1000 * POLL_WAIT_S : 0 });
}

/**
 * @param {{ token: string }} me
 * @param {RetryOptions & { after?: Listing, ended?: number }} options
 *   With `after`, it waits a few seconds for a change, and gives that same listing if none comes.
 * @returns {Promise<Listing>}
 */
export async function fetchListing(me, { after, ended, ...retry }) {
  const poll = after !== undefined;
  const query = poll ? { version: after.version, brief: true } : { ended };
  /** @param {Partial<Listing> | undefined} json */
  const expect = (json) =>
    json === undefined ? poll : Array.isArray(json?.hosts) && Array.isArray(json.items);
  try {
    return (await call("GET", "v1/device/inbox", { me, query, poll, expect, ...retry })) ?? after;
  } catch (error) {
    // That is what a device with no host left is told.
    if (hasCode(error, "unauthorized")) return { hosts: [], items: [] };
    throw error;
  }
}

/**
 * One request's item. A poll waits a few seconds for its receipt, or with `updates` for either that
 * or an update.
 *
 * @param {{ token: string }} me
 * @param {Subject} subject
 * @param {RetryOptions & { poll?: boolean, updates?: true }} options
 * @returns {Promise<Item>}
 */
export function fetchItem(me, subject, { updates, ...options }) {
  /** @param {Partial<Item> | undefined} json */
  const expect = (json) => json?.request === subject.request;
  return call("GET", `v1/device/requests/${keyOf(subject)}`, {
    me,
    query: { updates },
    expect,
    ...options,
  });
}

/**
 * @param {string} path
 * @param {NonNullable<Call["query"]>} query
 */
function urlOf(path, query) {
  const url = new URL(path, HOME);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

/**
 * @param {Request} request
 * @param {Try["onProgress"]} onProgress
 */
async function exchange(request, onProgress) {
  const response = await fetch(request);
  const receivedAt = Date.now();
  const reader = response.body?.getReader();
  const chunks = [];
  for (let bytes = 0; reader;) {
    onProgress(bytes);
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
    bytes += value.length;
  }
  const json = response.status === 204 ? undefined : parsed(await new Blob(chunks).text());
  return { response, receivedAt, json };
}

/**
 * @param {string} text
 * @returns {any} `null` unless it is JSON.
 */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
