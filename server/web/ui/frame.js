// The parts that screens share: headings, facts, outcomes, the bars at top and bottom, and sheets.

import { phaseIcon } from "./badges.js";
import { button, h, prose } from "./dom.js";
import { icon } from "./icons.js";
import { back, linkTo } from "./router.js";
import { inOrder } from "./spans.js";

/** @import { Standing } from "../device/standing.js" */
/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/** @param {string} text */
export const heading = (text) => h("h1", { tabIndex: -1 }, text);

/** @param {[string, string | undefined][]} facts Those without a value are left out. */
export const factsView = (facts) =>
  h(
    "dl",
    "facts",
    facts.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** @param {Standing} standing */
export function outcomeParts(standing) {
  const { text, detail } = standing;
  const words = h("p", {}, h("strong", {}, text), detail && h("small", {}, inOrder(detail)));
  return text ? [phaseIcon(standing), words] : [];
}

/** @param {...Child} trailing */
export const backBar = (...trailing) =>
  h("header", "bar", button("back", back, icon("back"), "Back"), ...trailing);

/** @param {"#" | "#sessions" | "#settings"} current */
export function tabBar(current) {
  const tabs = /** @type {const} */ ([
    ["#", "inbox", "Inbox"],
    ["#sessions", "pulse", "Sessions"],
    ["#settings", "settings", "Settings"],
  ]);
  const links = tabs.map(([route, name, label]) =>
    h(
      "a",
      { ...linkTo(route), ariaCurrent: route === current ? "page" : "false" },
      icon(name),
      label,
    ),
  );
  return h("nav", "tabs", ...links);
}

/**
 * The top of a screen that has one thing to say.
 *
 * @param {IconName | "app"} picture
 * @param {string} title
 * @param {...string} sentences
 */
export function hero(picture, title, ...sentences) {
  return h(
    "div",
    "hero",
    picture === "app"
      ? h("img", { className: "emblem", src: "icons/icon.svg", alt: "" })
      : h("div", `emblem ${picture}`, icon(picture)),
    heading(title),
    ...sentences.map((sentence) => h("p", {}, ...prose(sentence))),
  );
}

/**
 * Opens a modal sheet at the bottom of the screen. Escape, Cancel and a tap outside close it.
 *
 * @param {string} title
 * @param {...Child} children
 */
export function sheet(title, ...children) {
  const cancel = button("plain", () => dialog.close(), "Cancel");
  const { dialog } = openSheet(title, [...children, cancel]);
  return dialog;
}

/**
 * @param {string} title
 * @param {Child[]} children
 * @param {HTMLElement} [foot] It stays in place while the rest scrolls.
 */
export function openSheet(title, children, foot) {
  const top = h("h2", { tabIndex: -1 }, title);
  const content = h("div", "stack", top, children);
  const dialog = h(
    "dialog",
    { ariaLabel: title, className: foot ? "with-foot" : "" },
    content,
    foot,
  );
  dialog.onclose = () => dialog.remove();
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close();
  };
  document.body.append(dialog);
  dialog.showModal();
  // Not a button, which a second Enter would press.
  (content.querySelector("textarea") ?? top).focus();
  return { dialog, content };
}
