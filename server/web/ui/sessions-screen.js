// Every session of every paired computer.

import { h, setText, watch } from "./dom.js";
import { heading, tabBar } from "./frame.js";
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
  const { sessions, signal } = context;
  const summary = h("p", { role: "status" });
  watch([sessions], signal, () => {
    setText(summary, summarise(sessions));
    summary.className = sessions.connection === "offline" ? "offline" : "";
  });
  const masthead = h("div", "masthead", heading("Sessions"), summary);
  const main = h("main", "tabbed", masthead, tallyView(context), sessionRows(context));
  return { title: "Sessions", parts: [main, tabBar("#sessions")] };
}

/** @param {Sessions} sessions */
function summarise(sessions) {
  const { connection, list } = sessions;
  if (connection === "offline") return outOfReach();
  if (sessions.isConnecting) return "Connecting…";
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
