// Settings: the paired computers, notifications, and the history.

import { LIMITS } from "../device/history.js";
import { HOME } from "../device/home.js";
import { unpair } from "../device/pairing.js";
import { sectionsOf } from "../device/sections.js";
import { isOutgoing } from "../device/tap-state.js";
import { age, warning } from "./badges.js";
import { departuresNote } from "./departures-note.js";
import { askToConfirm } from "./confirmation.js";
import { button, complaint, fill, h, prose, setText, watch, whenChanged } from "./dom.js";
import { allDrafts, draftOf, wordsIn } from "./drafts.js";
import { heading, tabBar } from "./frame.js";
import { icon } from "./icons.js";
import { installOffer } from "./install.js";
import { keptMessages } from "./kept-messages.js";
import { quickAllowLine } from "./quick-allow.js";
import { go, linkTo } from "./router.js";

/** @import { PairedHost } from "../device/store.js" */
/** @import { Context } from "../main.js" */
/** @import { Push } from "./push.js" */
/** @import { Screen } from "./router.js" */

const DATE = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

/**
 * @param {Context} context
 * @returns {Screen}
 */
export function settingsScreen(context) {
  const trust = `Served by ${HOME}. Whoever controls that address controls this app.`;
  const main = h(
    "main",
    "tabbed",
    h("div", "masthead", heading("Settings")),
    computers(context),
    departuresNote(context),
    notifications(context),
    installOffer(context),
    history(context),
    h("p", "note", trust),
  );
  return { title: "Settings", parts: [main, tabBar("#settings")] };
}

/** @param {Context} context */
function computers(context) {
  const { inbox, signal } = context;
  const group = h("div", "group");
  const add = h(
    "a",
    { ...linkTo("#add"), className: "line action" },
    icon("plus"),
    "Add a computer",
  );
  const draw = whenChanged((/** @type {{ host: PairedHost, revoked: boolean }[]} */ hosts) =>
    fill(group, ...hosts.map(line), add),
  );
  watch([inbox], signal, () =>
    draw(inbox.hosts.map((host) => ({ host, revoked: inbox.revoked.includes(host) }))),
  );

  /** @param {{ host: PairedHost, revoked: boolean }} pairing */
  function line({ host, revoked }) {
    const name = inbox.nameOf(host.id);
    const note = revoked ? "It has revoked this device" : `Knows this device as ${host.deviceName}`;
    const since = host.pairedAt && `Paired ${DATE.format(host.pairedAt)}`;
    const leave = button("plain harmful", () => confirmUnpair(host), "Unpair");
    leave.setAttribute("aria-label", `Unpair ${name}`);
    return h(
      "div",
      "line computer",
      icon("computer"),
      caption(name, note, since || undefined),
      leave,
    );
  }

  /** @param {PairedHost} host */
  function confirmUnpair(host) {
    const leave = async () => {
      await unpair(host);
      await inbox.connect();
      go(inbox.hosts.length > 0 ? "#settings" : "#");
    };
    const title = `Unpair ${inbox.nameOf(host.id)}?`;
    const effect =
      "Its prompts will no longer come here, and its history is deleted. To undo this, you need a " +
      "new pairing link.";
    const lost = undelivered(host, context).map((text) => h("p", "detail", text));
    const words = [
      h("p", {}, effect),
      lost.length > 0 && warning("caution", "No agent is known to have these, and they go too:"),
      ...lost,
    ];
    askToConfirm({ title, words, label: ["Unpair"] }, leave);
  }

  return h("section", {}, h("h2", {}, "Computers"), group);
}

/**
 * The answers that have yet to leave for a computer, and all that has been typed for it and is kept.
 *
 * @param {PairedHost} host
 * @param {Context} context
 */
