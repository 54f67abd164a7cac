// From the relay's push, through the push service and the service worker, to the system's tray.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FORCE_PUSH, NPM_TEST, bash } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes, eventually } from "../rig/waiting.js";

const bodies = (phone) => () => phone.tray.showing.map(({ body }) => body);

test("with the app closed, a push shows the request, and its Allow releases the hook", async (t) => {
  const { host, phone, pushService } = await pairedScene(t);
  await phone.pocket();
  const hook = await host.hook(NPM_TEST);
  assert.deepEqual(await phone.tray.find("npm test"), {
    title: "Run a command · shop · laptop",
    body: "npm test",
    buttons: ["Allow", "Deny"],
  });
  const { ttl, urgency, topic, text } = pushService.accepted.at(-1);
  assert.deepEqual({ urgency, topic }, { urgency: "high", topic: undefined });
  assert.ok(ttl > 60 && ttl <= 86_400, `a TTL of ${ttl}`);
  assert.doesNotMatch(text, /npm test|laptop/);

  await phone.pocket();
  await phone.tray.tap("npm test", "Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
  await becomes(bodies(phone), []);
});

test("danger offers only Deny, and a tap on the notification opens its card", async (t) => {
  const { host, phone } = await pairedScene(t);
  const { command } = FORCE_PUSH.tool_input;
  await phone.pocket();
  const denied = await host.hook(FORCE_PUSH);
  assert.deepEqual((await phone.tray.find(command)).buttons, ["Deny"]);
  await phone.tray.tap(command, "Deny");
  assert.equal((await denied.decision()).behavior, "deny");
  await becomes(bodies(phone), []);

  await host.hook(FORCE_PUSH);
  const opening = phone.context.waitForEvent("page");
  await phone.tray.tap(command);
  phone.page = await opening;
  await phone.seesCard(command);
  await phone.sees("Allow…");
});

test("the setting takes Allow off, even on a notification that is showing", async (t) => {
  const { host, phone } = await pairedScene(t);
  const hook = await host.hook(NPM_TEST);
  await phone.tray.find("npm test");
  await phone.tap("Settings");
  await phone.inspect("settings");
  await phone.setQuickAllow(false);
  await host.hook(bash("ls"));
  assert.deepEqual((await phone.tray.find("ls")).buttons, ["Deny"]);

  await phone.tray.tap("npm test", "Allow");
  await phone.sees("Run the test suite");
  await phone.tap("Deny");
  assert.equal((await hook.decision()).behavior, "deny");
});

test("a stale notification goes at the next push or opening, and a tap on it is too late", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  await phone.pocket();
  const listed = [];
  proxy.edit = (path, body) => {
    if (path.includes("ended=0")) listed.push(...JSON.parse(body).items.map((it) => it.request));
    return body;
  };
  async function stale(command) {
    const earlier = new Set(listed);
    const hook = await host.hook(bash(command));
    await becomes(bodies(phone), [command]);
    // The worker looks at the inbox at each push, and would otherwise find this one over already.
    await eventually(() => assert.ok(listed.some((request) => !earlier.has(request))));
    await hook.interrupt();
  }
  await stale("echo one");
  await stale("echo two");
  await phone.page.goto(`${proxy.url}/`);
  await becomes(bodies(phone), []);

  await phone.pocket();
  await stale("echo three");
  await phone.tray.tap("echo three", "Allow");
  assert.equal((await phone.tray.find("Too late")).body, "echo three\nCancelled at the terminal");
});

test("every push shows something: late, forged, unknown or garbled", async (t) => {
  const { host, phone } = await pairedScene(t);
  await phone.pocket();
  const held = (phone.push.held = []);
  const hook = await host.hook(NPM_TEST);
  const push = await eventually(() => JSON.parse(held[0]));
  await hook.interrupt();
  await phone.push.deliver(held[0]);
  await becomes(bodies(phone), ["A request ended before it reached you."]);

  const forged = { ...push, request: "0".repeat(32) };
  for (const text of [JSON.stringify(forged), '{"v":1,"type":"new"}', "not JSON", ""]) {
    await phone.push.deliver(text);
    assert.deepEqual((await phone.tray.find("Wristpass")).buttons, []);
    await phone.tray.dismiss("Wristpass");
  }
});

test("Allow on a notification while offline is retried while the worker lives, and then asks for the app", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  async function tapOffline(command) {
    const hook = await host.hook(bash(command));
    await phone.tray.find(command);
    proxy.cut();
    await phone.tray.tap(command, "Allow");
    return hook;
  }
  const report = async () => (await phone.tray.find("Not sent yet: Allow")).body;
  await phone.pocket();
  const retried = await tapOffline("npm test");
  await report();
  proxy.mend();
  assert.deepEqual(await retried.decision(), { behavior: "allow" });
  await becomes(bodies(phone), []);

  // The worker's minutes pass in seconds.
  await phone.worker.evaluate(() => {
    const { timeout } = AbortSignal;
    AbortSignal.timeout = (ms) => timeout.call(AbortSignal, Math.min(ms, 4000));
  });
  const kept = await tapOffline("make");
  await becomes(report, "make\nOpen the app to send it, or to withdraw it.");
  proxy.mend();
  await host.hook(bash("ls"));
  assert.deepEqual(await kept.decision(), { behavior: "allow" });
  await becomes(bodies(phone), ["ls"]);
});

