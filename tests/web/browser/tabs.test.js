// Tabs, the installed app and the worker are one device: each follows the others, and undoes nothing.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, finished } from "../rig/calls.js";
import { scene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const WELCOME = "Answer your coding agent's prompts";
const enabled = (tab) => tab.page.getByRole("switch", { name: "Notifications", exact: true });

test("tabs follow each other's pairing, dismissals, settings and unpairing", async (t) => {
  const { host, phone, newLink } = await scene(t);
  const link = await newLink();
  const [second, third] = [await phone.newTab(link), await phone.newTab(link.split("#")[0])];
  await second.sees("Pair with laptop?");
  await third.sees(WELCOME);
  await phone.pair(link, { takesQuickAllow: false });
  await second.sees("Already paired");
  await third.sees("Nothing is waiting");
  await third.page.close();
  await second.tap("Done");

  await host.hook(finished("All done."));
  await second.seesCard("All done.");
  await phone.tap(/^Dismiss/);
  await becomes(() => second.rows("Notices").count(), 0);

  for (const tab of [phone, second]) await tab.tap("Settings");
  await phone.setQuickAllow(true);
  await becomes(() => second.quickAllow.isChecked(), true);
  await phone.tapOn(enabled(phone));
  await becomes(() => enabled(second).isChecked(), false);
  assert.equal(phone.push.subscription, null);
  await second.tapOn(enabled(second));
  await becomes(() => enabled(phone).isChecked(), true);

  await second.tap("Unpair laptop");
  await second.tap("Unpair");
  await phone.sees(WELCOME);
  await becomes(() => phone.push.subscription, null);
});

test("Pair in two tabs makes one pairing, which Cancel in one of them leaves alone", async (t) => {
  const { host, phone, proxy, newLink } = await scene(t, { proxied: true });
  const link = await newLink();
  await phone.page.goto(link);
  const second = await phone.newTab(link);
  for (const tab of [phone, second]) await tab.sees("Pair with laptop?");
  proxy.stallWelcomes();
  for (const tab of [phone, second]) {
    await tab.tap("Pair");
    await tab.sees("Waiting for laptop");
  }
  await phone.tap("Cancel");
  await phone.sees(WELCOME);
  proxy.edit = (_path, body) => body;
  await second.sees("All set");

  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  await phone.tap("Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
});

test("the late push of a notice that was dismissed doesn't bring it back", async (t) => {
  const { host, phone, newLink } = await scene(t);
  await phone.pair(await newLink());
  const held = (phone.push.held = []);
  await host.hook(finished("All done."));
  await phone.tap(/^Dismiss/);
  await becomes(() => phone.rows("Notices").count(), 0);
  await becomes(() => held.length, 1);
  await phone.pocket();
  await phone.push.deliver(held[0]);
  await phone.tray.find("You have dismissed this in the app.");
});