function undelivered({ id }, { outbox, orders }) {
  const answers = [...outbox.taps.values()]
    .filter((tap) => tap.host === id && isOutgoing(tap))
    .map(({ label, banner }) => (banner ? `${label}: ${banner.body}` : label));
  const words = allDrafts()
    .filter((key) => key.startsWith(id))
    .flatMap((key) => wordsIn(draftOf(key)).map(({ text }) => text));
  const messages = [...keptMessages(orders)].filter(([key]) => key.startsWith(id));
  return [...answers, ...words, ...messages.map(([, text]) => text)];
}

/** @param {Context} context */
function notifications({ inbox, push, signal }) {
  const problem = complaint();
  const advice = h("p", { className: "note", role: "status" });
  const fate = h("small");

  const enabled = h("input", { type: "checkbox", role: "switch" });
  let isChanging = false;
  enabled.onchange = async () => {
    isChanging = true;
    await problem.around(async () => {
      await (enabled.checked ? push.turnOn() : push.turnOff());
      if (push.state === "on") await push.test();
    });
    isChanging = false;
    draw();
  };
  const sendTest = () => push.test();
  const test = h(
    "button",
    { className: "line action", onclick: () => problem.around(sendTest) },
    "Send a test notification",
  );
  // While they don't work the switch is off already, and so can't be used to say this.
  const doWithout = h(
    "button",
    { className: "line action", onclick: () => problem.around(() => push.turnOff()) },
    "Do without notifications",
  );

  const advise = whenChanged((/** @type {string} */ text) => fill(advice, ...prose(text)));
  function draw() {
    if (!isChanging) enabled.checked = push.state === "on";
    if (test.disabled !== (push.state !== "on")) test.disabled = !test.disabled;
    if (doWithout.hidden === push.isFailing) doWithout.hidden = !push.isFailing;
    advise(push.advice);
    setText(fate, fateOf(push));
  }
  watch([push], signal, draw);
  const check = () => push.check().catch(console.warn);
  inbox.addEventListener("listing", check, { signal });
  void check();

  const group = h(
    "div",
    "group",
    h("label", "line", caption("Notifications"), enabled),
    quickAllowLine(problem, signal),
    test,
    doWithout,
    h("div", "line", h("span", "caption", "Last notification", fate)),
  );
  return h("section", {}, h("h2", {}, "Alerts"), group, advice, problem.node);
}

/** @param {Push} push */
function fateOf({ state, advice, lastPush, lostPush }) {
  if (lastPush?.ok) return `The push service took it (${age(lastPush.at)}).`;
  if (lastPush) return `Not delivered (${age(lastPush.at)}): ${lastPush.message}.`;
  if (lostPush) {
    return `Not delivered (${age(lostPush.at)}): ${lostPush.message}. The app has now done that.`;
  }
  return state === "on" && !advice ? "None has been sent to this subscription." : "Not known.";
}

/** @param {Context} context */
function history({ inbox }) {
  const done = h("p", { className: "note", role: "status" });
  function confirmClear() {
    const clear = async () => {
      await inbox.remove(sectionsOf(inbox.entries.values()).recent.map(({ key }) => key));
      setText(done, "The history is cleared.");
    };
    const effect = "The requests under Recent are deleted from this device. What waits stays.";
    askToConfirm(
      { title: "Clear the history?", words: [h("p", {}, effect)], label: ["Clear"] },
      clear,
    );
  }
  const { requests, days, mebibytes } = LIMITS;
  const limits = `This device keeps the last ${requests} requests for ${days} days, up to ${mebibytes} MiB.`;
  const clear = h(
    "button",
    { className: "line action", onclick: confirmClear },
    "Clear the history",
  );
  return h(
    "section",
    {},
    h("h2", {}, "History"),
    h("div", "group", clear),
    h("p", "note", limits),
    done,
  );
}

/**
 * @param {string} title
 * @param {...(string | undefined)} notes
 */
const caption = (title, ...notes) =>
  h("span", "caption", title, ...notes.map((note) => note && h("small", {}, note)));
