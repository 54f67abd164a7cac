// One card, whole. The screen is bound to one card for its life: when its request ends, the buttons
// give way to what happened, and no other card ever takes its place unasked.

import { isNotice, sessionKey } from "../device/sections.js";
import { dated, takes } from "../device/session-list.js";
import { isConfirmed } from "../device/standing.js";
import { stands } from "../device/tap-state.js";
import { takesReply } from "../protocol/banner.js";
import { detailsOf, sessionOf } from "../protocol/details.js";
import { UNREADABLE, age, clockTime, kindBadge, toneOf, warning } from "./badges.js";
import { blockView } from "./blocks.js";
import { choicesView } from "./choices.js";
import { codeView } from "./code.js";
import { fillDock, substanceOf } from "./dock.js";
import { button, complaint, fill, h, setText, watch, whenChanged } from "./dom.js";
import { draftOf, tieToDraft } from "./drafts.js";
import { backBar, factsView, heading, hero, outcomeParts } from "./frame.js";
import { icon } from "./icons.js";
import { noteView } from "./note.js";
import { ownWordsView } from "./own-words.js";
import { partsView } from "./parts.js";
import { questionsView } from "./questions.js";
import { quotesView } from "./quotes.js";
import { replyView } from "./reply.js";
import { resultWords } from "./result.js";
import { riskCallout } from "./risk.js";
import { back, focusHeading, go } from "./router.js";

/** @import { Opened } from "../device/contents.js" */
/** @import { Entry, Inbox } from "../device/inbox.js" */
/** @import { Sighting } from "../device/session-list.js" */
/** @import { Standing } from "../device/standing.js" */
/** @import { Context } from "../main.js" */
/** @import { Card, Picked, Response } from "../protocol/card.js" */
/** @import { Details } from "../protocol/details.js" */
/** @import { ResultWords } from "./result.js" */
/** @import { Screen } from "./router.js" */

/** @type {Standing} */
const UNLISTED = { phase: "over", text: "No longer in the inbox" };

/**
 * @param {string} key
 * @param {Context} context
 * @returns {Screen}
 */
export function cardScreen(key, context) {
  const { inbox, signal } = context;
  const time = h("span", "age");
  const main = h("main", "solo");
  const dock = h("footer", "dock");
  /** @type {ReturnType<typeof mount> | undefined} */
  let update;
  let bannerOnly = false;
  const explain = whenChanged((/** @type {Parameters<typeof hero>} */ why) =>
    fill(main, hero(...why), button("", back, "Done")),
  );

  watch([inbox], signal, () => {
    const entry = inbox.entries.get(key);
    // The same card has been sent again. An answer that did not count stays on screen to say so.
    if (entry?.successor && !stands(entry.tap)) {
      // Not at once, since the router may be in the middle of showing this screen.
      return queueMicrotask(() => signal.aborted || go(`#card/${entry.successor}`));
    }
    if (entry?.opened) {
      // The whole card has come, and takes the place of its notification's text.
      if (bannerOnly && !entry.opened.bannerOnly) return go(`#card/${key}`);
      if (!update) bannerOnly = Boolean(entry.opened.bannerOnly);
      update ??= mount(entry, entry.opened, { ...context, main, dock });
      // What is on screen may have been settled since.
      const offline = inbox.connection === "offline";
      time.classList.toggle("offline", offline);
      setText(time, offline ? "Can't reach the relay" : timeOf(entry, entry.opened.card));
    }
    if (update) update({ standing: entry?.standing ?? UNLISTED, picks: entry && picksOf(entry) });
    else explain(absence(entry, inbox));
  });
  return { title: "Request", parts: [backBar(time), main, dock] };
}

/**
 * @param {Entry} entry
 * @param {Card} card
 */
const timeOf = ({ ending }, card) =>
  ending ? `Ended ${clockTime(ending.at)}` : age(card.created_at);

/**
 * Why there is no card to show.
 *
 * @param {Entry | undefined} entry
 * @param {Inbox} inbox
 * @returns {Parameters<typeof hero>}
 */
function absence(entry, { connection, trouble }) {
  if (entry && !entry.loading) {
    const why = "It can't be verified as coming from your computer. Answer it at the terminal.";
    if (!entry.ending) return ["warning", UNREADABLE, why];
    return ["ended", entry.standing.text, "This request has ended, and its card is gone."];
  }
  if (connection === "offline") return ["warning", "Not loaded yet", trouble];
  if (connection === "connecting" || entry) return ["clock", "Loading…"];
  return ["ended", UNLISTED.text, "This request has ended."];
}

/**
 * What this device picked, unless that is known not to have counted.
 *
 * @param {Entry} entry
 */
function picksOf({ tap, standing, ending }) {
  if (!tap || tap.state === "withdrawn") return undefined;
  const mayCount = isConfirmed(standing) || standing.phase === "handed";
  const lost = ending?.receipt ? !mayCount : tap.state === "late";
  return lost ? undefined : tap.picks;
}

/**
 * Draws the card, once.
 *
 * @param {Entry} entry
 * @param {Opened} opened
 * @param {Context & { main: HTMLElement, dock: HTMLElement }} place
 * @returns {(now: { standing: Standing, picks?: Picked[] }) => void} Brings it up to date.
 */
