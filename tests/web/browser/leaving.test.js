// However a pairing is given up, the relay and the computer hear of it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST } from "../rig/calls.js";
import { NEVER } from "../rig/proxy.js";
import { pairedScene, scene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const isListed = (host) => async () => /Android|Pixel/.test((await host.run("devices")).stdout);

/** Taps Pair. The computer saves the device, and its welcome never arrives. */
async function waitForWelcome({ host, phone, proxy, newLink }) {
  proxy.stallWelcomes();
  await phone.page.goto(await newLink());
  await phone.tap("Pair");
  await phone.sees("Waiting for laptop");
  await becomes(isListed(host), true);
}

function refuseToTakeJoinsBack(proxy, status, code) {
  proxy.standIn = (method, path) =>
    method === "DELETE" && path.endsWith("/join")
      ? Response.json({ code, message: "No." }, { status })
      : undefined;
}

const WAYS_OUT = {
  Cancel: ({ phone }) => phone.tap("Cancel"),
  "Cancel while offline": async ({ phone, proxy }) => {
    proxy.cut();
    await phone.tap("Cancel");
    await phone.sees("laptop has not been told yet");
    proxy.mend();
  },
  "Cancel at a relay that has forgotten the pairing": ({ phone, proxy }) => {
    refuseToTakeJoinsBack(proxy, 404, "pairing_gone");
    return phone.tap("Cancel");
  },
  "Cancel at a relay that is too old, and is then upgraded": async ({ phone, proxy }) => {
    refuseToTakeJoinsBack(proxy, 405, "method_not_allowed");
    await phone.tap("Cancel");
    await phone.sees("has left. The relay is too old for this app. Upgrade the relay.");
    proxy.standIn = () => undefined;
  },
  "Closing the app": async ({ phone, proxy }) => {
    await phone.pocket();
    await phone.page.goto(`${proxy.url}/`);
  },
};

for (const [way, leave] of Object.entries(WAYS_OUT)) {
  test(`${way}, on Waiting for the computer, leaves neither side paired`, async (t) => {
    const set = await scene(t, { proxied: true });
    await waitForWelcome(set);
    await leave(set);
    await set.phone.sees("Answer your coding agent's prompts");
    await becomes(isListed(set.host), false);
  });
}

test("Cancel before the join has arrived kills the link", async (t) => {
  const { phone, proxy, newLink } = await scene(t, { proxied: true });
  const link = await newLink();
  await phone.page.goto(link);
  proxy.before = (path) => path.endsWith("/join") && NEVER;
  await phone.tap("Pair");
  await phone.sees("Waiting for laptop");
  await phone.aimAt("Cancel");
  proxy.cut();
  proxy.before = () => {};
  await phone.tap("Cancel");
  await phone.sees("laptop has not been told yet");
  proxy.mend();
  await phone.page.getByText("has not been told yet").waitFor({ state: "hidden" });
  await phone.page.goto(link);
  await phone.sees("This pairing was cancelled on the device");
});

test("a second tab leaves alone the pairing that the first is waiting for", async (t) => {
  const set = await scene(t, { proxied: true });
  const { phone, proxy } = set;
  await waitForWelcome(set);
  const second = await phone.context.newPage();
  await second.goto(`${proxy.url}/`);
  await second.getByText("Answer your coding agent's prompts").waitFor();
  await second.close();
  proxy.edit = (_path, body) => body;
  await phone.sees("All set");
  assert.equal(await isListed(set.host)(), true);
});

test("an unpairing made offline outlives the page, and reaches the computer", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  await phone.tap("Settings");
  proxy.cut();
  await phone.tap("Unpair laptop");
  await phone.tap("Unpair");
  await phone.sees("Answer your coding agent's prompts");
  await phone.page.reload();
  await phone.sees("laptop has not been told yet");
  await phone.inspect("unpaired-offline");
  proxy.mend();
  await becomes(isListed(host), false);
});

test("an unpairing that is still on its way doesn't undo the next pairing", async (t) => {
  const { stage, host, phone, proxy, newLink } = await pairedScene(t, { proxied: true });
  // With a second computer, the browser keeps its token.
  await phone.pair(await newLink(await stage.addHost("build-server")));
  let refusing = true;
  proxy.before = (path) => assert.ok(!(refusing && path.includes("/device/hosts/")));
  await phone.tap("Settings");
  await phone.tap("Unpair laptop");
  await phone.tap("Unpair");
  await phone.sees("laptop has not been told yet");
  await phone.page.goto(await newLink());
  await phone.tap("Pair");
  await phone.sees("Waiting for laptop");
  refusing = false;
  await phone.tap("Done");
  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  await phone.tap("Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
});

test("a phone that is revoked and paired again gets the prompt that was waiting", async (t) => {
  const { host, phone, newLink } = await pairedScene(t);
  const hook = await host.hook(NPM_TEST);
  await phone.sees("1 waiting");
  assert.equal((await host.run("devices", "revoke", "Pixel")).code, 0);
  await phone.sees("laptop has revoked this device");
  await phone.page.goto(await newLink());
  await phone.tap("Pair");
  await phone.tap("Done");
  await phone.open("npm test");
  await phone.tap("Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
});
