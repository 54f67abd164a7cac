// Replies to a finished turn, with the real Claude Code CLI at the other end.

import assert from "node:assert/strict";
import { test } from "node:test";
import { finished } from "../rig/calls.js";
import { finishTurn } from "../rig/replies.js";
import { forgetReceipts } from "../rig/retention.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const ASKS = "Shall I open a PR?";
const REPLY = 'Yes, as a "draft".\nIt\'s <b>fine</b>, $HOME too 🎉';
const HANDED_OVER = "Replied on Pixel, and handed to Claude Code";

const field = (phone) => phone.page.getByRole("textbox", { name: "Your reply" });
const openNotice = (phone, text) => phone.tapOn(phone.rows("Notices").filter({ hasText: text }));

test("a reply typed on the card reaches the model exactly, and a stray tap sends nothing", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const claude = await finishTurn(host, ASKS);
  await openNotice(phone, ASKS);
  await phone.tap("Send");
  await phone.sees("Write a reply first.");
  await field(phone).fill("Not this");
  const [send, time] = [await phone.aimAt("Send"), Date.now()];
  await phone.page.evaluate(() => dispatchEvent(new Event("focus")));
  await phone.tapAt(send, time);

  await field(phone).fill(REPLY);
  await phone.page.reload();
  assert.equal(await field(phone).inputValue(), REPLY);
  await phone.inspect("card-reply");
  proxy.edit = forgetReceipts;
  await phone.tap("Send");
  await phone.outcomeIs("Reply sent");
  await phone.sees("Waiting for the agent");
  await claude.isTold(REPLY);

  proxy.edit = (_path, body) => body;
  await phone.page.reload();
  await phone.outcomeIs(HANDED_OVER);
  assert.equal(await phone.page.locator(".own-words .text").textContent(), REPLY);
  await phone.inspect("card-replied");
});

test("a reply to a current session's notice has the host's time, and is taken", async (t) => {
  const { host, phone } = await pairedScene(t);
  host.takesReplies();
  await host.hook(finished(ASKS));
  await phone.sees("1 idle");
  await openNotice(phone, ASKS);
  await field(phone).fill(REPLY);
  await phone.tap("Send");
  assert.equal(await host.mod.takeMessage(), REPLY);
  const [{ sent_at: sentAt }] = await phone.page.evaluate(async () =>
    (await import("./device/store.js")).store.taps.all(),
  );
  assert.ok(sentAt <= Date.now() && sentAt > Date.now() - 60_000);
});

test("the notice of a session that never asks takes no reply, and leads to the session", async (t) => {
  const { host, phone } = await pairedScene(t);
  host.takesReplies();
  await host.hook({ ...finished(ASKS), permission_mode: "bypassPermissions" });
  await openNotice(phone, ASKS);
  await phone.control("Message this session").waitFor();
  assert.equal(await field(phone).count(), 0);
  await phone.inspect("card-notice-to-session");
  await phone.tap("Message this session");
  await phone.sees("This session asks for no permissions.");
  await phone.tap("Back");
  await phone.rows("Notices").waitFor();
});

test("with the app closed, a reply typed into the notification reaches the model", async (t) => {
  const { host, phone } = await pairedScene(t);
  await phone.pocket();
  const claude = await finishTurn(host, ASKS);
  assert.deepEqual((await phone.tray.find(ASKS)).buttons, ["Reply"]);
  await phone.tray.reply(ASKS, REPLY);
  await claude.isTold(REPLY);
  await becomes(() => phone.tray.showing.filter(({ body }) => body.includes(ASKS)), []);
});

test("a reply that is not sent, or not delivered, keeps its text", async (t) => {
  const { host, phone } = await pairedScene(t);
  host.takesReplies();
  await host.hook(finished(ASKS));
  const tooLong = "x".repeat(4001);
  await phone.tray.reply(ASKS, tooLong);
  assert.equal(await field(phone).inputValue(), tooLong);
  await phone.tap("Send");
  await phone.sees("Cut 1.");

  await field(phone).fill(REPLY);
  await phone.tap("Send");
  assert.equal(await host.mod.takeMessage({ refusal: "a hook has blocked it" }), REPLY);
  await phone.outcomeIs("Not delivered");
  await phone.sees("Claude Code did not");
  await phone.page.reload();
  assert.equal(await phone.page.locator(".own-words .text").textContent(), REPLY);
  await phone.inspect("card-not-delivered");
  await phone.setPermission("clipboard-read");
  await phone.tap("Copy the reply");
  await becomes(() => phone.page.evaluate(() => navigator.clipboard.readText()), REPLY);

  await phone.tap("Back");
  await becomes(() => phone.keptTexts(), [REPLY]);
  await phone.tapOn(phone.rows("Notices"));
  await phone.tap(/^Use your last reply again/);
  assert.equal(await field(phone).inputValue(), REPLY);
});

test("a reply outlives its notice and Dismiss all, and is offered until it is delivered", async (t) => {
  const { host, phone } = await pairedScene(t);
  host.takesReplies();
  const offer = phone.control(/^Use your last reply again/);
  await host.hook(finished(ASKS, "shop"));
  await openNotice(phone, ASKS);
  await field(phone).fill(REPLY);
  await host.hook(finished("I opened one.", "shop"));
  await phone.sees("Your reply, which was not sent");
  await phone.tap("Back");
  await becomes(() => phone.keptTexts(), [REPLY]);

  await host.hook(finished("The docs are built."));
  await openNotice(phone, "The docs are built.");
  await field(phone).fill("Publish them");
  assert.equal(await offer.count(), 0);
  await phone.tap("Back");
  await phone.tap("Dismiss all");
  await becomes(() => phone.rows("Notices").count(), 0);
  await phone.page.reload();
  await becomes(() => phone.keptTexts(), ["Publish them", REPLY]);
  await phone.inspect("inbox-kept");
  await phone.tap(/^Publish them/);
  await phone.inspect("sheet-kept");
  await phone.tap("Discard");
  await becomes(() => phone.keptTexts(), [REPLY]);

  await host.hook(finished("Anything else?", "shop"));
  await openNotice(phone, "Anything else?");
  await phone.tapOn(offer);
  await phone.tap("Send");
  assert.equal(await host.mod.takeMessage(), REPLY);
  await phone.sees(/^Replied on Pixel/);
  await phone.tap("Back");
  await host.hook(finished("That is done.", "shop"));
  await phone.seesCard("That is done.");
  assert.deepEqual(await phone.keptTexts(), []);
  await openNotice(phone, "That is done.");
  await field(phone).waitFor();
  assert.equal(await offer.count(), 0);
});
