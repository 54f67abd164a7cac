// An answer that has certainly not left can be withdrawn. One that may have left can't.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, bash } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const answersSent = (proxy) => proxy.forwarded.filter((line) => line.endsWith("/answer"));
const titles = (phone) => () => phone.tray.showing.map(({ title }) => title);
const buttons = (phone) => () => phone.page.getByRole("button").allTextContents();

/** Answers reach the relay, and their replies are lost. So is all news of the inbox. */
function loseReplies(proxy) {
  proxy.edit = (path, body) => {
    if (/\/answer$|\/inbox/.test(path)) throw new Error("lost");
    return body;
  };
}

test("a tap made offline can be withdrawn, and another made in its place", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  proxy.cut();
  await phone.tap("Allow");
  await phone.outcomeIs("Not sent yet: Allow");
  await phone.sees("may also go out after you close the app");
  // A choice comes back where Withdraw was.
  await phone.doubleTap("Withdraw", () => phone.outcomeIs("Answer withdrawn"));
  await phone.inspect("card-withdrawn");
  await phone.outcomeIs("Answer withdrawn");
  await phone.tap("Deny");
  await phone.outcomeIs("Not sent yet: Deny");
  proxy.mend();
  assert.equal((await hook.decision()).behavior, "deny");
  await phone.outcomeIs("Denied on Pixel");
});

test("taps on notifications, made offline, show in the inbox and can be withdrawn", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  await phone.pocket();
  const commands = ["echo one", "echo two", "echo three"];
  const hooks = [];
  for (const command of commands) hooks.push(await host.hook(bash(command, "Say a number")));
  await becomes(() => phone.tray.showing.length, 3);
  proxy.cut();
  for (const command of commands) await phone.tray.tap(command, "Allow");
  await becomes(titles(phone), Array(3).fill("Not sent yet: Allow"));
  const reports = phone.tray.showing.map(({ body }) => body.split("\n")[0]);

  await phone.page.goto(`${proxy.url}/`);
  const inRows = (part) => () => phone.rows("Waiting").locator(part).allTextContents();
  await becomes(inRows(".preview"), commands);
  await becomes(inRows(".standing"), Array(3).fill("Not sent yet: Allow"));
  assert.deepEqual(reports, commands);
  await phone.open("echo one");
  await phone.tap("Withdraw");
  await phone.tap("Deny");
  await phone.tap("Back");
  await phone.open("echo two");
  await phone.inspect("card-from-notification");
  await phone.tap("Withdraw");
  await phone.outcomeIs("Answer withdrawn");

  proxy.mend();
  assert.equal((await hooks[0].decision()).behavior, "deny");
  assert.deepEqual(await hooks[2].decision(), { behavior: "allow" });
  // The whole card takes the place of the notification's text.
  await phone.sees("Say a number");
  await phone.tap("Deny");
  assert.equal((await hooks[1].decision()).behavior, "deny");
});

test("an answer that is withdrawn while the worker is reaching the relay never leaves", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  let release;
  const released = new Promise((resolve) => (release = resolve));
  proxy.before = (path) => path.includes("/requests/") && released;
  await phone.tray.tap("npm test", "Allow");
  await phone.tap("Withdraw");
  await phone.outcomeIs("Answer withdrawn");
  release();
  await becomes(titles(phone), []);
  await phone.aimAt("Deny");
  assert.deepEqual(answersSent(proxy), []);
  await phone.tap("Deny");
  assert.equal((await hook.decision()).behavior, "deny");
});

test("a choice that is withdrawn and made again is not mistaken for the first", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  proxy.cut();
  await phone.tap("Allow");
  await phone.aimAt("Withdraw");
  // As the worker may have read it, just before it was withdrawn.
  const first = await phone.page.evaluate(async () => {
    const { store } = await import("./device/store.js");
    return (await store.taps.all())[0];
  });
  await phone.tap("Withdraw");
  await phone.tap("Allow");
  await phone.outcomeIs("Not sent yet: Allow");
  const stateOfSecond = await phone.page.evaluate(async (first) => {
    const { store } = await import("./device/store.js");
    const { withdrawTap } = await import("./device/taps.js");
    await withdrawTap(first);
    return (await store.taps.all())[0].state;
  }, first);
  assert.equal(stateOfSecond, "held");
  proxy.mend();
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
});

test("Withdraw says that it came too late if the worker has just let the answer go", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  await host.hook(NPM_TEST);
  await phone.open("npm test");
  proxy.cut();
  await phone.tap("Allow");
  await phone.aimAt("Withdraw");
  // The worker's step, of which the page has not heard yet.
  await phone.page.evaluate(async () => {
    const { store } = await import("./device/store.js");
    const [tap] = await store.taps.all();
    const { postMessage } = BroadcastChannel.prototype;
    BroadcastChannel.prototype.postMessage = () => {};
    await store.taps.put(`${tap.host}/${tap.request}`, { ...tap, state: "unsent" });
    BroadcastChannel.prototype.postMessage = postMessage;
  });
  await phone.tap("Withdraw");
  await phone.sees("can no longer be withdrawn");
  await phone.outcomeIs("May have been sent: Allow");
});

test("an answer whose reply is lost is not called unsent, and can't be withdrawn", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const hook = await host.hook(NPM_TEST);
  await phone.open("npm test");
  await phone.aimAt("Allow");
  loseReplies(proxy);
  await phone.tap("Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
  await phone.outcomeIs("May have been sent: Allow");
  await becomes(buttons(phone), ["Back", "Done"]);
  await phone.inspect("card-uncertain");

  // The relay now refuses to hear the answer again, though it took it the first time.
  assert.equal((await host.run("devices", "revoke", "Pixel")).code, 0);
  proxy.edit = (path, body) => (path.includes("/inbox") ? "lost" : body);
  await phone.outcomeIs("Not confirmed");
});

test("a notification stops saying Not sent yet once its answer may have left", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  await phone.pocket();
  const hook = await host.hook(NPM_TEST);
  await phone.tray.find("npm test");
  proxy.cut();
  await phone.tray.tap("npm test", "Allow");
  await phone.tray.find("Not sent yet: Allow");
  loseReplies(proxy);
  proxy.mend();
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
  await phone.tray.find("May have been sent: Allow");
  assert.ok(!titles(phone)().includes("Not sent yet: Allow"));
});
