// Words that were typed on a card stay in its draft until an agent has them or the person discards
// them, whatever becomes of the request or of its row in the history.

import { isCurrent, sessionKey } from "../device/sections.js";
import { isConfirmed, isUnderWay } from "../device/standing.js";
import { store } from "../device/store.js";
import { allows } from "../protocol/card.js";
import { sessionOf } from "../protocol/details.js";
import { checkField, fieldsOf } from "../protocol/form.js";
import { whenChanged } from "./dom.js";
import { allDrafts, deleteDraft, draftOf, saveDraft, withWords, wordsIn } from "./drafts.js";

/** @import { Entry, Inbox } from "../device/inbox.js" */
/** @import { Tap } from "../device/tap-state.js" */
/** @import { Draft, Origin, Words } from "./drafts.js" */
/** @typedef {{ key: string, words: Words[], origin: Origin }} Kept */

const NOT_SENT = "Not sent";
const ASKED_AGAIN = "Asked again";
/** @type {Origin} */
const UNKNOWN_ORIGIN = { title: "A request that is gone", session: "", fate: NOT_SENT };
const NO_WORDS = { reply: undefined, note: undefined, reason: undefined, picks: undefined };
/** How a host says that the agent took an answer without its note. */
const NOTE_WAS_LOST = "The note was not delivered";
const CAME_TOO_LATE = "Your answer was for the first asking, and did not count.";
/** How long a draft without words waits for a request that this tab doesn't know of. */
const GRACE_MS = 3_600_000;

/**
 * The words whose requests no longer take them, newest first.
 *
 * @param {Inbox} inbox
 * @returns {Kept[]}
 */
export function keptWords(inbox) {
  const kept = allDrafts().flatMap((key) => {
    const [entry, draft] = [inbox.entries.get(key), draftOf(key)];
    const words = entry && isCurrent(entry) ? [] : wordsIn(withoutDelivered(draft, entry));
    return words.length > 0 ? { key, words, draft } : [];
  });
  return kept
    .sort((one, other) => (other.draft.at ?? 0) - (one.draft.at ?? 0))
    .map(({ key, words, draft }) => ({ key, words, origin: draft.origin ?? UNKNOWN_ORIGIN }));
}

/** @param {string} key */
export const discardWords = (key) => saveDraft(key, NO_WORDS);

/**
 * Keeps the drafts in step with their requests. Call it before any card is on screen, so that one
 * that is asked again opens with its draft.
 *
 * @param {Inbox} inbox
 */
export function tendDrafts(inbox) {
  let before = inbox.entries;
  const whenHostsChange = whenChanged(() => forgetUnpaired().catch(console.warn));
  inbox.addEventListener("change", () => {
    whenHostsChange(inbox.hosts.map(({ id }) => id));
    const over = [...inbox.entries.values()].filter((entry) => !isCurrent(entry));
    inbox.entries.forEach(takeBackFailedAnswer);
    for (const key of allDrafts()) {
      const entry = inbox.entries.get(key);
      if (!entry) tendOrphan(key, before.get(key));
      else if (!isCurrent(entry)) tendEnded(entry, over);
    }
    before = inbox.entries;
  });
}

/**
 * The texts that an agent has been given, if this request's answer got through.
 *
 * @param {Entry | undefined} entry
 * @returns {string[] | undefined}
 */
function deliveredTexts(entry) {
  if (!entry?.tap) return undefined;
  const { tap, standing, ending } = entry;
  const gotThrough = isConfirmed(standing) || standing.phase === "handed";
  if (!gotThrough || ending?.receipt?.message.includes(NOTE_WAS_LOST)) return undefined;
  return textsOf(tap);
}

/** @param {Tap} tap */
export const textsOf = ({ text, picks = [] }) =>
  [text, ...picks.map((pick) => pick.text)].flatMap((one) => one || []);

/**
 * A part of a text will do, since a note may have become part of a reason.
 *
 * @param {string[]} texts
 * @param {string} words
 */
export const isAmong = (texts, words) => texts.some((text) => text.includes(words.trim()));

/**
 * @param {Draft} draft
 * @param {Entry | undefined} entry
 * @returns {Draft}
 */
function withoutDelivered(draft, entry) {
  const delivered = deliveredTexts(entry);
  if (!delivered) return draft;
  /** @param {string | undefined} text */
  const left = (text) => (text && isAmong(delivered, text) ? undefined : text);
  const [reply, note, reason] = [draft.reply, draft.note, draft.reason].map(left);
  const fields = entry?.opened ? fieldsOf(entry.opened.card) : [];
  const picks = draft.picks?.map((pick, at) => {
    // A form's field is sent in its standard form, such as 0.5 for what was typed as 0,5.
    const sent = fields[at] && checkField(fields[at], { multiple: false }, pick).sent?.text;
    return { ...pick, text: left(sent ?? pick.text) && pick.text };
  });
  return { ...draft, reply, note, reason, picks };
}

