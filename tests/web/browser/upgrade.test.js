// A released version of the app is run, and is then upgraded in place. Whatever it stored must open whole.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, bash } from "../rig/calls.js";
import { releasedApp } from "../rig/released-app.js";
import { finishTurn } from "../rig/replies.js";
import { forgetEnded } from "../rig/retention.js";
import { scene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const isApi = (path) => /^\/(v1\/|health)/.test(path);

/** Up to 0.2.0, pairing didn't offer Allow on notifications. It was on. */
const AS_OFFERED = { takesQuickAllow: false };

async function oldScene(t, version = "0.1.0") {
  const set = await scene(t, { proxied: true });
  set.proxy.standIn = releasedApp(version);
  return set;
}

/** Closes the app, serves today's, and waits until today's worker has taken over. */
async function upgrade({ phone, proxy }) {
  const oldCache = `wristpass ${proxy.url}/ __BUILD__`;
  const cacheNames = () => phone.page.evaluate(() => caches.keys());
  // A file of the same origin, which runs none of the app.
  await phone.page.goto(`${proxy.url}/style/base.css`);
  await becomes(cacheNames, [oldCache]);
  proxy.standIn = () => undefined;
  await phone.page.evaluate(async () => {
    await (await navigator.serviceWorker.ready).update();
  });
  await becomes(async () => (await cacheNames()).includes(oldCache), false);
}

test("the keys, cards, receipts, taps, settings and notifications of 0.1.0 all work", async (t) => {
  const set = await oldScene(t);
  const { host, phone, proxy, newLink } = set;
  await phone.pair(await newLink(), AS_OFFERED);
  await phone.tap("Settings");
  await phone.quickAllow.uncheck();
  await phone.tap("Inbox");

  await host.hook(bash("echo settled"));
  await phone.open("echo settled");
  await phone.tap("Allow");
  await phone.outcomeIs("Allowed on Pixel");
  await phone.tap("Back");
  const unsent = await host.hook(bash("echo unsent"));
  await phone.sees("echo unsent");
  const waiting = await host.hook(NPM_TEST);
  await phone.sees("npm test");
  const inTray = await host.hook(bash("echo tray"));
  await phone.sees("echo tray");
  await phone.tray.find("echo tray");

  // From here on, the app can know only what is stored.
  proxy.before = (path) => assert.ok(!isApi(path));
  await phone.open("echo unsent");
  await phone.tap("Allow");
  await phone.outcomeIs("Not sent yet: Allow");
  await upgrade(set);

  await phone.page.goto(`${proxy.url}/`);
  await phone.sees("Can't reach the relay");
  const inRows = (list, part) => () => phone.rows(list).locator(part).allTextContents();
  await becomes(inRows("Waiting", ".preview"), ["echo unsent", "npm test", "echo tray"]);
  await becomes(inRows("Recent", ".standing"), ["Allowed on Pixel"]);
  // 0.1.0 kept no record of whether a try had left, so its tap can't be withdrawn.
  await phone.open("May have been sent: Allow");
  await becomes(() => phone.page.getByRole("button").allTextContents(), ["Back", "Next request"]);
  await phone.tap("Back");
  await phone.tap("Settings");
  await phone.control("Unpair laptop").waitFor();
  await becomes(() => phone.quickAllow.isChecked(), false);
  await phone.tap("Inbox");
  await phone.open("npm test");
  await phone.sees("Run the test suite");
  await phone.tap("Allow");

  proxy.before = () => {};
  assert.deepEqual(await unsent.decision(), { behavior: "allow" });
  assert.deepEqual(await waiting.decision(), { behavior: "allow" });
  await phone.outcomeIs("Allowed on Pixel");
  await phone.tray.tap("echo tray", "Deny");
  assert.equal((await inTray.decision()).behavior, "deny");

  // What 0.1.0 had verified is history now, and no longer needs the relay.
  await phone.tap("Back");
  await phone.sees("Denied on Pixel");
  proxy.edit = forgetEnded;
  await phone.page.goto(`${proxy.url}/`);
  await phone.sees("Nothing is waiting");
  const outcomes = ["Denied on Pixel", ...Array(3).fill("Allowed on Pixel")];
  await becomes(inRows("Recent", ".standing"), outcomes);
});

test("a tap that 0.1.0 took on a notification gets a row, though its card never came", async (t) => {
  const set = await oldScene(t);
  const { host, phone, proxy, newLink } = set;
  await phone.pair(await newLink(), AS_OFFERED);
  await phone.pocket();
  const hook = await host.hook(NPM_TEST);
  await phone.tray.find("npm test");
  proxy.before = (path) => assert.ok(!isApi(path));
  await phone.tray.tap("npm test", "Allow");
  await phone.tray.find("Not sent yet: Allow");
  await upgrade(set);

  await phone.page.goto(`${proxy.url}/`);
  await phone.open("May have been sent: Allow");
  await phone.sees("A request that has not loaded");
  proxy.before = () => {};
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
  await phone.sees("Run the test suite");
  await phone.outcomeIs("Allowed on Pixel");
});

test("0.1.0 shows a notice that takes a reply as a plain one, and today's app replies to it", async (t) => {
  const set = await oldScene(t);
  const { host, phone, proxy, newLink } = set;
  await phone.pair(await newLink(), AS_OFFERED);
  await finishTurn(host, "Shall I open a PR?");
  assert.deepEqual((await phone.tray.find("Shall I open a PR?")).buttons, []);
  await phone.open("Shall I open a PR?");
  await becomes(() => phone.page.getByRole("button").allTextContents(), ["Back", "Done"]);
  assert.equal(await phone.page.getByRole("textbox").count(), 0);

  await upgrade(set);
  await phone.page.goto(`${proxy.url}/`);
  await phone.tapOn(phone.rows("Notices"));
  await phone.page.getByRole("textbox").fill("Yes");
  await phone.tap("Send");
  await phone.outcomeIs("Replied on Pixel, and handed to Claude Code");
});

test("a phone that 0.2.0 paired loses its Allow, even on a notification that is showing", async (t) => {
  const set = await oldScene(t, "0.2.0");
  const { host, phone, proxy, newLink } = set;
  await phone.pair(await newLink(), AS_OFFERED);
  const hook = await host.hook(NPM_TEST);
  assert.deepEqual((await phone.tray.find("npm test")).buttons, ["Allow", "Deny"]);
  await upgrade(set);
  await phone.page.goto(`${proxy.url}/`);
  await host.hook(bash("ls"));
  assert.deepEqual((await phone.tray.find("ls")).buttons, ["Deny"]);

  await phone.tray.tap("npm test", "Allow");
  await phone.sees("Run the test suite");
  await phone.tap("Deny");
  assert.equal((await hook.decision()).behavior, "deny");
});

test("the history and the drafts of 0.2.0 are whole, also a draft whose request has ended since", async (t) => {
  const set = await oldScene(t, "0.2.0");
  const { host, phone, proxy, newLink } = set;
  await phone.pair(await newLink(), AS_OFFERED);
  async function writeReason(command, reason) {
    const hook = await host.hook(bash(command));
    await phone.open(command);
    await phone.tap("Deny with a reason");
    await phone.page.getByLabel("Reason", { exact: true }).fill(reason);
    return hook;
  }
  await writeReason("make clean", "It takes an hour");
  await phone.tap("Deny");
  await phone.outcomeIs("Denied on Pixel");
  await phone.tap("Done");
  const unanswered = await writeReason("make", "Half a thought");
  await upgrade(set);
  await unanswered.interrupt();

  await phone.page.goto(`${proxy.url}/`);
  const inRows = (part) => () => phone.rows("Recent").locator(part).allTextContents();
  await becomes(inRows(".standing"), ["Cancelled at the terminal", "Denied on Pixel"]);
  await becomes(inRows("q"), ["It takes an hour"]);
  await becomes(() => phone.keptTexts(), ["Half a thought"]);
});

test("a pairing that 0.1.0 began is finished", async (t) => {
  const set = await oldScene(t);
  const { phone, proxy, newLink } = set;
  const link = await newLink();
  proxy.stallWelcomes();
  await phone.page.goto(link);
  await phone.tap("Pair");
  await phone.sees("Waiting for laptop");
  await upgrade(set);
  proxy.edit = (_path, body) => body;
  await phone.page.goto(link);
  await phone.sees("All set");
});
