// The inbox after a day of use: what waits, the notices, and the history.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FORCE_PUSH, NPM_TEST, bash, finished } from "../rig/calls.js";
import { forgetEnded, forgetReceipts } from "../rig/retention.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const inRows = (phone, list, part) => () => phone.rows(list).locator(part).allTextContents();

test("what waits comes first, by session, and notices stand apart and can be dismissed", async (t) => {
  const { host, phone } = await pairedScene(t);
  const messages = ["Discount codes work.", "The flaky test is fixed.", "React is upgraded."];
  const failure = {
    ...finished("Rate limited"),
    hook_event_name: "StopFailure",
    error: "rate_limit",
  };
  await host.hook(failure);
  await becomes(() => phone.rows("Notices").count(), 1);
  for (const message of messages) {
    await host.hook(finished(message));
    await phone.sees(message);
  }
  await phone.sees("Nothing is waiting");
  const calls = [
    { ...NPM_TEST, session_id: "one" },
    FORCE_PUSH,
    { ...bash("make"), session_id: "one" },
  ];
  for (const [at, call] of calls.entries()) {
    await host.hook(call);
    await phone.sees(new RegExp(`^${at + 1} waiting$`));
  }
  const commands = ["npm test", "make", FORCE_PUSH.tool_input.command];
  await becomes(inRows(phone, "Waiting", ".preview"), commands);
  const previews = await phone.page.locator(".preview").allTextContents();
  assert.match(previews[3], /Rate limit/i);
  assert.deepEqual(previews.toSpliced(3, 1), [...commands, ...messages.toReversed()]);
  for (const [width, height] of [
    [320, 568],
    [740, 340],
    [390, 800],
  ]) {
    await phone.page.setViewportSize({ width, height });
    await phone.inspect(`inbox-busy-${width}`);
  }

  await phone.tray.find(messages[2]);
  await phone.tapOn(phone.control(/^Dismiss Finished/).first());
  await becomes(() => phone.rows("Notices").count(), 3);
  await becomes(() => phone.tray.showing.filter(({ body }) => body === messages[2]), []);
  await phone.tap("Dismiss all");
  await becomes(() => phone.rows("Notices").count(), 0);
  await phone.page.reload();
  await phone.sees("3 waiting");
  assert.deepEqual(await phone.page.locator(".preview").allTextContents(), commands);

  await phone.open("npm test");
  await phone.tap("Allow");
  await phone.outcomeIs("Allowed on Pixel");
  await phone.tap("Next request");
  await becomes(() => phone.page.locator("pre").textContent(), "make");
});

test("what was verified outlives the relay's memory, what wasn't says so, and all can be cleared", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const reopen = () => phone.page.goto(`${proxy.url}/`);
  await host.hook(bash("echo card"));
  await phone.open("echo card");
  await phone.tap("Deny");
  await phone.outcomeIs("Denied on Pixel");

  // Only the worker sees this one's receipt.
  await phone.pocket();
  const inTray = await host.hook(bash("echo tray"));
  await phone.tray.tap("echo tray", "Allow");
  await inTray.decision();
  await becomes(() => phone.tray.showing, []);

  proxy.edit = forgetReceipts;
  await reopen();
  const unseen = await host.hook(bash("echo unseen"));
  await phone.seesCard("echo unseen");
  await phone.pocket();
  await unseen.interrupt();
  proxy.edit = forgetEnded;
  const served = proxy.standIn;
  const gone = () =>
    Response.json({ code: "not_found", message: "No such request." }, { status: 404 });
  proxy.standIn = (method, path) => (path.includes("/requests/") ? gone() : served(method, path));
  await reopen();
  const outcomes = ["Ended, outcome unknown", "Allowed on Pixel", "Denied on Pixel"];
  await becomes(inRows(phone, "Recent", ".standing"), outcomes);

  proxy.standIn = served;
  await phone.tap("Settings");
  await phone.sees("the last 200 requests for 7 days");
  await phone.tap("Clear the history");
  await phone.inspect("sheet-clear");
  await phone.tap("Clear");
  await phone.sees("The history is cleared.");
  proxy.edit = (_path, body) => body;
  await reopen();
  await phone.sees("Nothing is waiting");
  assert.equal(await phone.rows("Recent").count(), 0);
  const kept = await phone.page.evaluate(async () => {
    const { store } = await import("./device/store.js");
    return [...(await store.contents.all()), ...(await store.taps.all())];
  });
  assert.deepEqual(kept, []);
});

