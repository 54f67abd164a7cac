// The last step of a pairing: notifications, and a test push to prove them.

import { store } from "../device/store.js";
import { button, complaint, fill, h } from "./dom.js";
import { hero } from "./frame.js";
import { installOffer } from "./install.js";
import { isIos } from "./platform.js";
import { quickAllowLine } from "./quick-allow.js";
import { focusHeading, go } from "./router.js";

/** @import { Context } from "../main.js" */
/** @import { Child } from "./dom.js" */
/** @import { Screen } from "./router.js" */

const ON_IOS = "Tap an alert to open its card. An Apple Watch buzzes with it, but has no buttons.";
const NO_SIGN = "If none comes, look at Do Not Disturb and the system's notification settings.";

/**
 * @param {Context} context
 * @returns {Screen}
 */
export function pushScreen(context) {
  const { push, signal } = context;
  const main = h("main", "solo");
  const problem = complaint();
  const skip = () => button("plain", goWithout, "Not now");
  const done = () => button("primary", () => go("#"), "Done");

  /**
   * @param {HTMLElement} top
   * @param {...Child} controls
   */
  function show(top, ...controls) {
    fill(main, top, h("div", "stack", problem.node, ...controls));
    focusHeading();
  }

  function goWithout() {
    // A subscription whose test has failed may yet work.
    if (push.state !== "on") push.turnOff().catch(console.warn);
    go("#");
  }

  function ask() {
    const why = "Turn on notifications, to hear of a prompt while this app is closed.";
    show(hero("bell", "Paired", why), button("primary", turnOn, "Turn on notifications"), skip());
  }

  async function turnOn() {
    show(hero("bell", "Paired", "Turning on notifications…"), skip());
    await problem.around(async () => {
      await push.turnOn();
      if (push.state === "on") await push.test();
    });
    if (signal.aborted) return;
    if (push.state === "unasked") return ask();
    if (push.state === "on" && !problem.node.textContent) {
      const sent = hero(
        "check",
        "All set",
        "The push service has taken a test notification.",
        isIos ? ON_IOS : NO_SIGN,
      );
      const offer = quickAllowLine(problem, signal);
      return show(sent, offer && h("div", "group", offer), installOffer(context), done());
    }
    const title = push.state === "blocked" ? "Notifications are blocked" : "Paired, without alerts";
    const controls =
      push.state === "unsupported" ? [done()] : [button("primary", turnOn, "Try again"), skip()];
    show(hero("warning", title, push.advice), ...controls);
  }

  // Another computer is no reason to undo a turning off.
  const unasked = "Notification" in window && Notification.permission === "default";
  void store.pushOff.get().then((off) => (off || unasked ? ask() : turnOn()));
  return { title: "Paired", parts: [main] };
}
