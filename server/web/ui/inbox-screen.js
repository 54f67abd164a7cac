// The inbox: a tally of the sessions, the prompts that wait, by session, then words that reached no
// agent, the notices and the history. With no prompt or notice, the first sessions take their place.
// A row says at once that its request has ended, but keeps its size and place until no finger is near.

import { isCurrent, sectionsOf } from "../device/sections.js";
import { isUnderWay } from "../device/standing.js";
import { sessionOf } from "../protocol/details.js";
import { button, complaint, fill, h, prose, setText, watch } from "./dom.js";
import { drafts } from "./drafts.js";
import { heading, tabBar } from "./frame.js";
import { icon } from "./icons.js";
import { installOffer } from "./install.js";
import { keptList } from "./kept-list.js";
import { strandedMessages } from "./kept-messages.js";
import { keptWords } from "./kept-words.js";
import { rearranger } from "./rearranging.js";
import { go, linkTo } from "./router.js";
import { rowView } from "./rows.js";
import { sessionRows } from "./session-rows.js";
import { outOfReach } from "./sign-in.js";
import { tallyView } from "./tally.js";

/** @import { Entry, Inbox } from "../device/inbox.js" */
/** @import { SessionList } from "../device/session-list.js" */
/** @import { Context } from "../main.js" */
/** @import { Push } from "./push.js" */
/** @import { Screen } from "./router.js" */
/** @import { Row } from "./rows.js" */

/** How many rows of the history are drawn at first, and added by each Show older. */
const PAGE_SIZE = 20;
const SESSIONS_SHOWN = 6;

/**
 * @param {Context} context
 * @returns {Screen}
 */
export function inboxScreen(context) {
  const { inbox, push, install, signal } = context;
  const running = context.sessions.list;
  const summary = h("p", { role: "status" });
  const list = h("div", "inbox");
  const problem = complaint();
  /** @type {Map<string, { key: string, row: Row }>} What is on screen, by `rowId`. */
  let rows = new Map();
  /** @type {HTMLElement | undefined} */
  let firstSessions;
  /** @type {HTMLElement | undefined} */
  let suggestion;
  let shown = "";
  let recentCount = PAGE_SIZE;
  const rearrange = rearranger(list, arrange);

  function layout() {
    const { recent, ...sections } = sectionsOf(inbox.entries.values());
    const isEmpty = Object.values(sections).every((section) => section.length === 0);
    return {
      ...sections,
      isEmpty,
      kept: keptWords(inbox),
      messages: strandedMessages(context),
      sessionCount: isEmpty ? running.all().length : 0,
      recent: recent.slice(0, recentCount),
      hasOlder: recent.length > recentCount,
      warnings: warningsOf(inbox, push),
      pushIsOff: push.state === "off",
      suggestsInstall: isEmpty && push.state === "on" && install.isWorthSuggesting,
    };
  }

  /** @param {ReturnType<typeof layout>} sections */
  const signatureOf = (sections) =>
    JSON.stringify(sections, (_, value) => (value?.standing ? rowId(value) : value));

  function draw() {
    setText(summary, summarise(inbox, running));
    summary.className = inbox.connection;
    for (const { key, row } of rows.values()) row.update(inbox.entries.get(key));
    if (!shown) arrange();
    else if (shown !== signatureOf(layout())) void rearrange();
  }

  function showOlder() {
    recentCount += PAGE_SIZE;
    arrange();
    const links = list.querySelectorAll(/** @type {"a"} */ (".recent a"));
    links[recentCount - PAGE_SIZE]?.focus();
  }

  /** @param {string[]} keys */
  const dismiss = (keys) => problem.around(() => inbox.remove(keys));

  /**
   * A reply that is on its way stays, so that its outcome can be seen.
   *
   * @param {Entry[]} notices Those that were on screen.
   */
  function dismissAll(notices) {
    const now = notices.flatMap(({ key }) => inbox.entries.get(key) ?? []);
    const plain = now.filter((entry) => !isUnderWay(entry.standing));
    return dismiss(plain.map(({ key }) => key));
  }

  function arrange() {
    const sections = layout();
    const { warnings, sessions, loading, kept, notices, recent, isEmpty, sessionCount } = sections;
    const hasKept = kept.length + sections.messages.length > 0;
    shown = signatureOf(sections);
    const earlier = rows;
    rows = new Map();

    /**
     * @param {string} name
     * @param {Entry[]} entries
     * @param {boolean} [dismissible]
     */
    function listOf(name, entries, dismissible) {
      const items = entries.map((entry) => {
        const [id, { key }] = [`${dismissible} ${isCurrent(entry)} ${rowId(entry)}`, entry];
        const onDismiss = dismissible ? () => dismiss([key]) : undefined;
        const row = earlier.get(id)?.row ?? rowView(entry, context, onDismiss);
        rows.set(id, { key, row });
        row.update(entry);
        return row.node;
      });
      return h("ul", { className: "group", ariaLabel: name }, items);
    }

    /** @param {Entry[]} prompts One session's. */
    function sessionView(prompts) {
      const card = prompts[0]?.opened?.card;
      const name = (card && (sessionOf(card).name ?? card.project)) || "One session";
      const title = prompts.length > 1 && h("h2", {}, `${name}: ${prompts.length} prompts`);
      return h("li", {}, title, listOf(`Session ${name}`, prompts));
    }

    fill(
      list,
      warnings.map(warningLink),
      sections.pushIsOff && h("p", "note", "Notifications are off, so prompts show only here."),
      sections.suggestsInstall && (suggestion ??= installOffer(context, { canDecline: true })),
      sessionCount > 0 && (firstSessions ??= sessionRows(context, SESSIONS_SHOWN)),
      sessionCount > SESSIONS_SHOWN &&
        button("plain", () => go("#sessions"), `All ${sessionCount} sessions`),
      isEmpty &&
        sessionCount === 0 &&
        !hasKept &&
        h("div", "empty", icon("inbox"), h("p", {}, "When an agent needs you, it shows here.")),
      sessions.length > 0 &&
        h("ul", { className: "waiting", ariaLabel: "Waiting" }, sessions.map(sessionView)),
      loading.length > 0 && h("div", "loading", listOf("Loading", loading)),
      hasKept && keptList(sections.messages, kept),
      notices.length > 0 &&
        h(
          "section",
          "notices",
          h(
            "div",
            "section-bar",
            h("h2", {}, "Notices"),
            notices.length > 1 && button("plain", () => dismissAll(notices), "Dismiss all"),
          ),
          listOf("Notices", notices, true),
        ),
      recent.length > 0 && h("section", "recent", h("h2", {}, "Recent"), listOf("Recent", recent)),
      sections.hasOlder && button("plain", showOlder, "Show older"),
    );
  }

  watch([inbox, context.sessions, context.orders, push, drafts, install], signal, draw);
  const masthead = h("div", "masthead", heading("Inbox"), summary);
  return {
    title: "Inbox",
    parts: [
      h("main", "tabbed", masthead, tallyView(context, "#sessions"), problem.node, list),
      tabBar("#"),
    ],
  };
}

