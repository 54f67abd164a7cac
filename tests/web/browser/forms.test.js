// A form is checked before it is sent, and a card asks for nothing that the host would drop.

import assert from "node:assert/strict";
import { test } from "node:test";
import { NPM_TEST, QUESTIONS } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const form = (properties, required = Object.keys(properties)) => ({
  hook_event_name: "Elicitation",
  mcp_server_name: "deployer",
  message: "How shall I deploy?",
  mode: "form",
  requested_schema: { type: "object", properties, required },
});

const RELEASE = {
  replicas: { type: "integer", title: "Replicas", minimum: 1, maximum: 5 },
  contact: { type: "string", title: "Contact", format: "email" },
  slug: { type: "string", title: "Slug", pattern: "^[a-z]+(-[a-z]+)*$" },
  share: { type: "number", title: "Share", minimum: 0, default: 0.25 },
  region: { type: "string", title: "Region", enum: ["east", "west"], default: "west" },
  starts: { type: "string", title: "Starts", format: "date-time" },
  ends: { type: "string", title: "Ends", format: "date" },
  tags: { type: "array", title: "Tags", items: { type: "string", enum: ["beta", "eu"] } },
  note: { type: "string", title: "Release note" },
  branch: { type: "string", title: "Branch", default: "main" },
  remote: { type: "string", title: "Remote", default: "origin" },
};

