// A note that has been typed is never left out in silence. agents.test.js has one reach the model.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, QUESTIONS } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const NOTE = "Skip the slow ones";

test("a note goes with any choice that allows, becomes a reason, or is shown as unsent", async (t) => {
  const { host, phone } = await pairedScene(t);
  host.takesReplies();
  // A card takes a note only once the follower knows that its session takes messages.
  const session = { session_id: "orders" };
  await host.hook({ ...session, hook_event_name: "UserPromptSubmit", prompt: "Run the tests" });
  await phone.tapOn(phone.rows("Sessions"));
  await phone.control("Send").waitFor();
  await phone.tap("Back");
  const field = phone.page.getByLabel("Your note");
  async function askAndWrite() {
    const hook = await host.hook({ ...NPM_TEST, ...session });
    await phone.open("npm test");
    await field.fill(NOTE);
    return hook;
  }

  await askAndWrite();
  // Its Allow would not carry the note.
  await becomes(() => phone.tray.showing, []);
  await phone.page.reload();
  await phone.control("Allow with note").waitFor();
  await phone.inspect("card-note");
  await phone.tap("More choices");
  await phone.tap(/terminal/);
  await phone.sees("Leave out what you wrote?");
  await phone.tap("Cancel");
  await phone.tap(/^Always.* with note/);
  assert.match(await host.mod.takeMessage(), new RegExp(NOTE));
  await phone.sees(/^Your note$/);
  await phone.tap("Done");

  const held = (phone.push.held = []);
  const denied = await askAndWrite();
  await becomes(() => held.length, 1);
  phone.push.held = undefined;
  const card = phone.page.url();
  const drafted = async () => (await import("./device/store.js")).store.drafted.get();
  await becomes(() => phone.page.evaluate(drafted), [card.split("#card/")[1]]);
  await phone.pocket();
  await phone.push.deliver(held[0]);
  assert.deepEqual((await phone.tray.find("npm test")).buttons, [], "a late push has no buttons");
  await phone.page.goto(card);
  await phone.tap("Deny");
  await phone.sees("Give a reason");
  await phone.tap("Deny");
  assert.match((await denied.decision()).message, new RegExp(NOTE));
  await phone.tap("Done");

  await (await askAndWrite()).interrupt();
  await phone.sees("Your note, which was not sent");
  await phone.page.reload();
  await phone.sees(NOTE);
  await phone.tap("Done");

  const declined = await host.hook({ ...QUESTIONS, ...session });
  await phone.open("2 questions");
  await phone.control("Answer").waitFor();
  assert.equal(await field.count(), 0);
  await phone.page.getByLabel("Your own answer").first().fill("Neither, use files");
  await phone.tap("Decline");
  await phone.sees("Give a reason");
  await phone.tap("Decline");
  assert.match((await declined.decision()).message, /Neither, use files/);
  await phone.tap("Done");
  await becomes(() => phone.keptTexts(), [NOTE]);
});