/**
 * A row is drawn anew when its card has come.
 *
 * @param {Entry} entry
 */
const rowId = ({ key, loading, opened }) => `${key} ${loading} ${opened?.bannerOnly}`;

/**
 * @param {Inbox} inbox
 * @param {SessionList} sessions
 */
function summarise({ connection, waiting, entries }, sessions) {
  if (connection === "offline") return outOfReach();
  if (connection === "connecting") return "Connecting…";
  const loading = sectionsOf(entries.values()).loading.length;
  const counts = [waiting.length && `${waiting.length} waiting`, loading && `${loading} loading`];
  if (counts.some(Boolean)) return counts.filter(Boolean).join(", ");
  const hasDialog = sessions.all().some(({ state }) => state === "waiting");
  return hasDialog ? "A session needs you" : "Nothing is waiting";
}

/**
 * @param {Inbox} inbox
 * @param {Push} push
 */
function warningsOf(inbox, push) {
  const { hosts, revoked } = inbox;
  const warnings = revoked.map(({ id, name }) => {
    const hasSuccessor = hosts.some((host) => host.name === name && !revoked.includes(host));
    const remedy = hasSuccessor
      ? "You have paired another of that name, so unpair this one in Settings."
      : "Pair it again, or unpair it in Settings.";
    return `${inbox.nameOf(id)} has revoked this device, or was set up afresh. ${remedy}`;
  });
  if (push.isFailing) {
    warnings.push(
      "Notifications aren't on, so prompts show only here. Put that right, or do without, in Settings.",
    );
  } else if (push.state === "on" && push.lastPush?.ok === false) {
    warnings.push("The last notification could not be sent. Settings says why.");
  }
  return warnings;
}

/** @param {string} text */
const warningLink = (text) =>
  h(
    "a",
    { ...linkTo("#settings"), className: "callout caution" },
    icon("warning"),
    h("p", {}, ...prose(text)),
  );
