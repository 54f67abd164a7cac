// Leads Android users to install the app. Chrome takes the permission for notifications from a site
// that sends many and is seldom opened, but never from an installed app:
// https://blog.chromium.org/2025/10/automatic-notification-permission.html

import { store } from "../device/store.js";
import { button, complaint, fill, h, watch, whenChanged } from "./dom.js";
import { isAndroid, isInstalled } from "./platform.js";

/** @import { Context } from "../main.js" */

const WHY =
  "Chrome may turn off the notifications of a site that sends many, unless its app is installed.";
const BY_HAND = "To install it, open the browser's menu and choose Add to Home screen.";

/** Whether the app is installed, as far as a tab can tell. Fires `change`. */
export class Install extends EventTarget {
  /** @type {(Event & { prompt(): Promise<unknown> }) | undefined} The browser's, good for one use. */
  #offer;
  /** @type {"done" | "declined" | undefined} */
  #stored;

  constructor() {
    super();
    if (!isAndroid) return;
    addEventListener("beforeinstallprompt", (event) => {
      // The browser's own banner would cover a card's buttons.
      event.preventDefault();
      this.#offer = /** @type {Event & { prompt(): Promise<unknown> }} */ (event);
      // It makes no offer for an app that is still installed.
      store.install.update((kept) => (kept === "done" ? undefined : kept)).catch(console.warn);
    });
    const noteDone = () => store.install.put("done").catch(console.warn);
    addEventListener("appinstalled", noteDone);
    if (isInstalled) void noteDone();
    const load = async () => {
      this.#stored = await store.install.get().catch(() => undefined);
      this.dispatchEvent(new Event("change"));
    };
    store.install.onChange(load);
    void load();
  }

  get isLacking() {
    return isAndroid && !isInstalled && this.#stored !== "done";
  }

  get canPrompt() {
    return this.#offer !== undefined;
  }

  /** Only the browser's offer proves that the app is not installed already. */
  get isWorthSuggesting() {
    return this.isLacking && this.canPrompt && this.#stored !== "declined";
  }

  /** Call it straight from a tap. */
  async prompt() {
    const offer = this.#offer;
    this.#offer = undefined;
    await offer?.prompt().finally(() => this.dispatchEvent(new Event("change")));
  }
}

/**
 * Says why and how to install the app, for as long as that is called for.
 *
 * @param {Context} context
 * @param {{ canDecline?: boolean }} [options]
 */
export function installOffer({ install, signal }, { canDecline } = {}) {
  const view = h("div", "stack install");
  const problem = complaint();
  const decline = () => problem.around(() => store.install.put("declined"));
  const draw = whenChanged((/** @type {boolean} */ canPrompt) =>
    fill(
      view,
      h("p", "note", canPrompt ? WHY : `${WHY} ${BY_HAND}`),
      problem.node,
      canPrompt && button("", () => problem.around(() => install.prompt()), "Install the app"),
      canDecline && button("plain", decline, "No, thanks"),
    ),
  );
  watch([install], signal, () => {
    view.hidden = !install.isLacking;
    draw(install.canPrompt);
  });
  return view;
}
