// The ways in, the dead ends, and the way out.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, bash } from "../rig/calls.js";
import { PLAIN_HOST } from "../rig/phone.js";
import { pairedScene, scene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const stored = (phone) =>
  phone.page.evaluate(async () => {
    const { store } = await import("./device/store.js");
    const keys = Object.values((await store.identity.get())?.secret ?? {});
    return {
      extractable: keys.map((key) => key.extractable),
      cards: (await store.contents.all()).length,
    };
  });

test("a pasted link pairs, asks for notifications and ends with a test push", async (t) => {
  const { stage, host, phone, newLink } = await scene(t, { notifications: "unasked" });
  await phone.page.goto(stage.relay);
  await phone.sees("Answer your coding agent's prompts");
  await phone.inspect("welcome");
  const link = await newLink();
  await phone.page.getByLabel("Pairing link").fill(link.slice(0, -1));
  await phone.tap("Continue");
  await phone.sees("not a whole pairing link");
  await phone.page.getByLabel("Pairing link").fill(` <${link}> `);
  await phone.tap("Continue");
  await phone.sees("Pair with laptop?");
  await phone.sees("It can approve commands, stop an agent, and also start work");
  await phone.inspect("pair");
  await phone.tap("Pair");

  await phone.sees("Turn on notifications");
  await phone.inspect("pair-notifications");
  await phone.setPermission("notifications");
  await phone.tap("Turn on notifications");
  await phone.tray.find("Notifications work");
  await phone.sees("All set");
  await phone.inspect("pair-done");
  assert.match((await host.run("devices")).stdout, /Android/);
  assert.deepEqual((await stored(phone)).extractable, [false, false]);
  assert.doesNotMatch(phone.page.url(), /#pair\//);
  const { installabilityErrors } = await phone.devtools.send("Page.getInstallabilityErrors");
  assert.deepEqual(installabilityErrors, []);
});

test("Chrome is never offered the manifest for iOS, however late the script runs", async (t) => {
  const { stage, phone } = await scene(t);
  const script = new Promise((hold) => phone.page.route("**/main.js", hold, { times: 1 }));
  const manifestUrl = async () => (await phone.devtools.send("Page.getAppManifest")).url;
  await phone.page.goto(stage.relay, { waitUntil: "commit" });
  await phone.page.locator("body").waitFor({ state: "attached" });
  assert.equal(await manifestUrl(), "");

  await (await script).continue();
  await phone.sees("Answer your coding agent's prompts");
  assert.match(await manifestUrl(), /app\.webmanifest$/);
});

test("Safari on iOS leaves the link for the Home Screen app, which uses it once", async (t) => {
  const { host, phone, newLink } = await scene(t, { model: "iphone" });
  const link = await newLink();
  const calls = [];
  phone.page.on("request", (request) => calls.push(request.url()));
  await phone.page.goto(link);
  await phone.sees("Add to Home Screen");
  await phone.inspect("pair-ios");
  assert.equal(phone.page.url(), link);
  assert.doesNotMatch(calls.join(), /\/v1\//);
  const { manifest } = await phone.devtools.send("Page.getAppManifest");
  assert.equal(manifest.startUrl, link);

  await phone.pocket();
  await phone.context.addInitScript(() => (navigator.standalone = true));
  await phone.pair(manifest.startUrl, { name: "iPhone", takesQuickAllow: false });
  await phone.pocket();
  await host.hook(NPM_TEST);
  await phone.page.goto(manifest.startUrl);
  await phone.sees("1 waiting");
});

test("each dead end names its remedy", async (t) => {
  const { stage, host, phone, newLink } = await scene(t, { notifications: "denied" });
  const link = await newLink();
  await phone.page.goto(link.replace("127.0.0.1", PLAIN_HOST));
  await phone.sees("This page needs HTTPS");
  await phone.sees("wristpass up --public-url");
  await phone.inspect("insecure");

  await phone.page.goto(`${stage.relay}/#invite/${"0".repeat(32)}`);
  await phone.sees("This link is for a computer");
  await phone.inspect("invite");

  // The relay says the same of a pairing that has expired and of one that it never had.
  await phone.page.goto(link.replace(/\w{32}$/, "0".repeat(32)));
  await phone.sees(/This pairing link has expired.*wristpass pair/);
  await phone.inspect("pair-expired");

  await phone.page.goto(link);
  await phone.tap("Pair");
  await phone.sees("Notifications are blocked");
  await phone.sees("Open this site's settings");
  await phone.inspect("pair-blocked");
  await phone.tap("Not now");
  await host.hook(NPM_TEST);
  await phone.seesCard("npm test");
  const warning = phone.page.getByText("Notifications aren't on");
  await phone.sees("Notifications are off");
  assert.equal(await warning.count(), 0);

  // Whoever tries again and fails is warned, and can choose off again.
  await phone.tap("Settings");
  await phone.tapOn(phone.page.getByRole("switch", { name: "Notifications", exact: true }));
  await phone.sees("Open this site's settings");
  await phone.tap("Inbox");
  await warning.waitFor();
  await phone.inspect("inbox-blocked");
  await phone.tap("Settings");
  await phone.tap("Do without notifications");
  await phone.tap("Inbox");
  await phone.sees("Notifications are off");
});

test("a pairing outlives a reload, and a browser without Web Push or storage is told", async (t) => {
  const { phone, proxy, newLink } = await scene(t, { proxied: true });
  await phone.context.addInitScript(() => delete window.PushManager);
  proxy.stallWelcomes();
  await phone.page.goto(await newLink());
  await phone.tap("Pair");
  await phone.sees("Waiting for laptop");
  await phone.inspect("pair-waiting");
  proxy.edit = (_path, body) => body;
  await phone.page.reload();
  await phone.sees(/no Web Push.*Use a current/);
  await phone.inspect("pair-no-push");

  await phone.context.addInitScript(() => {
    indexedDB.open = () => {
      throw new DOMException("Access to storage is denied.", "SecurityError");
    };
  });
  await phone.page.reload();
  await phone.sees("Allow site data");
  await phone.inspect("broken");
});

test("a link works for one browser, and whoever opens it again is told at once", async (t) => {
  const { phone, addPhone, newLink } = await scene(t);
  const [link, other] = [await newLink(), await addPhone()];
  await other.page.goto(link);
  await other.sees("Pair with laptop?");
  await phone.pair(link);
  await other.tap("Pair");
  await other.sees("This link has been used");
  await other.page.reload();
  await other.sees("This link has been used");

  await phone.page.goto(link);
  await phone.sees("Already paired");
  await phone.inspect("pair-again");
  await phone.tap("Done");
  await phone.sees("Nothing is waiting");
});

test("a link from a sentence, a name in any script and a lost connection stop no pairing", async (t) => {
  const { host, phone, proxy, newLink } = await scene(t, { proxied: true });
  // As in WebKitGTK.
  await phone.context.addInitScript(() => delete Navigator.prototype.storage);
  await phone.page.goto(`${proxy.url}/`);
  await phone.page.getByLabel("Pairing link").fill(`${(await newLink()).replace("http", "Http")}.`);
  await phone.tap("Continue");
  await phone.page.getByLabel("This device's name").fill("My\u00a0❤️ گوشی\u200cام 👩‍💻\u200f");
  proxy.cut();
  await phone.tap("Pair");
  await phone.sees("Can't reach the relay");
  await phone.inspect("pair-offline");
  proxy.mend();
  await phone.sees("All set");
  assert.match((await host.run("devices")).stdout, /My ❤️ گوشی\u200cام 👩‍💻(?!\u200f)/);
});

test("a second host is added, revokes, and the last unpairing takes the keys", async (t) => {
  const { stage, host, phone, newLink } = await pairedScene(t);
  const server = await stage.addHost("build-server");
  await phone.tap("Settings");
  await phone.tap("Add a computer");
  await phone.inspect("add");
  await phone.page.getByLabel("Pairing link").fill(await newLink(server));
  await phone.tap("Continue");
  await phone.sees("Pair with build-server?");
  await phone.tap("Pair");
  await phone.tap("Done");

  await host.hook(NPM_TEST);
  const hook = await server.hook(bash("make"));
  await phone.sees("2 waiting");
  await phone.open("build-server");
  await phone.tap("Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
  await phone.tap("Back");

  assert.equal((await server.run("devices", "revoke", "Android")).code, 0);
  await phone.tap(/build-server has revoked this device/);
  await phone.tap("Unpair build-server");
  await phone.inspect("sheet-unpair");
  await phone.tap("Unpair");
  await phone.tap("Unpair laptop");
  await phone.tap("Unpair");
  await phone.sees("Answer your coding agent's prompts");
  await becomes(() => stored(phone), { extractable: [], cards: 0 });
  await becomes(() => phone.tray.showing, []);
  await becomes(() => phone.push.subscription, null);
});

test("the page runs no inline script, calls no other origin, and can't be framed", async (t) => {
  const { stage, phone } = await scene(t);
  await phone.page.goto(stage.relay);
  await phone.page.evaluate(
    async (elsewhere) => {
      window.stopped = [];
      addEventListener("securitypolicyviolation", (event) =>
        window.stopped.push(event.effectiveDirective),
      );
      document.head.append(Object.assign(document.createElement("script"), { text: "void 0" }));
      await fetch(elsewhere, { mode: "no-cors" }).catch(() => {});
    },
    stage.relay.replace("127.0.0.1", PLAIN_HOST),
  );
  await becomes(
    () => phone.page.evaluate(() => window.stopped),
    ["script-src-elem", "connect-src"],
  );

  const framer = `${stage.relay}/framer`;
  await phone.page.route(framer, (route) =>
    route.fulfill({ contentType: "text/html", body: '<iframe src="/"></iframe>' }),
  );
  await phone.page.goto(framer);
  assert.match(phone.page.frames()[1].url(), /^chrome-error:/);
  assert.match(phone.faults.splice(0).join(), /frame-ancestors 'none'/);
});