test("an answer that is unsent when the app closes goes out by Background Sync", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  proxy.cut();
  await phone.tap("Allow");
  await phone.outcomeIs("Not sent yet: Allow");
  await phone.startSyncs();
  await phone.page.goto("about:blank");
  await phone.tray.find("Not sent yet: Allow");
  proxy.mend();
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
  await becomes(bodies(phone), []);
});

test("a changed or dropped subscription is registered again, and off is off", async (t) => {
  const { stage, host, phone, pushService, newLink } = await pairedScene(t);
  async function pushArrives(command) {
    await host.hook(bash(command));
    await phone.tray.find(command);
    assert.equal(pushService.accepted.at(-1).endpoint, phone.push.subscription.json.endpoint);
  }
  await phone.push.rotate(phone.worker);
  await pushArrives("echo changed");

  phone.push.unsubscribe();
  await phone.page.reload();
  await phone.tap("Settings");
  const enabled = phone.page.getByRole("switch", { name: "Notifications", exact: true });
  await becomes(() => enabled.isChecked(), true);
  await pushArrives("echo dropped");

  await phone.tapOn(enabled);
  await becomes(() => phone.push.subscription, null);
  await phone.page.locator("button:disabled").waitFor();
  const resubscribed = await phone.worker.evaluate(async () => {
    let asked = false;
    PushManager.prototype.getSubscription = () => Promise.reject((asked = true));
    await new Promise((waitUntil) => {
      dispatchEvent(Object.assign(new Event("pushsubscriptionchange"), { waitUntil }));
    }).catch(() => {});
    return asked;
  });
  assert.equal(resubscribed, false);

  await phone.page.goto(await newLink(await stage.addHost("build-server")));
  await phone.tap("Pair");
  await phone.tap("Not now");
  assert.equal(phone.push.subscription, null);
  await phone.tap("Settings");
  await phone.tapOn(enabled);
  await phone.tray.find("Notifications work");
});

test("no push turns a notification into another request's", async (t) => {
  const { host, phone } = await pairedScene(t);
  await phone.pocket();
  const held = (phone.push.held = []);
  const shown = await host.hook(bash("ls"));
  await becomes(() => held.length, 1);
  await host.hook(bash("make"));
  await becomes(() => held.length, 2);
  await phone.push.deliver(held[0]);
  await phone.tray.find("ls");
  // The tag is outside the signature.
  const [{ tag }, second] = held.map((text) => JSON.parse(text));
  await phone.push.deliver(JSON.stringify({ ...second, tag }));
  await becomes(bodies(phone), ["ls", "make"]);
  await phone.tray.tap("ls", "Allow");
  assert.deepEqual(await shown.decision(), { behavior: "allow" });
  await becomes(bodies(phone), ["make"]);
});

test("an answer that is still unsent is not asked for again on a notification", async (t) => {
  const { host, phone, proxy, pushService } = await pairedScene(t, { proxied: true });
  await host.hook(NPM_TEST);
  await phone.tray.find("npm test");
  await phone.open("npm test");
  proxy.cut();
  await phone.tap("Allow");
  await becomes(bodies(phone), []);

  await phone.pocket();
  await phone.push.deliver(pushService.accepted.at(-1).text);
  assert.deepEqual((await phone.tray.find("npm test")).buttons, []);
});

test("a tap on a notification opens its card, though the app starts at its first address", async (t) => {
  const { stage, host, phone } = await pairedScene(t);
  await host.hook(NPM_TEST);
  await phone.tray.find("npm test");
  await phone.page.goto("about:blank");
  // As iOS is reported to, when the app isn't running.
  await phone.worker.evaluate((start) => {
    const { openWindow } = Clients.prototype;
    Clients.prototype.openWindow = () => openWindow.call(clients, start);
  }, stage.relay);
  const opening = phone.context.waitForEvent("page");
  await phone.tray.tap("npm test");
  phone.page = await opening;
  await phone.sees("Run the test suite");

  // Or the next opening would lead there too.
  const summons = async () => (await import("./device/store.js")).store.summons.get();
  await becomes(() => phone.page.evaluate(summons), undefined);
});

test("notifications that come while the page looks for stale ones can still be closed", async (t) => {
  const { host, phone } = await pairedScene(t);
  await phone.page.evaluate(async () => {
    const { closeWhere } = await import("./device/notification.js");
    const worker = await navigator.serviceWorker.ready;
    const look = () => window.looking && closeWhere(worker, () => false).then(look);
    window.looking = true;
    void look();
  });
  const hooks = [];
  for (let n = 0; n < 6; n++) hooks.push(await host.hook(bash(`echo ${n}`)));
  await becomes(() => phone.tray.showing.length, hooks.length);
  await phone.page.evaluate(() => (window.looking = false));
  for (const hook of hooks) await hook.interrupt();
  await becomes(() => phone.tray.showing.filter(({ body }) => body.startsWith("echo")), []);
});
