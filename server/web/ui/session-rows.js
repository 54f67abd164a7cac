// The list of sessions. A row says at once that its state has changed, but moves to its new place
// only when no finger is near. No other row is drawn again for it.

import { computerAmong } from "../device/namesakes.js";
import { orderStanding } from "../device/order-standing.js";
import { cardsOf } from "../device/sections.js";
import { takes } from "../device/session-list.js";
import { phaseIcon } from "./badges.js";
import { fill, h, setText, watch, whenChanged } from "./dom.js";
import { icon } from "./icons.js";
import { rearranger } from "./rearranging.js";
import { go, linkTo } from "./router.js";
import { originView } from "./rows.js";
import { LOOKS, timeOf, titleOf } from "./session-words.js";
import { inOrder } from "./spans.js";
import { stopButton } from "./stop.js";

/** @import { Sighting } from "../device/session-list.js" */
/** @import { Context } from "../main.js" */

/**
 * @param {Context} context
 * @param {number} [limit] How many of the first to show.
 */
export function sessionRows(context, limit = Infinity) {
  const { inbox, sessions, orders, signal } = context;
  const list = h("ul", { className: "group sessions", ariaLabel: "Sessions" });
  /** @type {Map<string, ReturnType<typeof sessionRow>>} In the order in which they are on screen. */
  let rows = new Map();
  const rearrange = rearranger(list, arrange);
  const wanted = () => sessions.list.all().slice(0, limit);

  function draw() {
    for (const [key, row] of rows) row.update(sessions.list.get(key));
    if (rows.size === 0) return arrange();
    const isInOrder =
      wanted()
        .map(({ key }) => key)
        .join() === [...rows.keys()].join();
    if (!isInOrder) void rearrange();
  }

  function arrange() {
    const earlier = rows;
    rows = new Map(
      wanted().map((one) => [one.key, earlier.get(one.key) ?? sessionRow(one, context)]),
    );
    for (const [key, { node }] of earlier) if (!rows.has(key)) node.remove();
    for (const [at, { node }] of [...rows.values()].entries()) {
      if (list.children[at] !== node) list.insertBefore(node, list.children[at] ?? null);
    }
    list.hidden = rows.size === 0;
  }

  watch([inbox, sessions, orders], signal, draw);
  return list;
}

/**
 * @param {Sighting} first
 * @param {Context} context
 */
function sessionRow(first, context) {
  const { inbox, orders } = context;
  const ownScreen = `#session/${first.key}`;
  const time = h("span", "time");
  const link = h("a", "row session-row");
  link.onclick = (event) => {
    event.preventDefault();
    go(link.hash);
  };
  const stop = stopButton(first.key, context, "beside");
  const more = h("a", { ...linkTo(ownScreen), className: "button beside" }, icon("more"));
  const node = h("li", {}, link, stop, more);

  /** @param {Sighting} sighting */
  function lookOf(sighting) {
    const { key, host, state, session, isCurrent } = sighting;
    const [card] = state === "waiting" ? cardsOf(sighting, inbox.entries.values()) : [];
    const [order] = [orders.latest(key, "stop"), orders.latest(key, "message")]
      .flatMap((one) => orderStanding(one, Date.now()) ?? [])
      .filter(({ phase }) => phase !== "granted");
    return {
      ...{ state, order, title: titleOf(session), lastWords: session.last_words },
      // What it was running is no longer known to be running.
      detail: isCurrent ? session.detail : undefined,
      about: session.name ? session.project : session.agent,
      refused: session.refused?.length,
      computer: computerAmong(inbox.hosts, host),
      route: card ? `#card/${card.key}` : ownScreen,
      offersStop: !card && takes(sighting, "stop"),
    };
  }

  const drawLook = whenChanged((/** @type {ReturnType<typeof lookOf>} */ look) => {
    const { state, title, detail, lastWords, order, refused, route } = look;
    node.className = `is-${state}`;
    link.href = route;
    if (order) link.dataset.phase = order.phase;
    fill(
      link,
      h("span", "kind", icon(LOOKS[state].picture)),
      h("span", "title", title),
      h("span", "status", h("strong", {}, LOOKS[state].label), " ", time),
      detail && h("span", "detail", inOrder(detail)),
      lastWords && h("q", "last-words", lastWords),
      h(
        "span",
        "foot",
        order && h("span", "standing", phaseIcon(order), h("span", {}, order.text)),
        refused ? h("span", "risk caution", `${refused} refused`) : undefined,
        originView(look.about, look.computer),
      ),
    );
    stop.hidden = !look.offersStop;
    stop.setAttribute("aria-label", `Stop ${title}`);
    more.hidden = route === ownScreen;
    more.setAttribute("aria-label", `More of ${title}`);
  });

  /** @param {Sighting | undefined} sighting */
  function update(sighting) {
    if (sighting) {
      drawLook(lookOf(sighting));
      setText(time, timeOf(sighting));
    }
    node.classList.toggle("dismissed", !sighting);
  }
  update(first);
  return { node, update };
}
