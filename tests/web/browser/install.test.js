// Chrome may take notifications from a busy site, but not from an installed app.

import { test } from "node:test";
import { scene } from "../rig/scene.js";

/** Runs in the page, as a double of the browser's own dialog, in which no test can press a button. */
function answerInstallDialog() {
  window.BeforeInstallPromptEvent.prototype.prompt = async () => {
    if (window.acceptsInstall) dispatchEvent(new Event("appinstalled"));
  };
}

test("Android is led to install the app, after pairing and in the inbox, until it says no", async (t) => {
  const { phone, newLink } = await scene(t, { offersInstall: true });
  const why = phone.page.getByText("Chrome may turn off the notifications");
  await phone.context.addInitScript(answerInstallDialog);
  await phone.page.goto(await newLink());
  await phone.tap("Pair");
  await phone.sees("All set");
  await phone.tap("Install the app");
  await phone.sees("choose Add to Home screen");
  await phone.tap("Done");

  await phone.page.reload();
  await why.waitFor();
  await phone.inspect("inbox-install");
  await phone.tap("No, thanks");
  await why.waitFor({ state: "hidden" });

  await phone.tap("Settings");
  await phone.page.evaluate(() => (window.acceptsInstall = true));
  await phone.tap("Install the app");
  await why.waitFor({ state: "hidden" });
});
