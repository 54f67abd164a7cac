// The keyboard alone reaches everything, and never loses its place.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FORCE_PUSH, QUESTIONS, finished } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

test("the keyboard alone dismisses a notice, answers questions, confirms and clears the history", async (t) => {
  const { host, phone } = await pairedScene(t, { model: "desktop" });
  const focused = () => phone.page.locator(":focus").textContent();
  await host.hook(finished("All done."));
  await phone.rows("Notices").waitFor();
  await phone.pressOn(/^Dismiss Finished/);
  await becomes(() => phone.rows("Notices").count(), 0);
  await becomes(focused, "Inbox");

  const hook = await host.hook(QUESTIONS);
  await phone.rows("Waiting").waitFor();
  await phone.pressOn(/2 questions/);
  await phone.pressOn(/^Postgres/, "Space");
  await phone.pressOn(/^Answer$/);
  await phone.sees("Question 2 needs an answer.");
  await phone.pressOn(/^Lint/, "Space");
  await phone.pressOn(/^Answer$/);
  assert.deepEqual(Object.values((await hook.decision()).updatedInput.answers), [
    "Postgres",
    "Lint",
  ]);
  await phone.outcomeIs("Answered on Pixel");

  await host.hook(FORCE_PUSH);
  await phone.control("Next request").waitFor();
  await phone.pressOn(/^Next request$/);
  await phone.pressOn(/^Allow…$/);
  await phone.pressOn(/^Confirm: Allow$/);
  await phone.outcomeIs("Allowed on Pixel");
  assert.equal(await phone.page.locator(".outcome:focus").count(), 1);

  await phone.pressOn(/^Done$/);
  await phone.sees("Recent");
  await phone.pressOn(/^Settings$/);
  await phone.pressOn(/^Clear the history$/);
  await phone.pressOn(/^Clear$/);
  await phone.sees("The history is cleared.");
  assert.equal(await focused(), "Clear the history");
});