test("all that ended with the app closed is there, the newest decision first, with time and reason", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const denied = await host.hook(bash("make clean"));
  await phone.open("make clean");
  await phone.tap("Deny with a reason");
  await phone.page.getByLabel("Reason", { exact: true }).fill("It takes an hour to build");
  await phone.tap("Deny");
  await denied.decision();
  await phone.outcomeIs("Denied on Pixel");
  await phone.pocket();
  const askedFirst = await host.hook(NPM_TEST);
  await phone.tray.find("npm test");
  phone.push.held = [];
  for (let n = 0; n < 29; n++) {
    const hook = await host.hook(bash(`echo ${n}`));
    await becomes(() => phone.push.held.length, n + 1);
    await hook.interrupt();
  }
  const beforeTap = Date.now();
  await phone.tray.tap("npm test", "Allow");
  await askedFirst.decision();
  const afterTap = Date.now();
  await becomes(() => phone.tray.showing, []);

  await phone.page.goto(`${proxy.url}/`);
  await phone.tap("Show older");
  const commands = Array.from({ length: 29 }, (_, n) => `echo ${28 - n}`);
  await becomes(inRows(phone, "Recent", ".preview"), ["npm test", ...commands, "make clean"]);
  await becomes(inRows(phone, "Recent", "q"), ["It takes an hour to build"]);
  const [tappedAt, cancelledAt] = await phone
    .rows("Recent")
    .locator("time")
    .evaluateAll((times) => times.map(({ dateTime }) => Date.parse(dateTime)));
  assert.ok(cancelledAt <= beforeTap && beforeTap <= tappedAt && tappedAt <= afterTap);
});

test("a prompt has one row, and keeps what was typed, however often a pairing has it sent again", async (t) => {
  const { host, phone, newLink } = await pairedScene(t);
  const reason = phone.page.getByLabel("Reason", { exact: true });
  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  await phone.tap("Deny with a reason");
  await reason.fill("Not now");
  const firstCard = phone.page.url();
  await host.pairTerminal("desk");
  await phone.page.waitForURL((url) => url.href !== firstCard);
  await phone.tap("Back");
  await becomes(inRows(phone, "Waiting", ".preview"), ["npm test"]);
  assert.equal(await phone.rows("Recent").count(), 0);

  assert.equal((await host.run("devices", "revoke", "Pixel")).code, 0);
  await becomes(inRows(phone, "Recent", ".standing"), ["Outcome unknown: this device was revoked"]);
  await phone.pairAgain(await newLink());
  await phone.open("npm test");
  await phone.tap("Deny with a reason");
  await phone.tap("Deny");
  assert.match((await hook.decision()).message, /Not now/);
  await phone.tap("Done");
  await becomes(inRows(phone, "Recent", ".standing"), ["Denied on Pixel"]);

  const tab = await phone.newTab(phone.page.url());
  await becomes(inRows(tab, "Recent", ".standing"), ["Denied on Pixel"]);
  await phone.tap("Settings");
  await phone.tap("Clear the history");
  await phone.tap("Clear");
  await becomes(() => tab.rows("Recent").count(), 0);
});

test("after 61 minutes away, what holds is shown once, and what ended unseen is in the history", async (t) => {
  const { host, phone, proxy, addPhone, newLink } = await pairedScene(t, { proxied: true });
  await host.hook(finished("Seen already."));
  await phone.seesCard("Seen already.");
  await phone.pocket();
  await host.hook({
    ...finished("No credit"),
    hook_event_name: "StopFailure",
    error: "billing_error",
  });
  await host.hook(finished("Refunds work."));
  await phone.tray.find("Refunds work.");
  for (const session_id of ["Seen already.", "Refunds work."]) {
    await (await host.hook({ hook_event_name: "SessionEnd", session_id })).decision();
  }
  // The host posts its notices again for a new device.
  const tablet = await addPhone();
  await tablet.page.goto(await newLink());
  await tablet.tap("Pair");
  await tablet.tap("Done");
  await tablet.sees("Failed: billing");

  for (const minutes of [0, 61]) {
    await phone.page.clock.setSystemTime(Date.now() + minutes * 60_000);
    await phone.page.goto(`${proxy.url}/`);
    await phone.sees("Nothing is waiting");
    await becomes(inRows(phone, "Notices", ".title"), ["Failed: billing"]);
    await becomes(inRows(phone, "Recent", ".preview"), ["Refunds work."]);
    await becomes(inRows(phone, "Recent", ".standing"), ["The session has ended"]);
  }
  await phone.tapOn(phone.rows("Recent"));
  await phone.outcomeIs("The session has ended");
  await phone.seesCard("Refunds work.");
});
