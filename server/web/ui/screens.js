// All of the page that the inbox and the list of sessions can be drawn without: the other screens, and the chores that run
// behind them. It is loaded apart, so that those are on screen sooner.

import { cardScreen } from "./card-screen.js";
import { pairScreen } from "./pair-screen.js";
import { pushScreen } from "./push-screen.js";
import { currentRoute, go } from "./router.js";
import { sessionScreen } from "./session-screen.js";
import { settingsScreen } from "./settings-screen.js";
import { addScreen, inviteScreen } from "./start-screens.js";

export { takeBackAbandonedJoins } from "../device/pairing.js";
export { tendDrafts } from "./kept-words.js";
export { obeySummons } from "./summons.js";
export { keepUpToDate } from "./upkeep.js";

/** @import { Inbox } from "../device/inbox.js" */
/** @import { Context } from "../main.js" */
/** @import { Screen } from "./router.js" */

/**
 * @param {string} route
 * @param {Context} context
 * @returns {Screen | undefined} Nothing where one of those lists is to be shown.
 */
export function screenFor(route, context) {
  const [name, ...rest] = route.split("/");
  if (name === "invite") return inviteScreen();
  if (name === "pair") return pairScreen(context);
  if (name === "add" || context.inbox.hosts.length === 0) return addScreen(context);
  if (name === "card") return cardScreen(rest.join("/"), context);
  if (name === "session") return sessionScreen(rest.join("/"), context);
  if (name === "paired") return pushScreen(context);
  if (name === "settings") return settingsScreen(context);
  return undefined;
}

/**
 * Goes to the start when the first computer is paired or the last is unpaired, in whichever tab. A
 * pairing that is on screen sees to itself.
 *
 * @param {Inbox} inbox
 */
export function followPairings(inbox) {
  let wasPaired = inbox.hosts.length > 0;
  inbox.addEventListener("change", () => {
    const isPaired = inbox.hosts.length > 0;
    if (isPaired === wasPaired) return;
    wasPaired = isPaired;
    if (!/^(pair|invite)\//.test(currentRoute())) go("#");
  });
}