/**
 * Puts the words of an answer that has not got through back in its draft, which lacks them if they
 * were typed on a notification. It does so once, so that they can be discarded.
 *
 * @param {Entry} entry
 */
function takeBackFailedAnswer(entry) {
  const { key, tap, successor } = entry;
  if (!tap || isUnderWay(entry.standing) || deliveredTexts(entry)) return;
  if (!successor && textsOf(tap).length === 0) return;
  const draft = draftOf(key);
  if (draft.failedAnswer === tap.digest) return;
  const part = partOf(tap);
  const [text, picks] = [withWords(draft[part], tap.text), draft.picks ?? tap.picks];
  saveDraft(key, { [part]: text, picks, failedAnswer: tap.digest });
}

/**
 * What an answer's text is.
 *
 * @param {Tap} tap
 */
export function partOf({ choice }) {
  if (choice === "reply") return "reply";
  return allows(choice) ? "note" : "reason";
}

/**
 * @param {Entry} entry
 * @param {Entry[]} over Every request that is no longer current.
 */
function tendEnded(entry, over) {
  const { key, successor } = entry;
  if (successor) handOn(entry, successor);
  const stored = draftOf(key);
  const draft = { ...withoutDelivered(stored, entry), origin: originOf(entry) };
  if (wasSentSince(entry, draft.reply?.trim(), over)) draft.reply = undefined;
  if (deliveredTexts(entry) && wordsIn(draft).length === 0) deleteDraft(key);
  else if (JSON.stringify(draft) !== JSON.stringify(stored)) saveDraft(key, draft);
}

/**
 * Moves a draft to the request that asks the same again.
 *
 * @param {Entry} entry
 * @param {string} successor
 */
function handOn({ key, tap, ending }, successor) {
  const [from, to] = [draftOf(key), draftOf(successor)];
  const wasAnswered = tap !== undefined && tap.state !== "withdrawn";
  const why = ending?.receipt?.outcome === "rejected" ? ending.receipt.message : CAME_TOO_LATE;
  const rejection = wasAnswered && from.origin?.fate !== ASKED_AGAIN ? why : undefined;
  // Two sets of picks can't be joined, so the older stays where it is.
  const [picks, unmoved] = to.picks ? [undefined, from.picks] : [from.picks, undefined];
  if (wordsIn({ ...from, picks }).length === 0 && !picks && !rejection) return;
  saveDraft(successor, {
    reply: withWords(to.reply, from.reply?.trim()),
    note: withWords(to.note, from.note?.trim()),
    reason: withWords(to.reason, from.reason?.trim()),
    picks: to.picks ?? picks,
    rejection: rejection ?? to.rejection,
  });
  saveDraft(key, { ...NO_WORDS, picks: unmoved });
}

/**
 * Whether a later notice of the same session has delivered this very reply.
 *
 * @param {Entry} entry
 * @param {string | undefined} reply
 * @param {Entry[]} over Oldest first.
 */
function wasSentSince(entry, reply, over) {
  if (!reply) return false;
  return over
    .slice(over.indexOf(entry) + 1)
    .some(
      (later) => deliveredTexts(later)?.includes(reply) && sessionKey(later) === sessionKey(entry),
    );
}

/**
 * Sees to a session's draft, or one whose request has been dismissed, cleared or not yet listed.
 *
 * @param {string} key
 * @param {Entry | undefined} last Its request, if that has only just gone.
 */
function tendOrphan(key, last) {
  const draft = draftOf(key);
  const isWanted = wordsIn(draft).length > 0 || Boolean(draft.message);
  if (isWanted && last && !draft.origin) saveDraft(key, { origin: originOf(last) });
  if (!isWanted && (last || Date.now() - (draft.at ?? 0) > GRACE_MS)) deleteDraft(key);
}

/**
 * @param {Entry} entry
 * @returns {Origin}
 */
function originOf(entry) {
  const { opened, tap, standing, successor } = entry;
  const asker = opened && (sessionOf(opened.card).name ?? opened.card.project);
  const title = [opened?.banner.title, asker].filter(Boolean).join(" · ") || UNKNOWN_ORIGIN.title;
  const hasFailed = tap && textsOf(tap).length > 0 && standing.phase === "failed";
  const fate = successor ? ASKED_AGAIN : hasFailed ? standing.text : NOT_SENT;
  return { title, session: sessionKey(entry), fate };
}

/** Asks the store, since this tab may not yet have heard of a pairing in another. */
async function forgetUnpaired() {
  const keys = allDrafts();
  const hosts = await store.hosts.all();
  for (const key of keys) if (!hosts.some(({ id }) => key.startsWith(id))) deleteDraft(key);
}
