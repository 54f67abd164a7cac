// Tabs, the installed app and the worker share one store. Each tells the others, and itself, what it
// has written, so that whatever keeps a copy in memory can read it again.

import { HOME } from "./home.js";

/** @typedef {{ table: string, key: string }} Write */

const NAME = `wristpass ${HOME} store`;

/** @type {BroadcastChannel | undefined} */
let speaker;

/** @param {Write} write */
export function announce(write) {
  (speaker ??= new BroadcastChannel(NAME)).postMessage(write);
}

/**
 * @param {(write: Write) => unknown} listener
 * @param {AbortSignal} [signal]
 */
export function onWrite(listener, signal) {
  const channel = new BroadcastChannel(NAME);
  channel.onmessage = ({ data }) => listener(data);
  signal?.addEventListener("abort", () => channel.close());
}
