// One session, whole, with what it takes: a message, a stop, and answers to its cards.

import { orderStanding } from "../device/order-standing.js";
import { cardsOf } from "../device/sections.js";
import { takes } from "../device/session-list.js";
import { warning } from "./badges.js";
import { fillDock } from "./dock.js";
import { fill, h, setText, watch, whenChanged } from "./dom.js";
import { backBar, factsView, heading, outcomeParts } from "./frame.js";
import { icon } from "./icons.js";
import { messageView } from "./message.js";
import { rowView } from "./rows.js";
import { LOOKS, duration, timeOf, titleOf } from "./session-words.js";
import { inOrder } from "./spans.js";
import { stopButton } from "./stop.js";

/** @import { Sighting } from "../device/session-list.js" */
/** @import { Sessions } from "../device/sessions.js" */
/** @import { Standing } from "../device/standing.js" */
/** @import { Context } from "../main.js" */
/** @import { Session } from "../protocol/session.js" */
/** @import { Screen } from "./router.js" */
/** @import { Row } from "./rows.js" */

/** What a session's `detail` is, by its state. */
const DETAILS = new Map([
  ["working", "Running"],
  ["waiting", "Waiting for"],
  ["failed", "Why it failed"],
]);

/**
 * @param {string} key
 * @param {Context} context
 * @returns {Screen}
 */
export function sessionScreen(key, context) {
  const { inbox, sessions, orders, signal } = context;
  const [badge, title, label, time] = [
    h("span", "kind"),
    heading(""),
    h("strong"),
    h("span", "time"),
  ];
  const status = h("p", "status", h("span", { role: "status" }, label), " ", time);
  const headline = h("div", "headline", badge, h("div", {}, title, status));
  const [facts, words] = [h("div", "pile"), h("div", "pile")];
  const stop = stopButton(key, context, "plain harmful");

  const drawState = whenChanged((/** @type {Sighting["state"]} */ state) => {
    headline.className = `headline is-${state}`;
    fill(badge, icon(LOOKS[state].picture));
  });
  const drawFacts = whenChanged((/** @type {Parameters<typeof factsOf>} */ given) =>
    fill(facts, factsOf(...given)),
  );
  const drawWords = whenChanged((/** @type {ReturnType<typeof wordsOf> | undefined} */ said) =>
    fill(words, said && wordsView(said)),
  );
  watch([sessions], signal, () => {
    const sighting = sessions.list.get(key);
    const computer = inbox.nameOf(key.split("/")[0] ?? "");
    setText(title, sighting ? titleOf(sighting.session) : title.textContent || "Session");
    setText(label, sighting ? LOOKS[sighting.state].label : absence(sessions));
    setText(time, sighting ? timeOf(sighting) : "");
    drawState(sighting?.state ?? "unknown");
    drawFacts([computer, sighting?.session, sighting?.state === "unknown"]);
    drawWords(sighting && wordsOf(sighting));
    stop.hidden = !takes(sighting, "stop");
  });

  const outcomes = /** @type {const} */ (["stop", "message"]).map((kind) => {
    const node = h("div", { className: `outcome of-${kind}`, role: "status", tabIndex: -1 });
    const draw = whenChanged((/** @type {Standing | undefined} */ standing) => {
      node.dataset.phase = standing?.phase;
      fill(node, standing && outcomeParts(standing));
    });
    watch([sessions, orders], signal, () =>
      draw(orderStanding(orders.latest(key, kind), Date.now())),
    );
    return node;
  });
  const main = h("main", "card session", headline, cardsView(key, context), words, facts);
  const dock = h("footer", "dock composer");
  fillDock(dock, { outcomes, controls: [messageView(key, context)] }, signal);
  return { title: "Session", parts: [backBar(stop), main, dock] };
}

/** @param {Sessions} sessions */
function absence({ connection, isConnecting }) {
  if (connection === "live") return "This session has ended";
  return isConnecting ? "Loading…" : "Sessions can't be listed now";
}

/**
 * The session's cards that wait for the person.
 *
 * @param {string} key
 * @param {Context} context
 */
function cardsView(key, context) {
  const { inbox, sessions, signal } = context;
  const list = h("ul", { className: "group waiting", ariaLabel: "Waiting" });
  /** @type {Map<string, Row>} */
  let rows = new Map();
  watch([inbox, sessions], signal, () => {
    const sighting = sessions.list.get(key);
    const cards = sighting ? cardsOf(sighting, inbox.entries.values()) : [];
    if (cards.map((card) => card.key).join() !== [...rows.keys()].join()) {
      rows = new Map(cards.map((card) => [card.key, rows.get(card.key) ?? rowView(card, context)]));
      fill(
        list,
        [...rows.values()].map(({ node }) => node),
      );
    }
    for (const card of cards) rows.get(card.key)?.update(card);
    list.hidden = cards.length === 0;
  });
  return list;
}

/**
 * @param {string} computer
 * @param {Session | undefined} session
 * @param {boolean} isUnknown
 */
function factsOf(computer, session, isUnknown) {
  const silence = `${computer} is not answering. It may be asleep or offline, or this device may be.`;
  return [
    isUnknown && warning("caution", silence),
    factsView([
      ["Computer", computer],
      ["Agent", session?.agent],
      ["Project", session?.project],
      ["Branch", session?.branch],
      ["Permissions", session?.mode],
    ]),
  ];
}

/** @param {Sighting} sighting */
function wordsOf({ session, isCurrent, hostTime }) {
  const { state, detail, last_words: lastWords, refused = [] } = session;
  /** @param {number} at */
  const ago = (at) => (hostTime - at < 60_000 ? "now" : `${duration(hostTime - at)} ago`);
  return {
    detail: detail && { title: (isCurrent && DETAILS.get(state)) || "Last reported", text: detail },
    lastWords,
    refused: refused.map(({ what, at }) => ({ what, when: ago(at) })).reverse(),
  };
}

/** @param {ReturnType<typeof wordsOf>} words */
function wordsView({ detail, lastWords, refused }) {
  /**
   * @param {string} title
   * @param {HTMLElement} content
   */
  const block = (title, content) => h("section", "block", h("h2", {}, title), content);
  const calls = refused.map(({ what, when }) =>
    h("li", "line", h("span", "caption detail", inOrder(what)), h("span", "age", when)),
  );
  const refusals = "Refused by the agent's own check";
  return [
    detail && block(detail.title, h("p", "text detail", inOrder(detail.text))),
    lastWords && block("Last words", h("p", "text last-words", lastWords)),
    calls.length > 0 &&
      block(refusals, h("ul", { className: "group", ariaLabel: refusals }, calls)),
  ];
}
