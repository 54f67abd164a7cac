// Starts the page, and shows the screen that the address names.

import { Inbox } from "./device/inbox.js";
import { Orders } from "./device/orders.js";
import { Outbox } from "./device/outbox.js";
import { Sessions } from "./device/sessions.js";
import { fill, messageOf } from "./ui/dom.js";
import { keepFocus } from "./ui/focus.js";
import { inboxScreen } from "./ui/inbox-screen.js";
import { Install } from "./ui/install.js";
import { isIos } from "./ui/platform.js";
import { Push } from "./ui/push.js";
import { currentRoute, showAgain, startRouter } from "./ui/router.js";
import { watchSessions } from "./ui/session-upkeep.js";
import { sessionsScreen } from "./ui/sessions-screen.js";
import { offerSignIn, returnFromSignIn } from "./ui/sign-in.js";
import { brokenScreen, insecureScreen, inviteScreen } from "./ui/start-screens.js";
import { guardTaps } from "./ui/tap-guard.js";

/**
 * @typedef {object} Context What a screen is given.
 * @property {Inbox} inbox
 * @property {Outbox} outbox
 * @property {Sessions} sessions
 * @property {Orders} orders
 * @property {Push} push
 * @property {Install} install
 * @property {AbortSignal} signal Aborts when the screen is left.
 */

// The one for iOS has no start_url, so a Home Screen icon opens the address it was added from. That is
// how a pairing link gets from Safari into the installed app. Chrome installs nothing that lacks one.
const MANIFEST = isIos ? "ios.webmanifest" : "app.webmanifest";
const STORAGE_WAIT_MS = 5000;
const STORAGE_SILENT =
  "The browser's storage is not answering. If that goes on, close the app and open it again.";

async function start() {
  if (returnFromSignIn()) return;
  guardTaps();
  keepFocus();
  offerSignIn();
  document.querySelector("[rel=manifest]")?.setAttribute("href", MANIFEST);
  if (!isSecureContext) {
    return startRouter((route) =>
      route.startsWith("invite/") ? inviteScreen() : insecureScreen(),
    );
  }
  const install = new Install();
  // Should it answer after all, the first screen takes this one's place.
  const warn = () => fill(document.body, brokenScreen(STORAGE_SILENT).parts);
  const warning = setTimeout(warn, STORAGE_WAIT_MS);
  const openingOutbox = Outbox.open().finally(() => clearTimeout(warning));
  const [outbox, inbox] = await Promise.all([openingOutbox, Inbox.open(openingOutbox)]);
  // A tap on a notification leads to a card, which can be on its way while the screens load.
  const [, host, request] = /^card\/(\w+)\/(\w+)$/.exec(currentRoute()) ?? [];
  const connecting = host && request ? inbox.connect({ host, request }) : undefined;
  const [sessions, orders, push] = [new Sessions(), new Orders(), new Push()];
  // Each session's report has to be verified, which would hold that card up.
  if (connecting) onceTried(inbox, () => watchSessions({ inbox, sessions, orders }));
  else watchSessions({ inbox, sessions, orders });

  /** @type {typeof import("./ui/screens.js") | undefined} */
  let screens = undefined;
  const showScreens = () =>
    startRouter((route, signal) => {
      const context = { inbox, outbox, sessions, orders, push, install, signal };
      const listScreen = route === "sessions" ? sessionsScreen : inboxScreen;
      return screens?.screenFor(route, context) ?? listScreen(context);
    });
  const isAtList = () => ["", "sessions"].includes(currentRoute());
  const opensAtList = isAtList() && inbox.hosts.length > 0;
  if (opensAtList) showScreens();

  screens = await import("./ui/screens.js");
  screens.tendDrafts(inbox);
  if (!currentRoute().startsWith("pair/")) await screens.takeBackAbandonedJoins();
  if (!opensAtList) showScreens();
  else if (!isAtList()) showAgain();
  screens.followPairings(inbox);
  screens.keepUpToDate(inbox, outbox, push);
  screens.obeySummons(inbox);

  addEventListener("online", () => inbox.connect());
  document.addEventListener("visibilitychange", () => document.hidden || inbox.connect());
  await (connecting ?? inbox.connect());
}

/**
 * Acts once the relay has replied, or has proved to be out of reach.
 *
 * @param {Inbox} inbox
 * @param {() => void} act
 */
function onceTried(inbox, act) {
  inbox.addEventListener("change", function check() {
    if (inbox.connection === "connecting") return;
    inbox.removeEventListener("change", check);
    act();
  });
}

start().catch((error) => startRouter(() => brokenScreen(messageOf(error))));
