// One request as a row of the inbox. No change of standing changes its height. A row of the history
// has the time at which its request ended, and what this device said.

import { computerAmong } from "../device/namesakes.js";
import { endedAt, isCurrent, isNotice } from "../device/sections.js";
import { isUnderWay } from "../device/standing.js";
import { takesReply } from "../protocol/banner.js";
import { riskOf } from "../protocol/card.js";
import { sessionOf } from "../protocol/details.js";
import { picksInWords } from "../protocol/form.js";
import { RISKS, UNREADABLE, age, kindBadge, phaseIcon, toneOf } from "./badges.js";
import { button, fill, h, setText, whenChanged } from "./dom.js";
import { icon } from "./icons.js";
import { resultWords } from "./result.js";
import { linkTo } from "./router.js";

/** @import { Entry } from "../device/inbox.js" */
/** @import { Computer } from "../device/namesakes.js" */
/** @import { Standing } from "../device/standing.js" */
/** @import { Context } from "../main.js" */
/** @import { ResultWords } from "./result.js" */
/** @typedef {{ node: HTMLElement, update: (entry: Entry | undefined) => void }} Row */

/**
 * @param {Entry} entry
 * @param {Context} context
 * @param {() => void} [dismiss] Gives the row a button for that.
 * @returns {Row}
 */
export function rowView(entry, { inbox, sessions }, dismiss) {
  const { key, host, opened, loading } = entry;
  const { card, banner } = opened ?? {};
  const isPast = !isCurrent(entry);
  const said = isPast && saidIn(entry);
  const time = h("time", "age");
  const foot = h("span", "foot");
  const result = h("span");
  const drawResult = whenChanged((/** @type {ResultWords | undefined} */ words) => {
    result.className = `result ${words?.state ?? ""}`;
    setText(result, words?.brief ?? "");
  });
  const session = card && sessionOf(card);
  const asker = [session?.name, session?.task].filter(Boolean).join(" · ");
  const title = banner?.title ?? (loading ? "Loading a request…" : UNREADABLE);
  const verbatim = card?.kind === "permission" && card.body[0]?.type !== "text";
  const link = h(
    "a",
    { ...linkTo(`#card/${key}`), className: `row ${card ? toneOf(card) : "caution"}` },
    loading ? h("span", "kind", icon("clock")) : kindBadge(card),
    h("span", "title", title),
    time,
    asker && h("span", "asker", asker),
    banner &&
      h("span", "gist", h("span", verbatim ? "preview verbatim" : "preview", banner.body), result),
    said && h("q", "said", said),
    foot,
  );
  const mark = banner && takesReply(banner) ? "Reply" : card && RISKS[riskOf(card)];
  const drawFoot = whenChanged((/** @type {[Standing, Computer]} */ [standing, computer]) => {
    link.dataset.phase = standing.phase;
    const place = session?.repository ?? card?.project;
    const about = [!standing.text && card?.risk_reason, place].filter(Boolean).join(" · ");
    fill(
      foot,
      standing.text
        ? h("span", "standing", phaseIcon(standing), h("span", {}, standing.text))
        : mark && h("span", "risk", mark),
      originView(about, computer),
    );
  });

  /** @param {number | undefined} at */
  function drawTime(at) {
    if (at === undefined) return;
    setText(time, age(at));
    const exactly = new Date(at).toJSON();
    if (time.dateTime !== exactly) time.dateTime = exactly;
  }

  const close = dismiss && isNotice(entry) && button("dismiss", dismiss, icon("close"));
  const named = [title, asker || card?.project].filter(Boolean).join(", ");
  if (close) close.setAttribute("aria-label", `Dismiss ${named}`);
  const node = h("li", {}, link, close);
  return {
    node,
    update(now) {
      node.classList.toggle("dismissed", !now);
      if (!now) return;
      drawTime(isPast ? endedAt(now) : card?.created_at);
      if (close && close.disabled !== isUnderWay(now.standing)) close.disabled = !close.disabled;
      drawResult(resultWords(now, sessions.list));
      drawFoot([now.standing, computerAmong(inbox.hosts, host)]);
    },
  };
}

/**
 * The words or the picks of this device's answer.
 *
 * @param {Entry} entry
 */
function saidIn({ tap, opened }) {
  if (!tap || tap.state === "withdrawn") return undefined;
  return tap.picks && opened ? picksInWords(opened.card, tap.picks) : tap.text;
}

/**
 * In parts, so that a narrow row cuts the computer's name after the rest, and its mark last of all.
 *
 * @param {string} about
 * @param {Computer} computer
 */
export function originView(about, { name, mark }) {
  return h(
    "span",
    "origin",
    about && h("span", "about", about),
    h("span", "host", about ? ` · ${name}` : name),
    mark && h("span", "host-mark", ` ${mark}`),
  );
}
