// The host revises a receipt when it learns more.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { NPM_TEST } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const SENT = "Sent to Claude Code: Deny, from Pixel";
const LOST = "Too late: it was already allowed at the computer";
const YES_AT_THE_DESK = { behavior: "allow" };

const outcomes = (phone) => () => phone.rows("Recent").locator(".standing").allTextContents();

test("an answer reads as sent until the host has seen more, and then as what was seen", async (t) => {
  const { host, phone } = await pairedScene(t);
  const hook = await host.hook(NPM_TEST, { obeys: false });
  await phone.open("npm test");
  await phone.tap("Deny");
  await phone.outcomeIs(SENT);
  assert.equal(await phone.page.locator(".dock").getAttribute("data-phase"), "handed");
  await phone.inspect("card-sent");
  await hook.settle(YES_AT_THE_DESK);
  await phone.outcomeIs(LOST);
  await phone.tap("Done");
  await becomes(outcomes(phone), [LOST]);
  await phone.inspect("inbox-corrected");
});

test("a correction that came while the app was closed is pushed and stored, and is never taken back", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const hook = await host.hook(NPM_TEST, { obeys: false });
  await phone.open("npm test");
  await phone.tap("Deny");
  await phone.outcomeIs(SENT);
  await phone.pocket();
  await hook.settle(YES_AT_THE_DESK);
  await becomes(() => phone.tray.showing.map(({ title }) => title), [LOST]);
  await phone.page.goto(`${proxy.url}/`);
  await becomes(outcomes(phone), [LOST]);

  proxy.edit = (path, body) =>
    path.startsWith("/v1/") ? String(body).replaceAll('"update"', '"withheld"') : body;
  await phone.page.reload();
  await phone.sees("Nothing is waiting");
  assert.deepEqual(await outcomes(phone)(), [LOST]);
});

test("with the app closed, a notification says sent, and is then corrected or goes", async (t) => {
  const { host, phone } = await pairedScene(t);
  await phone.pocket();
  const titles = () => phone.tray.showing.map(({ title }) => title);
  for (const wins of [true, false]) {
    const hook = await host.hook(NPM_TEST, { obeys: false });
    await phone.tray.tap("npm test", "Deny");
    await becomes(titles, [SENT]);
    await hook.settle(wins ? await hook.decision() : YES_AT_THE_DESK);
    await becomes(titles, wins ? [] : [LOST]);
  }
});

test("where the host can see nothing more, a stop is told in its words, and not as done", async (t) => {
  const { host, phone } = await pairedScene(t);
  rmSync(host.transcript);
  await host.hook(NPM_TEST, { obeys: false });
  await phone.open("npm test");
  await phone.tap("More choices");
  await phone.tap("Stop Claude");
  await phone.outcomeIs("Sent to Claude Code: Stop Claude, from Pixel");
});