test("forms and questions", async (t) => {
  const { host, phone } = await pairedScene(t);
  const { page } = phone;
  host.userLeaves();
  const field = (name) => page.getByRole("group", { name }).locator("input, textarea").last();
  const picked = () =>
    page.$$eval(":checked", (all) => all.map(({ labels }) => labels[0].innerText.split("\n")[0]));
  async function answerFromTheEnd() {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await phone.tap("Answer");
  }
  /** Opens a new card, and ends its prompt along with the test. */
  async function open(t, event, row) {
    const hook = await host.hook(event);
    t.after(async () => {
      await hook.interrupt();
      await page.evaluate(() => (location.hash = ""));
      await phone.sees(/Nothing is waiting|A session needs you/);
    });
    await phone.open(row);
    return hook;
  }

  await t.test("every typo is marked at once, and what a phone types is taken", async (t) => {
    await phone.devtools.send("Emulation.setTimezoneOverride", { timezoneId: "Asia/Kolkata" });
    const hook = await open(t, form(RELEASE, ["replicas", "contact", "slug", "region"]), "asks");
    await field("Replicas").fill("9");
    await field("Contact").fill("ann@example,com");
    await field("Slug").fill("new cart");
    await answerFromTheEnd();
    const faults = () =>
      page.$$eval("[aria-invalid=true]", (all) =>
        all.map((input) => document.getElementById(input.getAttribute("aria-describedby"))),
      );
    await becomes(async () => (await faults()).length, 3);
    await phone.sees("“Replicas” takes a whole number, at least 1, at most 5.");
    await phone.sees("“Contact” takes an email address.");
    await phone.sees(/“Slug” takes text that matches/);
    assert.ok((await faults()).every(Boolean), "a screen reader is told why");
    assert.equal(await field("Replicas").and(page.locator(":focus")).count(), 1);
    assert.ok((await field("Replicas").boundingBox()).y > 0, "the first typo is in view");
    await phone.inspect("card-form");

    const keyboard = (name) => field(name).evaluate(({ inputMode, type }) => inputMode || type);
    const keyboards = await Promise.all(["Replicas", "Contact", "Share", "Ends"].map(keyboard));
    assert.deepEqual(keyboards, ["numeric", "email", "decimal", "date"]);
    assert.equal(await field("Share").inputValue(), "0.25");
    assert.deepEqual(await picked(), ["west"]);
    assert.equal(await page.getByLabel("Your own answer").count(), 0);

    await field("Replicas").fill(" 3 ");
    await becomes(async () => (await faults()).length, 2);
    await field("Contact").fill("ann@example.com ");
    await field("Slug").fill("New-cart");
    await field("Share").fill("0,5");
    await field("Branch").fill("");
    await field("Starts").fill("2030-12-31T17:00");
    await field("Ends").press("1");
    await answerFromTheEnd();
    await phone.sees(/“Ends” takes a date/);
    await page.reload();
    await becomes(() => field("Starts").inputValue(), "2030-12-31T17:00");
    await field("Ends").fill("1969-07-20");
    await answerFromTheEnd();
    assert.deepEqual((await hook.output()).content, {
      replicas: 3,
      contact: "ann@example.com",
      slug: "new-cart",
      share: 0.5,
      region: "west",
      remote: "origin",
      starts: "2030-12-31T17:00:00+05:30",
      ends: "1969-07-20",
    });
    await becomes(() => page.evaluate(() => localStorage.length), 0);
    await phone.tap("Done");
    await phone.sees(
      /^Replicas: 3; Contact: ann@example.com; .* Ends: 1969-07-20; Remote: origin$/,
    );
  });

  await t.test("a form that the host refuses comes back filled in, however often", async (t) => {
    // A browser could take minutes over this pattern, so only the host checks it.
    const words = { type: "string", title: "Words", pattern: "^([a-z]+ ?)*$" };
    const hook = await open(t, form({ note: RELEASE.note, words }), "asks");
    await field("Release note").fill("Faster carts");
    for (const typo of ["one 1", "two 2", "three 3"]) {
      await field("Words").fill(typo);
      await phone.tap("Answer");
      await phone.outcomeIs("Answer rejected");
      await phone.tap("Next request");
      await phone.sees(/Asked again\. .*“Words” takes/);
      assert.equal(await field("Words").inputValue(), typo);
    }
    await field("Words").fill("four");
    await phone.tap("Answer");
    assert.deepEqual((await hook.output()).content, { note: "Faster carts", words: "four" });
  });

  await t.test("declining a form asks for no reason, since none would arrive", async (t) => {
    const hook = await open(t, form({}), "asks");
    await phone.control("Decline").waitFor();
    assert.equal(await phone.control(/reason/).count(), 0);
    assert.equal(await page.getByRole("textbox").count(), 0);
    await phone.tap("Decline");
    assert.equal((await hook.output()).action, "decline");
  });

  await t.test("nor does stopping a subagent", async (t) => {
    await open(t, { ...NPM_TEST, agent_id: "a1", agent_type: "Explore" }, "npm test");
    await phone.tap("Deny with a reason");
    await page.getByLabel("Reason", { exact: true }).waitFor();
    assert.equal(await phone.control("Stop this subagent").count(), 0);
    await phone.tap("Cancel");
  });

  const [question] = QUESTIONS.tool_input.questions;
  const options = question.options.map((it) => ({ ...it, preview: `[ ${it.label} schema ]` }));
  const previewed = { ...QUESTIONS, tool_input: { questions: [{ ...question, options }] } };

  await t.test("deleting one's own words leaves the option picked", async (t) => {
    await open(t, previewed, "a question");
    const own = page.getByLabel("Your own answer");
    await own.fill("DB");
    await phone.pick("SQLite");
    await own.press("End");
    await own.press("Backspace");
    assert.deepEqual(await picked(), ["SQLite"]);
    await own.fill("DuckDB");
    assert.deepEqual(await picked(), []);
    await own.fill("");
    assert.deepEqual(await picked(), ["SQLite"]);
  });

  await t.test("a tap on a preview picks its option", async (t) => {
    const hook = await open(t, previewed, "a question");
    await phone.pick("Postgres");
    await phone.tapOn(page.getByText("[ SQLite schema ]"));
    await becomes(picked, ["SQLite"]);
    await phone.tap("Answer");
    assert.deepEqual(Object.values((await hook.decision()).updatedInput.answers), ["SQLite"]);
    await phone.tap("Done");
    await becomes(() => phone.rows("Recent").first().locator("q").allTextContents(), ["SQLite"]);
  });
});
