// Watches the sessions of all paired computers, by long polls. Fires `change`, and does so each
// second while it watches, since a state grows old with no word from the relay.

import { hasCode } from "./relay-error.js";
import { call } from "./relay.js";
import { untilDone } from "./retry.js";
import { SessionList } from "./session-list.js";
import { whoAmI } from "./store.js";

/** @import { Host } from "../protocol/keys.js" */

export class Sessions extends EventTarget {
  list = new SessionList();
  /** @type {"paused" | "connecting" | "live" | "offline" | "relay too old" | "revoked"} */
  connection = "paused";

  #watching = new AbortController();

  /** Whether it is too early to tell which sessions there are. */
  get isConnecting() {
    return this.connection === "connecting" || this.connection === "paused";
  }

  /**
   * Starts a new spell of watching.
   *
   * @param {Host[]} hosts
   */
  watch(hosts) {
    this.list.keepOnly(hosts);
    if (hosts.length === 0) return this.pause();
    this.#watching.abort();
    const { signal } = (this.#watching = new AbortController());
    const ticks = setInterval(() => this.#become(this.connection), 1000);
    signal.addEventListener("abort", () => clearInterval(ticks));
    this.list.beginSpell();
    this.#become("connecting");
    void untilDone(
      () => this.#follow(hosts, signal),
      signal,
      () => this.#lose("offline"),
    );
  }

  pause() {
    this.#watching.abort();
    this.#lose("paused");
  }

  /**
   * @param {Host[]} hosts
   * @param {AbortSignal} signal
   */
  async #follow(hosts, signal) {
    const me = await whoAmI();
    const onTrouble = () => this.#lose("offline");
    const options = { me, expect: isList, signal, onTrouble, retryForMs: Infinity };
    try {
      for (let version; ;) {
        signal.throwIfAborted();
        const query = { challenge: this.list.challenge(), version };
        const poll = version !== undefined;
        /** @type {{ version: string, sessions: Parameters<SessionList["adopt"]>[0] }} */
        const reply = await call("GET", "v1/device/sessions", { query, poll, ...options });
        // After a break this begins a spell, whose challenge goes out with the next poll.
        this.list.challenge();
        await this.list.adopt(reply.sessions, { me, hosts }, signal);
        version = reply.version;
        this.#become("live");
      }
    } catch (error) {
      const isTooOld = hasCode(error, "too_old");
      // That is what a device with no host left is told.
      if (!isTooOld && !hasCode(error, "unauthorized")) throw error;
      this.#watching.abort();
      this.list.keepOnly([]);
      this.#lose(isTooOld ? "relay too old" : "revoked");
    }
  }

  /** @param {Sessions["connection"]} connection */
  #lose(connection) {
    this.list.endSpell();
    this.#become(connection);
  }

  /** @param {Sessions["connection"]} connection */
  #become(connection) {
    this.connection = connection;
    this.dispatchEvent(new Event("change"));
  }
}

/** @param {{ version?: unknown, sessions?: unknown } | undefined} json */
const isList = (json) => typeof json?.version === "string" && Array.isArray(json.sessions);
