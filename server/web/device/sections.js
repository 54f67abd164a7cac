// Where each request belongs in the inbox. Prompts, for which an agent waits, come first and are the
// only ones counted. Notices stand apart, and what has been decided or was missed comes last.

import { sessionOf, topicOf } from "../protocol/details.js";
import { isUnderWay } from "./standing.js";

/** @import { Entry } from "./inbox.js" */
/** @import { Sighting } from "./session-list.js" */

/**
 * @typedef {object} Sections
 * @property {Entry[][]} sessions Each session's prompts, with the longest wait first.
 * @property {Entry[]} loading Pending, and not yet known to be a prompt or a notice.
 * @property {Entry[]} notices The most pressing first.
 * @property {Entry[]} recent The last to have ended comes first.
 */

const PRESSING_TOPICS = ["waiting", "failed"];

/** @param {Entry} entry */
export const isNotice = ({ opened }) => opened?.card.kind === "notice";

/**
 * Whether it is a prompt that still needs this person.
 *
 * @param {Entry} entry
 */
export const isWaiting = (entry) =>
  entry.standing.phase === "open" && !entry.loading && !isNotice(entry);

/**
 * Whether it is a notice that ended with no reply, a prompt that was asked again, or a request whose
 * card can't be had.
 *
 * @param {Entry} entry
 */
export function isUndecided(entry) {
  const { opened, loading, tap, ending, successor } = entry;
  if (successor) return true;
  return isNotice(entry) ? !tap && ending?.state !== "answered" : !opened && !loading;
}

/**
 * Whether it takes an answer, or this device's is under way.
 *
 * @param {Entry} entry
 */
export const isCurrent = ({ standing }) => standing.phase === "open" || isUnderWay(standing);

/**
 * When it ended, as far as this device knows.
 *
 * @param {Entry} entry
 */
export const endedAt = ({ ending, tap, opened }) =>
  ending?.at ?? tap?.since ?? opened?.card.expires_at ?? 0;

/**
 * A host that asks again sends the same card as a new request. This names, in each posting that has
 * ended, the one that stands for the prompt: the pending one, the one that settled it, or the last.
 *
 * @param {Entry[]} entries
 */
export function linkRepostings(entries) {
  /** @param {Entry} entry */
  const promptOf = ({ host, key, opened }) => `${host} ${opened?.card.nonce ?? key}`;
  /** @param {Entry} entry */
  const rank = ({ ending }) =>
    ending ? Number(Boolean(ending.receipt) && ending.receipt?.outcome !== "rejected") : 2;
  const ranked = [...entries].sort((a, b) => rank(a) - rank(b) || endedAt(a) - endedAt(b));
  const standsFor = new Map(ranked.map((entry) => [promptOf(entry), entry.key]));
  for (const entry of entries) {
    const key = standsFor.get(promptOf(entry));
    if (entry.ending && key !== entry.key) entry.successor = key;
  }
}

/**
 * The notices that ended with no reply, and that a later one repeats word for word. A host posts a
 * notice again whenever a device may be missing it.
 *
 * @param {Entry[]} entries Oldest first.
 */
export function repeatedNotices(entries) {
  const wordings = new Set();
  return entries
    .filter(isNotice)
    .reverse()
    .filter((entry) => {
      const card = entry.opened?.card;
      const wording = JSON.stringify([sessionKey(entry), card?.title, card?.body]);
      const isRepeated = wordings.has(wording);
      wordings.add(wording);
      return isRepeated && entry.ending && isUndecided(entry);
    });
}

/**
 * The same for all of a session's requests. One that names no session stands alone.
 *
 * @param {Entry} entry
 */
export function sessionKey({ host, key, opened }) {
  const session = opened && sessionOf(opened.card);
  const id = session?.key ?? session?.name;
  return id === undefined ? key : `${host} ${id}`;
}

/**
 * What a listed session waits on: its prompts, and then its notices of dialogs at the terminal.
 *
 * @param {Sighting} sighting
 * @param {Iterable<Entry>} entries Oldest first.
 */
export function cardsOf({ host, session }, entries) {
  const own = [...entries].filter(
    (entry) => entry.standing.phase === "open" && sessionKey(entry) === `${host} ${session.key}`,
  );
  const dialogs = own.filter(({ opened }) => opened && topicOf(opened.card) === "waiting");
  return [...own.filter(isWaiting), ...dialogs];
}

/**
 * @param {Iterable<Entry>} entries Oldest first.
 * @returns {Sections}
 */
export function sectionsOf(entries) {
  /** @type {Map<string, Entry[]>} */
  const sessions = new Map();
  /** @type {Omit<Sections, "sessions">} */
  const { loading, notices, recent } = { loading: [], notices: [], recent: [] };
  const all = [...entries];
  const repeated = new Set(repeatedNotices(all));
  for (const entry of all) {
    const wasMissed = isNotice(entry) && !entry.wasSeen && !repeated.has(entry);
    const current = isCurrent(entry);
    if (entry.loading) {
      if (current) loading.push(entry);
    } else if (isNotice(entry) && current) {
      notices.unshift(entry);
    } else if (current) {
      sessions.set(sessionKey(entry), [...(sessions.get(sessionKey(entry)) ?? []), entry]);
    } else if (wasMissed || !isUndecided(entry)) {
      recent.unshift(entry);
    }
  }
  recent.sort((one, other) => endedAt(other) - endedAt(one));
  notices.sort((one, other) => urgency(other) - urgency(one));
  return { sessions: [...sessions.values()], loading, notices, recent };
}

/** @param {Entry} notice */
const urgency = ({ opened }) => PRESSING_TOPICS.indexOf((opened && topicOf(opened.card)) ?? "");
