// Stop, and its second step.

import { takes } from "../device/session-list.js";
import { askToConfirm } from "./confirmation.js";
import { button, h } from "./dom.js";
import { titleOf } from "./session-words.js";
import { inOrder } from "./spans.js";

/** @import { Context } from "../main.js" */

/**
 * @param {string} key A session's.
 * @param {Context} context
 * @param {string} kind The button's classes.
 */
export const stopButton = (key, context, kind) =>
  button(`stop ${kind}`, () => askToStop(key, context), "Stop");

/**
 * @param {string} key
 * @param {Context} context
 */
function askToStop(key, { inbox, sessions, orders }) {
  const shown = sessions.list.get(key);
  if (!shown) return;
  const { session, host } = shown;

  async function confirm() {
    const now = sessions.list.get(key);
    if (!now || !takes(now, "stop")) throw new Error("This session can't be stopped any more.");
    await orders.send(now, { kind: "stop" });
  }

  const where = `${session.agent} in ${session.project}, on ${inbox.nameOf(host)}`;
  const words = [
    h("p", {}, `This ends the turn of ${where}, and any command that it is running.`),
    session.detail && h("p", "detail", inOrder(session.detail)),
  ];
  askToConfirm({ title: `Stop “${titleOf(session)}”?`, words, label: ["Stop the turn"] }, confirm);
}
