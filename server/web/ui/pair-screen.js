// Pairing by the link in the address. Nothing is used up until the person has confirmed the
// computer's name.

import { HOME } from "../device/home.js";
import {
  DeadLink,
  begin,
  begun,
  finish,
  hasRevoked,
  look,
  pairedBy,
  takeBackAbandonedJoins,
} from "../device/pairing.js";
import { isPassing } from "../device/relay-error.js";
import { store } from "../device/store.js";
import { parseLink } from "../protocol/link.js";
import { warning } from "./badges.js";
import { button, complaint, fill, h, messageOf, whenChanged } from "./dom.js";
import { hero } from "./frame.js";
import { isInstalled, isIos, mustInstall, suggestedName } from "./platform.js";
import { currentRoute, focusHeading, go } from "./router.js";
import { installSteps, linkForm, welcomeHero } from "./start-screens.js";

/** @import { Joining } from "../device/pairing.js" */
/** @import { Context } from "../main.js" */
/** @import { Host } from "../protocol/keys.js" */
/** @import { Link } from "../protocol/link.js" */
/** @import { Child } from "./dom.js" */
/** @import { Screen } from "./router.js" */

const linkInAddress = () => parseLink(`${HOME}#${currentRoute()}`, HOME);
/**
 * A Home Screen icon that was added from a pairing link opens that link at every launch, for good.
 * iOS opens no other link in such an app.
 */
const iconsRoute = isIos && isInstalled ? currentRoute() : undefined;

/**
 * @param {Context} context
 * @returns {Screen}
 */
export function pairScreen({ inbox, signal }) {
  const main = h("main", "solo");
  const isIconsLink = currentRoute() === iconsRoute;
  const cancel = () => button("plain", () => go("#"), "Cancel");

  /** @param {...Child} parts */
  function show(...parts) {
    fill(main, ...parts);
    focusHeading();
  }

  async function pair() {
    const link = linkInAddress();
    if (mustInstall) return show(...installSteps());
    show(hero("app", "Checking the link…"));
    let joining = await begun(link);
    if (!joining) {
      await takeBackAbandonedJoins();
      signal.throwIfAborted();
      if (isIconsLink && inbox.hosts.length > 0) return go("#");
      if (!(await pairedBy(link))) joining = await confirm(link, await look(link, signal));
    }
    if (!joining) return showAlreadyPaired(link);
    await waitForHost(joining);
    // Without this, a browser that is short of space may throw the keys away.
    void navigator.storage?.persist?.();
    await inbox.connect();
    go("#paired");
  }

  /** @param {Link} link */
  async function showAlreadyPaired(link) {
    const host = await pairedBy(link);
    if (!host) return go("#");
    if (await hasRevoked(host, signal)) {
      throw new DeadLink(
        `This link worked once, but ${host.name} has since revoked this device, or was set up ` +
          "afresh. Run `wristpass pair --web` there for a new one.",
      );
    }
    store.hosts.onChange(async () => (await pairedBy(link)) ?? go("#"), signal);
    const why = `This link has paired this device with ${host.name}, and works only once.`;
    show(
      hero("check", "Already paired", why),
      button("primary", () => go("#"), "Done"),
    );
  }

  /** @param {Joining} joining */
  function waitForHost(joining) {
    const hint = "Keep `wristpass pair` running there until it names this device.";
    const status = h("div", { role: "status" });
    const top = hero("computer", `Waiting for ${joining.host.name}…`, hint);
    show(top, h("div", "stack", status, cancel()));
    const say = whenChanged((/** @type {string} */ trouble) =>
      fill(status, trouble && warning("caution", `${trouble} Pairing goes on once it is back.`)),
    );
    return finish(joining, signal, (trouble) => say(trouble?.message ?? ""));
  }

  /**
   * @param {Link} link
   * @param {Host} host
   * @returns {Promise<Joining | undefined>} Nothing if another tab pairs by this link first.
   */
  function confirm(link, host) {
    const problem = complaint();
    const name = h("input", { value: suggestedName(), required: true, autocomplete: "off" });
    const submit = h("button", "button primary", "Pair");
    const field = h("label", "field", "This device's name", name);
    const form = h("form", "stack", field, problem.node, submit, cancel());
    const meaning =
      "This device will see that computer's prompts and sessions. It can approve commands, " +
      "stop an agent, and also start work by sending one a message.";
    show(hero("computer", `Pair with ${host.name}?`, meaning), form);
    return new Promise((resolve) => {
      store.hosts.onChange(async () => (await pairedBy(link)) && resolve(undefined), signal);
      form.onsubmit = async (event) => {
        event.preventDefault();
        submit.disabled = true;
        await problem.around(async () => resolve(await begin(link, host, name.value)));
        submit.disabled = false;
      };
    });
  }

  function attempt() {
    pair().catch((error) => {
      if (signal.aborted) return;
      if (isIconsLink && error instanceof DeadLink) {
        const why = "The link that came with this icon no longer works.";
        return show(welcomeHero(why, error.message), linkForm());
      }
      const next = isPassing(error) ? button("primary", attempt, "Try again") : linkForm();
      const title = error instanceof DeadLink ? "This link no longer works" : "Can't use this link";
      show(hero("warning", title, messageOf(error)), h("div", "stack", next, cancel()));
    });
  }

  attempt();
  return { title: "Pair", parts: [main] };
}
