// Whether this browser gets notifications, what became of the last one and, if something is wrong,
// what the person can do about it. Fires `change`.

import { isPassing } from "../device/relay-error.js";
import { store } from "../device/store.js";
import {
  fetchPushStatus,
  inTurn,
  requestTestPush,
  subscribe,
  unsubscribe,
  wasDropped,
} from "../device/subscription.js";
import { messageOf } from "./dom.js";
import { UNBLOCKING, mustInstall } from "./platform.js";
import { registration } from "./registration.js";

/** @import { LastPush } from "../device/subscription.js" */
/** @typedef {"checking" | "unsupported" | "unasked" | "blocked" | "off" | "failed" | "on"} State */

const SUPPORTED = "PushManager" in window && "Notification" in window;
const UNSUPPORTED = mustInstall
  ? "Add Wristpass to the Home Screen, and pair it there: Safari's tabs get no notifications."
  : "This browser has no Web Push, so prompts show only while this page is open. Use a current " +
    "Chrome, Edge, Firefox or Safari (iOS 16.4 or later), outside private browsing.";
const OFF = "Notifications are off, so prompts show only while this page is open.";
const UNCHECKED =
  "This browser is subscribed, but the relay can't be reached to check that it knows.";

const TEST_WAIT_MS = 10_000;
const TEST_POLL_MS = 250;

export class Push extends EventTarget {
  /** @type {State} */
  state = "checking";
  /** The cause and the remedy, when there is something to put right. */
  advice = "";
  /** @type {LastPush | undefined} The last push to the present subscription. */
  lastPush;
  /** @type {LastPush | undefined} The push that found the one before it dropped. */
  lostPush;

  /** Whether notifications don't work, though the owner has not chosen to do without. */
  get isFailing() {
    return !["on", "off", "checking"].includes(this.state);
  }

  /** Looks at the owner's choice and the permission again, and makes the subscription agree. */
  refresh() {
    return inTurn(() => this.#refresh());
  }

  /** Asks the relay what became of the last push, and replaces a subscription that it found dropped. */
  async check() {
    if (this.state !== "on") return;
    const status = await fetchPushStatus();
    if (wasDropped(status)) return this.refresh();
    this.lastPush = status.last_push;
    this.dispatchEvent(new Event("change"));
  }

  /** Call it straight from a tap: browsers ask only then. */
  async turnOn() {
    if (SUPPORTED) await Notification.requestPermission();
    await inTurn(async () => {
      await store.pushOff.delete();
      await this.#refresh();
    });
  }

  turnOff() {
    return inTurn(async () => {
      await store.pushOff.put(true);
      await this.#unsubscribe();
      this.#become("off", OFF);
    });
  }

  /** Sends a test push. Throws, with the push service's reason, unless that service takes it. */
  async test() {
    await this.check();
    const [{ at: before } = {}, lostBefore] = [this.lastPush, this.lostPush];
    await requestTestPush();
    for (const giveUpAt = Date.now() + TEST_WAIT_MS; Date.now() < giveUpAt;) {
      await new Promise((resolve) => setTimeout(resolve, TEST_POLL_MS));
      await this.check();
      if (this.lostPush !== lostBefore) {
        throw new Error("The push service had dropped this subscription. Send another test.");
      }
      if (!this.lastPush || this.lastPush.at === before) continue;
      if (this.lastPush.ok) return;
      throw new Error(`The test was not delivered: ${this.lastPush.message}.`);
    }
    throw new Error("The relay has not heard from the push service yet. Settings will show it.");
  }

  async #refresh() {
    if ((await store.hosts.all()).length === 0) {
      await this.#unsubscribe();
      return this.#become("checking");
    }
    if (await store.pushOff.get()) {
      this.lastPush = this.lostPush = undefined;
      return this.#become("off", OFF);
    }
    if (!SUPPORTED) return this.#become("unsupported", UNSUPPORTED);
    if (Notification.permission === "denied") return this.#become("blocked", UNBLOCKING);
    let subscribed = false;
    try {
      const worker = await registration();
      if (Notification.permission === "default") return this.#become("unasked");
      subscribed = Boolean(await worker.pushManager.getSubscription());
      if (subscribed && this.state === "checking") this.#become("on");
      const before = await subscribe(worker);
      if (wasDropped(before)) this.lostPush = before.last_push;
      this.lastPush = before.registered ? before.last_push : undefined;
      this.#become("on");
    } catch (error) {
      if (subscribed && isPassing(error)) this.#become("on", UNCHECKED);
      else this.#become("failed", messageOf(error));
    }
  }

  async #unsubscribe() {
    const worker = SUPPORTED && (await navigator.serviceWorker.getRegistration());
    if (worker) await unsubscribe(worker);
    this.lastPush = this.lostPush = undefined;
  }

  /**
   * @param {State} state
   * @param {string} [advice]
   */
  #become(state, advice = "") {
    this.state = state;
    this.advice = advice;
    this.dispatchEvent(new Event("change"));
  }
}
