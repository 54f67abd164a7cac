// Messages and stops, to played sessions behind the real relay.

import assert from "node:assert/strict";
import { test } from "node:test";
import { overlap } from "../rig/layout.js";
import { PlayedSession } from "../rig/played-sessions.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const TEXT = 'Skip the "slow" ones.\nThanks 🎉';
const KEPT = "Your words, kept for you";

async function openSession(t, fields, options) {
  const set = await pairedScene(t, options);
  const session = await PlayedSession.start(t, set.host, { name: "Fix the checkout", ...fields });
  await set.phone.tapOn(set.phone.rows("Sessions"));
  return { ...set, session, field: set.phone.page.getByRole("textbox", { name: "Your message" }) };
}

test("a message's text outlives a change, a reload and a refusal, until it is delivered", async (t) => {
  const { phone, session, field } = await openSession(t, { last_words: "Shall I run the tests?" });
  await field.fill(TEXT);
  await session.change({ state: "working", detail: "Bash: npm test", takes_stop: true });
  await phone.sees("The agent takes it in as it works.");
  assert.equal(await phone.page.locator(":focus").inputValue(), TEXT);
  await phone.inspect("session");
  await phone.page.reload();
  await phone.tap("Send");
  const first = await session.nextOrder();
  assert.deepEqual([first.text, first.session, first.run], [TEXT, session.id, session.run]);
  assert.ok(first.sent_at <= Date.now() && first.sent_at > Date.now() - 30_000);
  await phone.outcomeIs("Message sent");
  await first.settle("too_late", "Not delivered: it arrived too late");
  await phone.outcomeIs("Not delivered");
  await phone.page.reload();
  await phone.sees(/^It arrived too late$/);
  await phone.inspect("session-not-delivered");
  await phone.tap("Back");
  await becomes(() => phone.keptTexts(), [TEXT]);

  await phone.tapOn(phone.rows(KEPT).filter({ hasText: "Not delivered" }));
  await field.fill(`${TEXT} `.repeat(2));
  await phone.tap("Back");
  await phone.tapOn(phone.rows(KEPT).filter({ hasText: "Not sent" }));
  await field.fill(TEXT);
  await phone.tap("Send");
  const second = await session.nextOrder();
  assert.equal(second.text, TEXT);
  await second.settle("delivered", "Claude Code has it");
  await phone.outcomeIs("Claude Code has it");
  assert.equal(await field.inputValue(), "");
  assert.doesNotMatch(
    JSON.stringify(await phone.context.storageState({ indexedDB: true })),
    /slow/,
  );
});

test("a retry is the same order, by the app, after a reload or by the person", async (t) => {
  const { phone, proxy, session, field } = await openSession(t, {}, { proxied: true });
  const sent = [];
  phone.page.on(
    "request",
    (it) =>
      it.method() === "PUT" && it.url().includes("/orders/") && sent.push(it.url() + it.postData()),
  );
  proxy.edit = (path, body) => (path.includes("/orders/") ? "lost on the way back" : body);
  await field.fill(TEXT);
  await phone.tap("Send");
  await becomes(() => sent.length > 1, true);
  await phone.page.reload();
  const { standIn } = proxy;
  const refusal = { code: "session_gone", message: "The session has ended." };
  proxy.standIn = (method, path) =>
    path.includes("/orders/") ? Response.json(refusal, { status: 404 }) : standIn(method, path);
  proxy.edit = (_path, body) => body;
  await phone.outcomeIs("Not confirmed");
  proxy.standIn = standIn;
  await phone.tap("Try again");
  await phone.outcomeIs("Message sent");
  await (await session.nextOrder()).settle("delivered", "Claude Code has it");
  await phone.outcomeIs("Claude Code has it");
  assert.deepEqual([new Set(sent).size, session.orders.size], [1, 1]);
});

test("a session that never asks takes a second step, and an ended one leaves the text", async (t) => {
  const { phone, session, field } = await openSession(t, { never_asks: true });
  await phone.sees("This session asks for no permissions.");
  await field.fill(TEXT);
  await phone.doubleTap("Send…", () => phone.sees("Are you sure?"));
  await phone.inspect("sheet-never-asks");
  assert.equal(session.orders.size, 0);
  await phone.tap("Confirm: Send");
  assert.equal((await session.nextOrder()).knows_it_never_asks, true);
  await (await session.nextOrder()).settle("too_late", "The session has ended");
  await session.end();
  await phone.tap("Back");
  await phone.tapOn(phone.rows(KEPT));
  assert.equal(await field.inputValue(), TEXT);
  await phone.tap("Discard…");
  await phone.tap("Discard");
  await field.waitFor({ state: "hidden" });
});

test("neither an outage nor the session's end before the receipt loses the text", async (t) => {
  const { phone, proxy, session, field } = await openSession(t, {}, { proxied: true });
  await field.fill(TEXT);
  const whereSendWas = await phone.aimAt("Send");
  proxy.cut();
  await phone.aimAt(/^Discard/);
  await phone.tapAt(whereSendWas);
  await phone.tap("Cancel");
  proxy.mend();
  await phone.tap("Send");
  await session.nextOrder();
  await session.end();
  await phone.sees(/^The session has ended\.$/);
  await phone.outcomeIs("Not confirmed");
  assert.equal(await field.inputValue(), TEXT);
});

test("Stop is confirmed somewhere else, and only what a session takes is offered", async (t) => {
  const { host, phone } = await pairedScene(t, { model: "small" });
  const fields = { state: "working", detail: "Bash: npm test", takes_message: false };
  const session = await PlayedSession.start(t, host, { ...fields, takes_stop: true });
  const first = await phone.control("Stop shop").boundingBox();
  await phone.tap("Stop shop");
  const second = await phone.control("Stop the turn").boundingBox();
  assert.ok(!overlap(first, second), "the row's Stop lies under the confirmation");
  await phone.inspect("sheet-stop");
  assert.equal(session.orders.size, 0);
  await phone.tap("Stop the turn");
  await phone.sees("Stopping…");
  const order = await session.nextOrder();
  assert.equal(order.kind, "stop");
  await session.change({ takes_stop: false });
  await order.settle("rejected", "Claude Code can't be stopped from here");
  await phone.tapOn(phone.rows("Sessions").filter({ hasText: "Not stopped" }));
  await phone.sees("Claude Code can't be stopped from here");
  assert.equal(await phone.control(/^(Stop|Send)/).count(), 0);
});
