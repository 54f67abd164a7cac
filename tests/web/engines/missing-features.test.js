// A browser that lacks something still pairs, says what it can't do, and has a working inbox.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST } from "../rig/calls.js";
import { pairedWebkitScene } from "./rig/scene.js";

async function allowFromInbox(host, page) {
  const hook = await host.hook(NPM_TEST);
  await page.tap(/npm test/);
  await page.tap("Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
}

test("WebKitGTK pairs without navigator.storage", async (t) => {
  const { host, page } = await pairedWebkitScene(t, { storageApi: false });
  assert.equal(await page.session.evaluate(() => "storage" in navigator), false);
  await allowFromInbox(host, page);
});
