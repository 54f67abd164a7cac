// Every session of every paired computer, and the messages that ended sessions never got.

import { fill, h, setText, watch, whenChanged } from "./dom.js";
import { drafts } from "./drafts.js";
import { heading, tabBar } from "./frame.js";
import { keptMessages } from "./kept-messages.js";
import { linkTo } from "./router.js";
import { sessionRows } from "./session-rows.js";
import { outOfReach } from "./sign-in.js";
import { tallyView } from "./tally.js";

/** @import { Sessions } from "../device/sessions.js" */
/** @import { Context } from "../main.js" */
/** @import { Screen } from "./router.js" */

/**
 * @param {Context} context
 * @returns {Screen}
 */
export function sessionsScreen(context) {
  const { sessions, orders, signal } = context;
  const summary = h("p", { role: "status" });
  const leftOver = h("section", "left-over");
  const drawLeftOver = whenChanged(
    (/** @type {[string, [string, string][]]} */ [title, messages]) => {
      const rows = messages.map(([key, text]) =>
        h("li", {}, h("a", { ...linkTo(`#session/${key}`), className: "line" }, h("q", {}, text))),
      );
      leftOver.hidden = rows.length === 0;
      fill(leftOver, h("h2", {}, title), h("ul", { className: "group", ariaLabel: title }, rows));
    },
  );

  watch([sessions, orders, drafts], signal, () => {
    setText(summary, summarise(sessions));
    summary.className = sessions.connection === "offline" ? "offline" : "";
    const kept = isConnecting(sessions) ? [] : [...keptMessages(orders)];
    const which = sessions.connection === "live" ? "have ended" : "can't be listed now";
    const unlisted = kept.filter(([key]) => !sessions.list.get(key));
    drawLeftOver([`Your messages to sessions that ${which}`, unlisted]);
  });
  const masthead = h("div", "masthead", heading("Sessions"), summary);
  const main = h("main", "tabbed", masthead, tallyView(context), sessionRows(context), leftOver);
  return { title: "Sessions", parts: [main, tabBar("#sessions")] };
}

/** @param {Sessions} sessions */
const isConnecting = ({ connection }) => connection === "connecting" || connection === "paused";

/** @param {Sessions} sessions */
function summarise(sessions) {
  const { connection, list } = sessions;
  if (connection === "offline") return outOfReach();
  if (isConnecting(sessions)) return "Connecting…";
  const all = list.all();
  if (all.length === 0) return "None to show";
  const computers = new Set(all.map(({ host }) => host)).size;
  return `${counted(all.length, "session")} on ${counted(computers, "computer")}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
