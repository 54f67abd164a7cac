// The service worker: it keeps one whole version of the app for use offline, shows pushes, and
// answers from notifications. The relay links this and its imports into one classic script. It writes
// a hash of all the files in place of BUILD's value, so an upgraded relay serves a different worker,
// which then replaces this one.

import { HOME } from "./device/home.js";
import { SYNC_TAG } from "./device/outbox.js";
import { store } from "./device/store.js";
import { inTurn, subscribe } from "./device/subscription.js";
import { onClick } from "./worker/actions.js";
import { onPush } from "./worker/alerts.js";
import { emptyOutbox } from "./worker/delivery.js";
import { FILES } from "./worker/files.js";
import { tellingOfSignIn } from "./worker/sign-in.js";

const BUILD = "__BUILD__";
const CACHE_PREFIX = `wristpass ${HOME} `;
const CACHE = CACHE_PREFIX + BUILD;
const CACHED = new Set(FILES.map((file) => HOME + file));
const API = ["./v1/*", "./health"];

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", (event) => event.waitUntil(install(event)));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));

worker.addEventListener("fetch", (event) => {
  const [url = ""] = event.request.url.split(/[?#]/);
  if (CACHED.has(url)) event.respondWith(fromCache(url));
});

worker.addEventListener("push", (event) => {
  event.waitUntil(tellingOfSignIn(onPush(event.data)));
});

worker.addEventListener("notificationclick", (event) => {
  const { notification, action, reply } = /** @type {NotificationEvent & { reply?: string }} */ (
    event
  );
  const typed = reply?.trim() || undefined;
  // Chromium on Linux names no action for what was typed.
  event.waitUntil(tellingOfSignIn(onClick(notification, typed ? "reply" : action, typed)));
});

worker.addEventListener("pushsubscriptionchange", (event) => {
  event.waitUntil(inTurn(resubscribe));
});

worker.addEventListener("sync", (event) => {
  const sync = /** @type {ExtendableEvent & { tag: string }} */ (event);
  if (sync.tag === SYNC_TAG) sync.waitUntil(tellingOfSignIn(emptyOutbox("sync")));
});

/** @param {ExtendableEvent & { addRoutes?(routes: object[]): Promise<void> }} event */
async function install(event) {
  // The page's polls go past the worker. In Chromium, one that wakes the old worker while it is
  // making way leaves the new one waiting for five minutes.
  const routes = API.map((urlPattern) => ({ condition: { urlPattern }, source: "network" }));
  // The page starts sooner if its many files come straight from the cache, without this code.
  const cached = ["script", "style"].map((requestDestination) => ({
    condition: { requestDestination },
    source: { cacheName: CACHE },
  }));
  await event.addRoutes?.([...routes, ...cached]).catch(console.warn);
  // A redirect leads to a proxy's sign-in page, which must not be kept as one of the files.
  const files = [...CACHED].map((url) => new Request(url, { redirect: "error" }));
  await (await caches.open(CACHE)).addAll(files);
  await worker.skipWaiting();
}

async function activate() {
  for (const name of await caches.keys()) {
    if (name.startsWith(CACHE_PREFIX) && name !== CACHE) await caches.delete(name);
  }
  await worker.clients.claim();
}

async function resubscribe() {
  if (!(await store.pushOff.get())) await subscribe(worker.registration);
}

/** @param {string} url */
const fromCache = async (url) => (await caches.match(url, { cacheName: CACHE })) ?? fetch(url);
