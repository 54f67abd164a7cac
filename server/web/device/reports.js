// Reports: the notifications that say what became of a tap. Each names its request, is corrected as
// more becomes known, and goes once the answer is confirmed or withdrawn.

import { fullName } from "./namesakes.js";
import { closeWhere, listShowing, noteOf, show } from "./notification.js";
import { keyOf } from "./relay.js";
import { isConfirmed, isOnItsWay } from "./standing.js";
import { computerOf } from "./store.js";

/** @import { Subject } from "./relay.js" */
/** @import { Standing } from "./standing.js" */
/** @import { Tap } from "./tap-state.js" */

/**
 * @typedef {object} Progress
 * @property {Tap} tap
 * @property {Standing} standing
 * @property {boolean} [isLeftToApp] The worker has stopped trying to send it.
 *
 * @typedef {{ silent: true } | { renotify: true }} Sound
 */

/** A browser may end its worker at any time, so this has to be true afterwards as well. */
const STILL_TRYING = "Trying again for a while. If this stays, open the app.";

/**
 * @param {ServiceWorkerRegistration} worker
 * @param {Progress} progress
 * @param {Sound} sound
 */
export async function report(worker, progress, sound) {
  const answered = { host: progress.tap.host, request: progress.tap.request };
  const tag = keyOf(answered);
  if (needsNoReport(progress)) {
    await closeWhere(worker, (note) => Boolean(note.answered && keyOf(note.answered) === tag));
  } else {
    const { title, body } = await wording(progress);
    await show(worker, title, { body, tag, ...sound }, { answered });
  }
}

/**
 * @param {ServiceWorkerRegistration} worker
 * @param {Subject} subject
 */
export async function hasReport(worker, subject) {
  return (await listShowing(worker)).current.some(({ tag }) => tag === keyOf(subject));
}

/**
 * Brings the reports that are on show up to date, without a sound.
 *
 * @param {ServiceWorkerRegistration} worker
 * @param {(subject: Subject) => Promise<Progress | undefined>} progressOf
 */
export async function correctReports(worker, progressOf) {
  const corrections = (await listShowing(worker)).current.map(async (shown) => {
    const { answered } = noteOf(shown);
    const progress = answered && (await progressOf(answered));
    if (!progress) return;
    const { title, body } = await wording(progress);
    if (title === shown.title && body === shown.body) return;
    await report(worker, progress, { silent: true });
  });
  await Promise.all(corrections);
}

/** @param {Progress} progress */
const needsNoReport = ({ tap, standing }) => tap.state === "withdrawn" || isConfirmed(standing);

/** @param {Progress} progress */
async function wording(progress) {
  const { tap, standing } = progress;
  const { text } = standing;
  const [{ banner }, computer] = [tap, await computerOf(tap)];
  return {
    title: computer.mark ? `${text} · ${fullName(computer)}` : text,
    body: [banner?.body || banner?.title, detailOf(progress)].filter(Boolean).join("\n"),
  };
}

/** @param {Progress} progress */
function detailOf({ standing, isLeftToApp }) {
  if (!isOnItsWay(standing) || standing.phase === "sending") return standing.detail;
  if (!isLeftToApp) return STILL_TRYING;
  return standing.phase === "held"
    ? "Open the app to send it, or to withdraw it."
    : "Open the app to send it again.";
}
