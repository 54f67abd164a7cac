// What a test of an engine starts from: a relay, a host, a push service and a browser, all its own.
// The test fails if a push was refused, or the app threw or broke its Content Security Policy.

import assert from "node:assert/strict";
import { ReverseProxy } from "../../rig/proxy.js";
import { PushService } from "../../rig/push-service.js";
import { sourceApp } from "../../rig/source-app.js";
import { Stage } from "../../rig/stage.js";
import { Firefox } from "./firefox.js";
import { MozillaPushService } from "./mozilla-push-service.js";
import { WebKit } from "./webkit.js";

const FROM_SOURCE = Boolean(process.env.FROM_SOURCE);

/** With `proxied`, the browser reaches the relay through `proxy`. Other options are `WebKit`'s. */
export async function webkitScene(t, { proxied, ...options } = {}) {
  const own = ownerOfParts(t);
  const pushService = own(await PushService.start());
  const relaySide = await startRelaySide(own, pushService, proxied);
  return { ...relaySide, pushService, browser: own(new WebKit(options)) };
}

async function firefoxScene(t, preferences) {
  const own = ownerOfParts(t);
  const pushService = own(await MozillaPushService.start());
  const relaySide = await startRelaySide(own, pushService);
  return { ...relaySide, pushService, browser: own(new Firefox(pushService, preferences)) };
}

/** A scene whose browser has paired and shows the inbox. WebKitGTK can't subscribe to pushes. */
export async function pairedWebkitScene(t, options) {
  const scene = await webkitScene(t, options);
  const page = await scene.browser.launch();
  await page.acceptLink(await scene.newLink());
  await page.tap(/^(Not now|Done)$/);
  await page.sees("Nothing is waiting");
  return { ...scene, page };
}

/** A scene whose browser has paired, subscribed and had its test push, and shows the inbox. */
export async function pairedFirefoxScene(t, preferences) {
  const scene = await firefoxScene(t, preferences);
  const page = await scene.browser.launch();
  const { tray } = scene.browser;
  await page.acceptLink(await scene.newLink());
  await tray.dismiss("Notifications work");
  await page.tap(/^Allow from a notification/);
  await page.tap("Done");
  await page.sees("Nothing is waiting");
  return { ...scene, page };
}

export const PAIRED_SCENES = { WebKitGTK: pairedWebkitScene, Firefox: pairedFirefoxScene };

/** Gives a function that takes a part of the scene, to stop it when the test ends. */
function ownerOfParts(t) {
  const parts = [];
  t.after(async () => {
    for (const part of parts.toReversed()) await part.stop();
    const faults = parts.flatMap(({ faults = [] }) => faults);
    assert.deepEqual(faults, []);
  });
  return (part) => {
    parts.push(part);
    return part;
  };
}

async function startRelaySide(own, pushService, proxied = FROM_SOURCE) {
  const stage = own(await Stage.start(pushService.variables));
  const proxy = proxied ? own(await ReverseProxy.start(stage.relay)) : undefined;
  if (FROM_SOURCE) proxy.standIn = await sourceApp(stage.relay);
  const address = proxy?.url ?? stage.relay;
  return {
    host: stage.host,
    proxy,
    appUrl: `${address}/`,
    newLink: async () => (await stage.host.pairingLink()).replace(stage.relay, address),
    async stopRelay() {
      proxy?.cut();
      await stage.killRelay();
    },
    async restartRelay() {
      await stage.restartRelay();
      proxy?.mend();
    },
  };
}
