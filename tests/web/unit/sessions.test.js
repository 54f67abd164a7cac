// Sessions, orders, notes and results, against the shared vectors.

import assert from "node:assert/strict";
import { test } from "node:test";
import { orderStanding, wordsOfRefusal } from "../../../server/web/device/order-standing.js";
import { RelayError, unreachable } from "../../../server/web/device/relay-error.js";
import { standingOf } from "../../../server/web/device/standing.js";
import { tapToKeep } from "../../../server/web/device/tap-state.js";
import { readCard } from "../../../server/web/protocol/card.js";
import { takesNote } from "../../../server/web/protocol/details.js";
import { readReceipt, resultOf } from "../../../server/web/protocol/receipt.js";
import { readReport, writeOrder } from "../../../server/web/protocol/session.js";
import { resultWords } from "../../../server/web/ui/result.js";
import { parts } from "../rig/host-keys.js";
import { channel, hostKeys, sessionVectors, vectors } from "./vectors.js";

const { id, report, orders, note, result } = sessionVectors;

test("the vector's report opens, and only as its own session's", async () => {
  assert.deepEqual(await readReport(channel(id), report.sealed), report.content);
  assert.equal(await readReport(channel(), report.sealed), undefined);
});

test("a report whose words are not text is no report", async () => {
  const session = { ...report.content.session, last_words: { length: 1 } };
  const sealed = await hostKeys.seal("wristpass-session", id, { ...report.content, session });
  assert.equal(await readReport(channel(id), sealed), undefined);
});

test("orders are written as the vectors have them, and their receipts open", async () => {
  for (const order of Object.values(orders)) {
    const { session, run, sent_at: sentAt, ...wish } = order.content;
    const target = { id: session, run, hostTime: sentAt + 0.5 };
    const { header, payload } = await hostKeys.open(
      await writeOrder(channel(order.id), target, wish),
    );
    assert.deepEqual({ header, payload }, parts(order.signed));
    assert.deepEqual(
      await readReceipt(channel(order.id), order.receipt.sealed),
      order.receipt.content,
    );
  }
  assert.equal(
    await readReceipt(channel(orders.stop.id), orders.message.receipt.sealed),
    undefined,
  );
});

test("only the card that says so takes a note, which goes in the answer's text", async () => {
  const { card, digest } = await readCard(channel(), note.card.sealed);
  assert.deepEqual([takesNote(card), digest], [true, note.digest]);
  assert.equal(takesNote({ ...card, details: undefined }), false);
  const { sealed } = await channel().write("wristpass-answer", note.answer.content);
  assert.deepEqual((await hostKeys.open(sealed)).payload, parts(note.answer.signed).payload);
});

test("a reply with the host's time is written as the vector has it", async () => {
  const { content, signed } = sessionVectors.dated_reply;
  const { sealed } = await channel().write("wristpass-answer", content);
  assert.deepEqual((await hostKeys.open(sealed)).payload, parts(signed).payload);
});

test("a result has its exit code and last lines, and an unknown state is unknown", async () => {
  assert.deepEqual(resultOf(await readReceipt(channel(), result.sealed)), result.content.result);
  assert.equal(resultOf({ result: { state: "paused" } }).state, "unknown");
  assert.equal(resultOf(vectors.receipts.delivered.content), undefined);
});

test("a call is said to be running only while its session says so", () => {
  const said = (result, isRunning) =>
    resultWords({ host: "a", ending: { receipt: { result } } }, { isRunning: () => isRunning })
      .text;
  assert.equal(said({ state: "running" }, true), "Running");
  assert.equal(said({ state: "running" }, false), "Started, and not heard of since");
  assert.equal(said(result.content.result, false), "Failed, with exit code 1");
  assert.equal(said({ state: "done", exit_code: 0 }, false), "Done");
});

test("only a receipt says that an order did or did not take effect", () => {
  const said = (fields, now = 0) => {
    const { phase, text } = orderStanding(
      { kind: "message", madeAt: 0, triedAt: 0, ...fields },
      now,
    );
    return `${phase}: ${text}`;
  };
  const receipt = (outcome) => ({ receipt: { outcome, message: "Claude Code has it" } });
  assert.equal(said({}), "sending: Sending…");
  assert.equal(said({ isAccepted: true }, 29_999), "sent: Message sent");
  assert.equal(said({ isAccepted: true }, 30_000), "uncertain: Not confirmed");
  assert.equal(said({ isAccepted: true }, 300_000), "failed: Not confirmed");
  assert.equal(said({ refusal: "It has ended." }), "failed: Not confirmed");
  assert.equal(said(receipt("delivered")), "granted: Claude Code has it");
  assert.equal(said(receipt("sent")), "failed: Not confirmed");
  assert.equal(said(receipt("rejected"), 86_400_000), "failed: Not delivered");
  assert.equal(said({ ...receipt("a newer word"), kind: "stop" }), "failed: Not stopped");
});

test("an order whose session has ended is not confirmed, and a passing failure is no refusal", () => {
  const gone = new RelayError("session_gone", "Gone", new Response(null, { status: 404 }));
  const order = { kind: "message", madeAt: 0, triedAt: 0, isAccepted: true };
  assert.deepEqual(orderStanding({ ...order, refusal: wordsOfRefusal(gone) }, 0), {
    phase: "failed",
    text: "Not confirmed",
    detail: "The session has ended.",
  });
  assert.throws(() => wordsOfRefusal(unreachable()), /Can't reach the relay/);
});

test("a reply that is made again is the device's own, whichever of its dates won", () => {
  const reply = (digest, state, text = "Go on") => ({ choice: "reply", text, digest, state });
  const phase = (tap, answer, outcome = "delivered") => {
    const receipt = { outcome, message: "Replied", winner: { answer, choice: "reply" } };
    return standingOf({ tap, receipt }, 0).phase;
  };
  const third = tapToKeep(
    tapToKeep(reply("a", "refused"), reply("b", "refused")),
    reply("c", "held"),
  );
  assert.deepEqual(
    [..."abcd"].map((digest) => phase(third, digest)),
    ["granted", "granted", "granted", "failed"],
  );
  assert.equal(phase(third, "a", "sent"), "handed");
  assert.equal(phase(tapToKeep(reply("a", "refused"), reply("b", "held", "Stop")), "a"), "failed");
  assert.equal(tapToKeep(third, reply("d", "held")), third);
});