function mount(entry, opened, { inbox, outbox, sessions, signal, main, dock }) {
  const [{ key }, { card }] = [entry, opened];
  const details = detailsOf(card);
  const problem = complaint();
  const send = (/** @type {Response} */ response) => outbox.answer(entry, opened, response);
  const dismiss = () => inbox.remove([key]).then(back);
  const keepPicks = tieToDraft({ key, signal }, "picks", (picks) => {
    if (!questions.node.disabled) questions.show(picks ?? questions.defaults);
  });
  const questions = questionsView(card, details.previews, keepPicks);
  const currentSession = () => sessions.list.currentWithKey(entry.host, sessionOf(card).key);
  const reply = takesReply(opened.banner)
    ? replyView(
        entry,
        { inbox, signal },
        { send: (said) => send(dated(said, currentSession())), dismiss },
      )
    : undefined;
  const note = noteView({ key, card, signal });
  const choices =
    card.choices.length > 0 && choicesView({ key, card, signal }, { questions, note }, send);

  const { rejection } = draftOf(key);
  const body =
    details.body.length > 0
      ? partsView(details.body, card.kind)
      : card.body.map((block) => blockView(block, card.kind));
  const lastLines = h("section", "last-lines");
  const end = h("div", "end");
  main.className = "card";
  fill(
    main,
    summary(card, details, inbox.nameOf(entry.host)),
    rejection && warning("caution", h("strong", {}, "Asked again. "), rejection),
    body,
    card.questions && questions.node,
    lastLines,
    reply?.node ?? (isNotice(entry) && leadToSession(currentSession, { sessions, signal })),
    note.node,
    ownWordsView(key, { inbox, signal }),
    quotesView(details.context),
    end,
  );
  focusHeading();

  const outcome = h("div", { className: "outcome", role: "status", tabIndex: -1 });
  const result = h("p", { role: "status" });
  const controls = h("div");
  const content = { outcomes: [outcome, result], controls: [problem.node, controls] };
  fillDock(dock, content, signal, { end, substance: substanceOf(main, card.kind) });

  const drawResult = whenChanged((/** @type {ResultWords | undefined} */ words) => {
    result.className = `result ${words?.state ?? ""}`;
    fill(result, words && [icon(words.picture), words.text]);
    const text = words?.lastLines;
    lastLines.hidden = !lastLines.classList.toggle("block", Boolean(text));
    fill(lastLines, text && [h("h2", {}, "Last lines"), codeView([{ text }])]);
  });
  watch([inbox, sessions], signal, () =>
    drawResult(resultWords(inbox.entries.get(key) ?? entry, sessions.list)),
  );

  const withdraw = button("", () => problem.around(() => outbox.withdraw(entry)), "Withdraw");
  const putAway = button("", () => problem.around(dismiss), "Dismiss");
  const onward = button("", leave);
  const afterwards = h("div", "pair", withdraw, putAway, onward);
  function leave() {
    const next = nextWaiting(entry, inbox);
    if (next) go(`#card/${next.key}`);
    else back();
  }
  watch([inbox], signal, () =>
    setText(onward, nextWaiting(entry, inbox) ? "Next request" : "Done"),
  );

  return whenChanged(({ standing, picks }) => {
    const { phase } = standing;
    dock.dataset.phase = phase;
    fill(outcome, outcomeParts(standing));

    const offered = phase === "open" && (reply?.controls ?? choices);
    withdraw.hidden = phase !== "held";
    putAway.hidden = !isNotice(entry) || phase !== "open";
    questions.node.disabled = !offered;
    questions.show(offered ? (draftOf(key).picks ?? questions.defaults) : picks);
    for (const field of [reply?.node, note.node]) if (field) field.hidden = !offered;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    if (!controls.contains(offered || afterwards)) fill(controls, offered || afterwards);
  });
}

/**
 * For a notice that takes no reply: its session may take a message all the same.
 *
 * @param {() => Sighting | undefined} currentSession
 * @param {Pick<Context, "sessions" | "signal">} context
 */
function leadToSession(currentSession, { sessions, signal }) {
  const lead = button("", () => {}, "Message this session");
  watch([sessions], signal, () => {
    const session = currentSession();
    lead.hidden = !takes(session, "message");
    lead.onclick = () => session && go(`#session/${session.key}`);
  });
  return lead;
}

/**
 * The prompt to go on to: the same session's if it has one, or else the oldest.
 *
 * @param {Entry} current
 * @param {Inbox} inbox
 */
function nextWaiting(current, inbox) {
  const others = inbox.waiting.filter(
    ({ key, opened }) => key !== current.key && opened?.card.choices.length,
  );
  return others.find((other) => sessionKey(other) === sessionKey(current)) ?? others[0];
}

/**
 * @param {Card} card
 * @param {Details} details
 * @param {string} computer
 */
function summary(card, { repository, session, task }, computer) {
  const facts = factsView([
    ["Computer", computer],
    ["Repository", repository],
    [repository ? "Folder" : "Project", card.project],
    ["Branch", card.branch],
    ["Session", session],
    ["Subagent", [card.agent, task].filter(Boolean).join(": ")],
  ]);
  const top = h("div", `headline ${toneOf(card)}`, kindBadge(card), heading(card.title));
  return [top, facts, riskCallout(card, { brief: true })];
}
