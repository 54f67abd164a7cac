// A link that no longer works says why, and what to do next.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pairedScene, scene } from "../rig/scene.js";

test("a link names the real cause: the computer's cancelling, its limit, or its revoking", async (t) => {
  const relayConfig = "limits.devices_per_host = 1";
  const { host, phone, addPhone, newLink } = await scene(t, { relayConfig });
  const cancelled = await newLink();
  await phone.page.goto(cancelled);
  await phone.sees("Pair with laptop?");
  await host.stopPairing();
  await phone.tap("Pair");
  await phone.sees("This pairing was cancelled on the computer");

  const link = await newLink();
  await phone.pair(link);
  const other = await addPhone();
  await other.page.goto(await newLink());
  await other.tap("Pair");
  await other.sees(/as many devices as the relay allows.*wristpass devices revoke/);

  assert.equal((await host.run("devices", "revoke", "Pixel")).code, 0);
  await phone.page.goto(link);
  await phone.sees(/laptop has since revoked this device.*wristpass pair --web/);
});

test("a computer that was set up afresh no longer looks paired", async (t) => {
  const { stage, host, phone, newLink } = await pairedScene(t);
  const replaced = await host.run("setup", await stage.invite(), "--replace", "--name", "laptop");
  assert.equal(replaced.code, 0, replaced.stderr);
  await phone.sees("laptop has revoked this device, or was set up afresh. Pair it again");
  await phone.page.goto(await newLink());
  await phone.tap("Pair");
  await phone.tap("Done");
  await phone.tap(/laptop \(\w{4}\) has revoked this device.* another of that name/);
  await phone.sees("It has revoked this device");
});

test("an iPhone's icon that holds a dead link opens the way in, and later the inbox", async (t) => {
  const { host, phone, newLink } = await scene(t, { model: "iphone" });
  await phone.context.addInitScript(() => (navigator.standalone = true));
  const iconsLink = await newLink();
  await host.stopPairing();
  const launch = async () => {
    await phone.pocket();
    await phone.page.goto(iconsLink);
  };
  await launch();
  await phone.sees("The link that came with this icon no longer works");
  await phone.page.getByLabel("Pairing link").fill(await newLink());
  await phone.tap("Continue");
  await phone.tap("Pair");
  await phone.tap("Done");
  await launch();
  await phone.sees("Nothing is waiting");
});
