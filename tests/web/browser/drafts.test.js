// Nothing that was typed or picked is lost, and no draft passes for an answer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, PLAN, QUESTIONS, bash } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const form = (phone) => () =>
  phone.page.evaluate(() => [
    ...[...document.querySelectorAll(":checked")].map(
      ({ labels }) => labels[0].innerText.split("\n")[0],
    ),
    ...[...document.querySelectorAll("textarea")].map(({ value }) => value).filter(Boolean),
  ]);

test("picks and words outlive Back, a reload and another notification, and the words their request too", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { model: "small", proxied: true });
  const questions = await host.hook(QUESTIONS);
  await phone.open("2 questions");
  await phone.pick("SQLite");
  await phone.page.evaluate(() => scrollTo(0, 0));
  await phone.tap("Answer");
  const second = phone.page.getByRole("group", { name: "Question 2 of 2" });
  const complaint = second.getByText("Question 2 needs an answer.");
  const { y, height } = await complaint.boundingBox();
  assert.ok(y > 0 && y + height < (await phone.page.locator(".dock").boundingBox()).y);
  assert.equal(await second.locator(":focus").count(), 1);
  await phone.inspect("card-unanswered");

  await phone.page.getByLabel("Your own answer").last().fill("Fuzzing");
  await phone.page.reload();
  await becomes(form(phone), ["SQLite", "Fuzzing"]);
  await phone.tap("Back");
  const command = await host.hook(NPM_TEST);
  await phone.open("npm test");
  await phone.tap("Deny with a reason");
  await phone.page.getByLabel("Reason", { exact: true }).fill("Half a thought");
  await host.hook(bash("ls", "List the files"));
  await phone.tray.tap("ls");
  await phone.sees("List the files");

  await phone.tap("Back");
  await phone.open("npm test");
  await phone.tap("Deny with a reason");
  await phone.tap("Deny");
  assert.match((await command.decision()).message, /Half a thought/);
  await phone.tap("Next request");
  await becomes(form(phone), ["SQLite", "Fuzzing"]);
  await questions.interrupt();
  await phone.sees("Your answer, which was not sent");
  await phone.tap("Back");
  await becomes(() => phone.keptTexts(), ["Fuzzing"]);

  await phone.open("ls");
  proxy.cut();
  await phone.tap("Allow");
  await phone.tap("Done");
  await phone.tap("Settings");
  await phone.tap("Unpair laptop");
  const loses = await phone.page.getByRole("dialog").innerText();
  assert.match(loses, /Fuzzing/);
  assert.match(loses, /Allow: ls/);
  await phone.inspect("sheet-unpair-unsent");
});

test("feedback that was typed and cancelled is asked about, in either tab", async (t) => {
  const { host, phone } = await pairedScene(t);
  const plan = { tool_name: "ExitPlanMode", tool_input: { plan: PLAN } };
  const feedback = ({ page }) => page.getByLabel("Reason", { exact: true });
  const sentBack = await host.hook(plan);
  await phone.tapOn(phone.rows("Waiting"));
  const tab = await phone.newTab(phone.page.url());
  await tab.control("Keep planning").waitFor();
  await phone.tap("Ask for changes");
  await feedback(phone).fill("Add a rollback");
  await phone.tap("Cancel");
  await phone.tap("Keep planning");
  await phone.sees("What should change?");
  await tab.tap("Keep planning");
  await feedback(tab).press("End");
  await feedback(tab).pressSequentially(" step");
  await becomes(() => feedback(phone).inputValue(), "Add a rollback step");
  await phone.tap("Keep planning");
  assert.match((await sentBack.decision()).message, /Add a rollback step/);
  await phone.tap("Done");

  const approved = await host.hook(plan);
  await phone.tapOn(phone.rows("Waiting"));
  await phone.tap("Ask for changes");
  await feedback(phone).fill("Skip the tests");
  await phone.tap("Cancel");
  await phone.tap("Approve");
  await phone.sees("Leave out what you wrote?");
  await phone.inspect("sheet-leave-out");
  await phone.tap("Go on without it");
  assert.equal((await approved.decision()).behavior, "allow");
  await tab.tap("Done");
  await becomes(() => tab.keptTexts(), ["Skip the tests"]);
});

test("a card that another device answered shows no pick that was never sent", async (t) => {
  const { host, phone, addPhone, newLink } = await pairedScene(t);
  const tablet = await addPhone();
  await tablet.pair(await newLink(), { name: "Tablet" });
  const [question] = QUESTIONS.tool_input.questions;
  await host.hook({ ...QUESTIONS, tool_input: { questions: [question] } });
  await phone.tapOn(phone.rows("Waiting"));
  await phone.pick("SQLite");
  await tablet.tapOn(tablet.rows("Waiting"));
  await tablet.pick("Postgres");
  await tablet.tap("Answer");
  await phone.outcomeIs("Answered on Tablet");
  await becomes(form(phone), []);
  await tablet.outcomeIs("Answered on Tablet");
  await tablet.page.reload();
  await becomes(form(tablet), ["Postgres"]);
});
