// Sessions are watched only while the page is on screen, and anew whenever what was known of them may
// have gone stale.

import { store } from "../device/store.js";
import { whenChanged } from "./dom.js";

/** @import { Context } from "../main.js" */

/** @param {Pick<Context, "inbox" | "sessions" | "orders">} parts */
export function watchSessions({ inbox, sessions, orders }) {
  function startOver() {
    if (document.hidden) return sessions.pause();
    sessions.watch(inbox.hosts);
    loadOrders();
  }
  const loadOrders = () => void orders.load().catch(console.warn);
  store.orders.onChange(loadOrders);
  const whenHostsChange = whenChanged(startOver);
  const checkHosts = () => whenHostsChange(inbox.hosts.map(({ id }) => id));
  checkHosts();
  inbox.addEventListener("change", checkHosts);
  document.addEventListener("visibilitychange", startOver);
  for (const type of ["online", "offline"]) addEventListener(type, startOver);
  // An upgrade restarts the relay, and a new pairing connects anew.
  inbox.addEventListener("connect", () => {
    if (["relay too old", "revoked"].includes(sessions.connection)) startOver();
  });
}
