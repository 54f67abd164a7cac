// A double of Web Push for WebKitGTK, which can neither subscribe nor show a real notification.
// The page subscribes at the rig's push service. What that decrypts is posted to the app's real
// worker, where code that the proxy adds turns it into a `push` event and keeps the notifications.

import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { REACTION_MS } from "../../../../server/web/device/reaction.js";
import { eventually } from "../../rig/waiting.js";

export class WebKitPushDouble {
  #session;
  #subscription = null;

  /** `session` must have `doublePushManager` as its prelude. */
  constructor(proxy, pushService, session) {
    this.#session = session;
    const { standIn, edit } = proxy;
    proxy.edit = (path, body) =>
      path === "/sw.js" ? `${body}\n(${doubleNotifications})();` : edit(path, body);
    proxy.standIn = (method, path) => {
      const [, name, serverKey] = path.split("/");
      if (name !== "test-subscription") return standIn(method, path);
      if (serverKey) this.#subscription ??= this.#subscribe(pushService, serverKey);
      return Response.json(this.#subscription);
    };
  }

  /** The worker's notifications, oldest first. */
  showing() {
    return this.#session.evaluate(tellWorker, {});
  }

  /** Waits for the notification whose title or body is `text`. */
  find(text) {
    return eventually(async () => {
      const showing = await this.showing();
      const found = showing.find(({ title, body }) => [title, body].includes(text));
      assert.ok(found, `no notification says "${text}": ${JSON.stringify(showing)}`);
      return found;
    });
  }

  /** Reads a notification, then taps one of its buttons. */
  async tap(text, button) {
    const { body, buttons } = await this.find(text);
    assert.ok(buttons.includes(button), `the notification has no ${button}`);
    // The app takes no answer from a notification that nobody can have read yet.
    await pause(2 * REACTION_MS);
    await this.#session.evaluate(tellWorker, { tap: { body, button } });
  }

  #subscribe(pushService, serverKey) {
    const deliver = (push) => this.#session.evaluate(tellWorker, { push });
    const json = pushService.subscribe(serverKey, deliver);
    return { json, serverKey: [...Buffer.from(serverKey, "base64url")] };
  }
}

/** Runs in the page, before the app. */
export function doublePushManager() {
  async function fetchSubscription(path) {
    const kept = await (await fetch(path, { cache: "no-store" })).json();
    if (!kept) return null;
    const options = { applicationServerKey: Uint8Array.from(kept.serverKey).buffer };
    return { endpoint: kept.json.endpoint, options, toJSON: () => kept.json };
  }
  window.PushManager = class {
    getSubscription() {
      return fetchSubscription("test-subscription");
    }
    subscribe({ applicationServerKey }) {
      const key = applicationServerKey.toBase64({ alphabet: "base64url", omitPadding: true });
      return fetchSubscription(`test-subscription/${key}`);
    }
  };
  ServiceWorkerRegistration.prototype.pushManager = new PushManager();
  window.Notification = { permission: "granted", requestPermission: async () => "granted" };
}

/** Runs in the page, and gives the worker's reply. */
async function tellWorker(order) {
  // WebKit saves a registration only after a delay, so a browser that was killed may have lost it.
  const { registration } = await import(new URL("ui/registration.js", location).href);
  const { active } = await registration();
  const { port1, port2 } = new MessageChannel();
  active.postMessage({ order }, [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
}

/** Runs in the worker, after the app's own code. */
function doubleNotifications() {
  const showing = new Map();
  registration.getNotifications = async () => [...showing.values()];
  registration.showNotification = async (title, options) => {
    const notification = { title, actions: [], ...structuredClone(options) };
    notification.close = () =>
      showing.get(options.tag) === notification && showing.delete(options.tag);
    showing.set(options.tag, notification);
  };

  addEventListener("message", (message) => {
    if (!message.data.order) return;
    const { push, tap } = message.data.order;
    const waitUntil = (work) => message.waitUntil(work);
    const fire = (type, fields) =>
      dispatchEvent(Object.assign(new Event(type), { waitUntil, ...fields }));
    if (push) fire("push", { data: { text: () => push, json: () => JSON.parse(push) } });
    if (tap) {
      const notification = [...showing.values()].find(({ body }) => body === tap.body);
      const { action } = notification.actions.find(({ title }) => title === tap.button);
      fire("notificationclick", { notification, action });
    }
    message.ports[0].postMessage(
      [...showing.values()].map(({ title, body, actions }) => {
        return { title, body, buttons: actions.map((action) => action.title) };
      }),
    );
  });
}
