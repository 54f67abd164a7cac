import assert from "node:assert/strict";
import { test } from "node:test";
import { FORGOTTEN, isNews, pastLimits } from "../../../server/web/device/history.js";
import { linkRepostings, sectionsOf } from "../../../server/web/device/sections.js";

const HOUR_MS = 3_600_000;
const ended = (count, fields) =>
  Array.from({ length: count }, (_, n) => ({ key: n, at: 0, size: 1, decided: true, ...fields }));

test("nothing that the relay says later replaces a verified receipt or a known ending", () => {
  const verified = { state: "answered", receipt: { outcome: "delivered" } };
  for (const item of [{ state: "answered" }, { state: FORGOTTEN }, { state: "x", receipt: "y" }]) {
    assert.equal(isNews(item, verified), false);
  }
  assert.equal(isNews({ state: FORGOTTEN }, { state: "withdrawn" }), false);
  assert.equal(isNews({ state: "answered", receipt: "sealed" }, { state: "answered" }), true);
  assert.equal(isNews({ state: "expired" }, { state: FORGOTTEN }), true);
});

test("an update is news once, and so is the first receipt after it", () => {
  const known = { state: "answered", receipt: { outcome: "sent" }, update: "a", lacksFirst: true };
  assert.equal(isNews({ state: "answered", update: "a" }, known), false);
  assert.equal(isNews({ state: "answered", update: "b" }, known), true);
  assert.equal(isNews({ state: "answered", update: "a", receipt: "c" }, known), true);
  assert.equal(isNews({ state: FORGOTTEN }, known), false);
});

test("the history keeps 200 requests, for seven days, in 4 MiB", () => {
  assert.deepEqual(pastLimits(ended(202), 0), [200, 201]);
  assert.deepEqual(pastLimits(ended(1), 7 * 24 * HOUR_MS), []);
  assert.deepEqual(pastLimits(ended(1), 7 * 24 * HOUR_MS + 1), [0]);
  assert.deepEqual(pastLimits(ended(5, { size: 2 ** 20 }), 0), [4]);
});

test("what nobody decided displaces no decision, and is kept as long", () => {
  const all = [...ended(200, { key: "notice", decided: false }), ...ended(200)];
  assert.deepEqual(pastLimits(all, 7 * 24 * HOUR_MS), []);
  assert.deepEqual(pastLimits([all[0], ...all], 0), ["notice"]);
});

const entry = (key, kind, details, host = "laptop") => ({
  ...{ key, host, loading: false, standing: { phase: "open" } },
  opened: { card: { kind, details, body: [{ text: key }] } },
});
const keys = (entries) => entries.map(({ key }) => key);

test("prompts are grouped by computer and session, with the longest wait first", () => {
  const { sessions } = sectionsOf([
    entry("a1", "permission", { session_key: "a", session: "same name" }),
    entry("b1", "question", { session_key: "b", session: "same name" }),
    entry("elsewhere", "permission", { session_key: "a" }, "server"),
    entry("a2", "plan", { session_key: "a" }),
    entry("alone", "permission"),
    entry("alone too", "new kind"),
  ]);
  assert.deepEqual(sessions.map(keys), [
    ["a1", "a2"],
    ["b1"],
    ["elsewhere"],
    ["alone"],
    ["alone too"],
  ]);
});

test("failed turns come before the other notices", () => {
  const ignored = { standing: { phase: "over" }, ending: { state: "withdrawn" }, wasSeen: true };
  const { notices, recent } = sectionsOf([
    ...["failed", "waiting", "finished", "new"].map((topic) => entry(topic, "notice", { topic })),
    { ...entry("ignored", "notice"), ...ignored },
  ]);
  assert.deepEqual([keys(notices), recent], [["failed", "waiting", "new", "finished"], []]);
});

test("a notice that ended unseen is in the history, once however often it was posted", () => {
  const ended = { standing: { phase: "over" }, ending: { state: "withdrawn" } };
  const posting = (key, session_key, rest) => ({
    ...entry("Done.", "notice", { session_key }),
    key,
    ...rest,
  });
  const { notices, recent } = sectionsOf([
    ...[posting("a1", "a", ended), posting("a2", "a", ended)],
    ...[posting("b1", "b", ended), posting("b2", "b")],
  ]);
  assert.deepEqual([keys(notices), keys(recent)], [["b2"], ["a2"]]);
});

test("a prompt that was asked again has one row: the pending one, or the one that settled it", () => {
  const posting = (key, ending, host = "laptop") => ({
    ...{ key, host, ending, standing: { phase: ending ? "over" : "open" } },
    opened: { card: { kind: "permission", nonce: "same" } },
  });
  const rows = (...entries) => {
    linkRepostings(entries);
    const { sessions, recent } = sectionsOf(entries);
    return keys([...sessions.flat(), ...recent]);
  };
  const rejected = () => posting("rejected", { at: 1, receipt: { outcome: "rejected" } });
  const offline = () => posting("offline", { at: 2, reason: "host_gone" });
  const denied = () => posting("denied", { at: 3, receipt: { outcome: "delivered" } });
  assert.deepEqual(rows(rejected(), offline(), posting("pending")), ["pending"]);
  assert.deepEqual(rows(offline(), rejected()), ["offline"]);
  assert.deepEqual(rows(posting("learnt late", { at: 4, state: FORGOTTEN }), denied()), ["denied"]);
  assert.deepEqual(rows(offline(), posting("other's", undefined, "server")), [
    "other's",
    "offline",
  ]);
});
