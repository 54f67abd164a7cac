// The screens that come before a pairing: the way in, and the dead ends, each with its remedy.

import { HOME } from "../device/home.js";
import { parseLink } from "../protocol/link.js";
import { departuresNote } from "./departures-note.js";
import { button, complaint, copyButton, h, prose } from "./dom.js";
import { backBar, hero } from "./frame.js";
import { go } from "./router.js";

/** @import { Context } from "../main.js" */
/** @import { Screen } from "./router.js" */

/**
 * @param {Context} context
 * @returns {Screen}
 */
export function addScreen(context) {
  const how = "Run `wristpass pair --web` on the computer, then scan its code or paste its link.";
  const first = context.inbox.hosts.length === 0;
  const title = first ? "Wristpass" : "Add a computer";
  const top = first ? welcomeHero(how) : hero("computer", title, how);
  const main = h("main", "solo", top, departuresNote(context), linkForm());
  return { title, parts: [!first && backBar(), main] };
}

/** @param {...string} sentences */
export const welcomeHero = (...sentences) =>
  hero(
    "app",
    "Wristpass",
    "Answer your coding agent's prompts from wherever you are.",
    ...sentences,
  );

export function linkForm() {
  const problem = complaint();
  const input = h("input", {
    required: true,
    inputMode: "url",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: false,
    placeholder: `${HOME}#pair/…`,
  });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    return problem.around(() => {
      const { host, secret } = parseLink(input.value, HOME);
      go(`#pair/${host}/${secret}`);
    });
  };
  return h(
    "form",
    { className: "stack", onsubmit },
    h("label", "field", "Pairing link", input),
    problem.node,
    h("button", "button primary", "Continue"),
  );
}

/** What Safari on iOS shows in place of pairing. The link stays in the address, and unused. */
export function installSteps() {
  const steps = [
    "Tap Share in the toolbar, or in the ··· menu.",
    "Choose Add to Home Screen.",
    "Open Wristpass from the Home Screen. This link goes with it.",
  ];
  return [
    hero(
      "share",
      "Add to Home Screen",
      "On an iPhone or iPad, only an app on the Home Screen gets notifications.",
    ),
    h(
      "div",
      "stack",
      h("ol", "steps group", ...steps.map((step) => h("li", {}, step))),
      h("p", "note", "If the app asks for a link, or you have it already, paste this one there."),
      copyButton("Copy the link", location.href),
    ),
  ];
}

/** @returns {Screen} */
export function inviteScreen() {
  const title = "This link is for a computer";
  const command = `wristpass setup ${location.href}`;
  const top = hero(
    "computer",
    title,
    "It is an invite. Give it to `wristpass setup` where your agent runs, which then shows a " +
      "pairing link for this device.",
  );
  const copy = isSecureContext && copyButton("Copy the command", command);
  return {
    title,
    parts: [h("main", "solo", top, h("div", "stack", h("p", "command", command), copy))],
  };
}

/** @returns {Screen} */
export function insecureScreen() {
  const title = "This page needs HTTPS";
  const top = hero(
    "lock",
    title,
    "Browsers allow keys and notifications only over HTTPS, or on localhost.",
    "Run `wristpass up --tailscale serve` or, with a reverse proxy's HTTPS address, " +
      "`wristpass up --public-url`. Then open the new link.",
  );
  return { title, parts: [h("main", "solo", top)] };
}

/**
 * @param {string} cause
 * @returns {Screen}
 */
export function brokenScreen(cause) {
  const title = "Wristpass can't start";
  const remedy =
    "It needs this site's storage. Allow site data, leave private browsing, and retry.";
  const retry = button("primary", () => location.reload(), "Try again");
  const bottom = h("div", "stack", h("p", "note", ...prose(cause)), retry);
  return { title, parts: [h("main", "solo", hero("warning", title, remedy), bottom)] };
}
