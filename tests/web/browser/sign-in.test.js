// The app behind a proxy that signs in by cookie.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, bash } from "../rig/calls.js";
import { scene } from "../rig/scene.js";
import { SignInGate } from "../rig/sign-in-gate.js";
import { becomes } from "../rig/waiting.js";

const EXPIRED = "Your sign-in has run out";

test("behind a sign-in the app installs, updates, and loses no tap or link when that runs out", async (t) => {
  const { stage, host, phone, proxy, newLink } = await scene(t, { proxied: true });
  const gate = (proxy.gate = new SignInGate());
  const signInAgain = async () => {
    await phone.sees(EXPIRED);
    await phone.tap("Sign in");
    await phone.control("Log in").waitFor();
    assert.doesNotMatch(phone.page.url(), /#/);
    await phone.tap("Log in");
  };
  await phone.page.goto(`${proxy.url}/`);
  await phone.tap("Log in");
  await phone.sees("Answer your coding agent's prompts");
  const { installabilityErrors } = await phone.devtools.send("Page.getInstallabilityErrors");
  assert.deepEqual(installabilityErrors, []);
  await phone.pair(await newLink());

  // On a card, with a new version of the app waiting behind the sign-in.
  const onCard = await host.hook(NPM_TEST);
  await phone.open("npm test");
  gate.expire();
  const cacheNames = () => phone.page.evaluate(() => caches.keys());
  const [cache] = await cacheNames();
  const build = cache.split(" ").at(-1);
  proxy.edit = (path, body) => (path === "/sw.js" ? String(body).replace(build, "next") : body);
  await phone.sees(EXPIRED);
  await phone.tap("Allow");
  await phone.outcomeIs("Not sent yet: Allow");
  await phone.inspect("signed-out");
  await signInAgain();
  assert.deepEqual(await onCard.decision(), { behavior: "allow" });
  await phone.outcomeIs("Allowed on Pixel");
  await becomes(cacheNames, [cache.replace(build, "next")]);

  // With the app closed.
  await phone.pocket();
  gate.status = 401;
  gate.expire();
  const onNotification = await host.hook(bash("make"));
  await phone.tray.dismiss(EXPIRED);
  await phone.tray.tap("make", "Deny");
  await phone.tray.find(EXPIRED);
  await phone.page.goto(`${proxy.url}/`);
  await signInAgain();
  assert.equal((await onNotification.decision()).behavior, "deny");

  // In the middle of a pairing.
  await phone.page.goto(await newLink(await stage.addHost("build-server")));
  await phone.sees("Pair with build-server?");
  gate.status = 403;
  gate.expire();
  await phone.tap("Pair");
  await signInAgain();
  await phone.sees("All set");
  assert.equal(await phone.page.getByText(EXPIRED).count(), 0);
});
