// The request, the buttons and the outcome are each in view when they matter, at every size.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { PLAN, QUESTIONS, bash, edit, finished, plan, write } from "../rig/calls.js";
import { isInView, overlap, scrollUntil } from "../rig/layout.js";
import { PlayedSession } from "../rig/played-sessions.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

const SIZES = [
  [320, 568],
  [390, 664],
  [667, 331],
  [844, 340],
];
const GRANTING = /^(Allow|Approve|Answer|More choices)/;

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");

/** Each kind of card: its call, the words that are the substance of its request, and how to refuse it. */
function cardsFor({ project }) {
  writeFileSync(
    `${project}/cart.js`,
    lines(20, (n) => `const value${n} = price(${n});`),
  );
  const dangers = "git push --force origin main\nrm -rf ~/backups/2026\nnpm publish --tag latest";
  const form = {
    ...{ hook_event_name: "Elicitation", mcp_server_name: "deployer", mode: "form" },
    message: "Where shall I deploy?",
    requested_schema: { type: "object", properties: { to: { type: "string", enum: ["staging"] } } },
  };
  const mcp = { tool_name: "mcp__tracker__update_issue", tool_input: { assignee: "nobody" } };
  const fetch = { tool_name: "WebFetch", tool_input: { url: "https://example.com/changelog" } };
  const file = lines(60, (n) => `export const tax${n} = rate(${n});`);
  return {
    command: [bash(lines(40, (n) => `echo step${n}`)), "step0"],
    danger: [bash(`cd release\n${dangers}`), "release"],
    edit: [edit(`${project}/cart.js`, "price(9)", "discounted(9)"), "discounted"],
    file: [write(`${project}/tax.js`, file), "tax0"],
    fetch: [fetch, "/changelog"],
    mcp: [mcp, "assignee"],
    plan: [plan(PLAN.repeat(4)), "Add discount codes", "Keep planning"],
    question: [QUESTIONS, "Postgres", "Decline"],
    form: [form, "staging", "Decline"],
  };
}

/** Runs `look` from the top of the page at each size, with ordinary text and with 200%. */
async function atEverySize(phone, name, look) {
  for (const text of [2, 1]) {
    for (const [width, height] of SIZES) {
      await phone.page.setViewportSize({ width, height });
      await phone.page.evaluate(() => scrollTo(0, 0));
      await phone.scaleText(text);
      await look(`${name}-${width}x${height}-text${text}`);
    }
  }
}

function outcomeStaysInView(phone, name) {
  const outcome = phone.page.locator(".outcome:not(:empty)");
  return atEverySize(phone, `${name}-outcome`, async (where) => {
    assert.ok(await isInView(outcome), `the outcome is out of view on ${where}`);
    await phone.photograph(where);
  });
}

function confirmsElsewhere(phone, name, opener, confirm) {
  return atEverySize(phone, `${name}-confirm`, async (where) => {
    const first = await phone.tap(opener);
    const second = phone.control(confirm);
    assert.ok(!overlap(first, await second.boundingBox()), `one spot does both on ${where}`);
    assert.ok(await isInView(second), `${confirm} is out of view on ${where}`);
    await phone.photograph(where);
    await phone.page.keyboard.press("Escape");
  });
}

function offersMoreElsewhere(phone) {
  return atEverySize(phone, "more", async (where) => {
    const opener = await phone.tap("More choices");
    const choices = await phone.page.locator("dialog > .stack").boundingBox();
    assert.ok(!overlap(opener, choices), `a choice lies where More choices was on ${where}`);
    await phone.photograph(where);
    await phone.page.keyboard.press("Escape");
  });
}

test("at every size, the request comes before its buttons, and its outcome is in view", async (t) => {
  const { host, phone, proxy } = await pairedScene(t, { proxied: true });
  const { page } = phone;
  async function open(call, list = "Waiting") {
    await page.evaluate(() => (location.hash = ""));
    await becomes(() => phone.rows("Waiting").count(), 0);
    await host.hook(call);
    await page.goto(await phone.rows(list).evaluate((row) => row.href));
    await page.locator("main.card").waitFor();
  }

  await t.test("a notice that takes a reply", async () => {
    host.takesReplies();
    await open(finished(lines(30, (n) => `Checked item${n}.`)), "Notices");
    await phone.control("Send").waitFor();
    const substance = page.locator(".block").getByText("item0");
    await atEverySize(phone, "notice", async (where) => {
      const early = await scrollUntil(substance, phone.control("Send"));
      assert.deepEqual(early, [], `Send shows before the notice on ${where}`);
    });
    // So much is left of an upright phone's screen above its keyboard.
    await page.setViewportSize({ width: 390, height: 380 });
    const field = page.getByLabel("Your reply");
    await field.focus();
    await page.evaluate(() => scrollTo(0, 0));
    await page.keyboard.type("Go on\n\n\nand on");
    const { y, height } = await field.boundingBox();
    const dock = await page.locator(".dock").boundingBox();
    // The field's padding may be covered.
    assert.ok(y + height - 16 <= dock.y, "the line that is being typed is under the dock");
    await phone.tap("Send");
    await outcomeStaysInView(phone, "notice");
  });

  for (const [name, [call, words, refusal = "Deny"]] of Object.entries(cardsFor(host))) {
    await t.test(name, async () => {
      await open(call);
      const substance = page.locator("main :is(.block, fieldset)").getByText(words).first();
      const granting = page.getByRole("button", { name: GRANTING });
      try {
        await atEverySize(phone, name, async (where) => {
          await phone.photograph(where);
          const early = await scrollUntil(substance, granting);
          assert.deepEqual(early, [], `${early} shows before the request on ${where}`);
        });
        if (name === "danger") await confirmsElsewhere(phone, name, "Allow…", "Confirm: Allow");
        if (name === "plan") await offersMoreElsewhere(phone);
      } finally {
        await page.keyboard.press("Escape");
        await phone.tap(refusal);
      }
      await phone.sees(/ on Pixel$|^Sent to /);
      await outcomeStaysInView(phone, name);
    });
  }

  await t.test("an answer that is not sent, and is then withdrawn", async () => {
    await open(plan(PLAN.repeat(4)));
    proxy.cut();
    try {
      await phone.tap("Approve");
      await phone.outcomeIs("Not sent yet: Approve");
      await outcomeStaysInView(phone, "offline");
      await phone.tap("Withdraw");
      await phone.outcomeIs("Answer withdrawn");
      await outcomeStaysInView(phone, "withdrawn");
    } finally {
      proxy.mend();
    }
  });

  await t.test("a session's message and its stop", async (t) => {
    const session = await PlayedSession.start(t, host, {
      ...{ name: "Fix the checkout", state: "working", detail: "Bash: npm test" },
      ...{ takes_stop: true, never_asks: true, last_words: lines(30, (n) => `Checked ${n}.`) },
    });
    await page.evaluate(() => (location.hash = "sessions"));
    await phone.tapOn(page.getByRole("link", { name: /Fix the checkout/ }));
    await page.getByLabel("Your message").fill("Skip the slow tests");
    await confirmsElsewhere(phone, "message", "Send…", "Confirm: Send");
    await confirmsElsewhere(phone, "stop", "Stop", "Stop the turn");
    await phone.tap("Stop");
    await phone.pressOn(/^Stop the turn$/);
    await session.nextOrder();
    await outcomeStaysInView(phone, "stop");
    await session.change({ takes_stop: false });
    await becomes(() => page.locator(":focus strong").allTextContents(), ["Stopping…"]);
  });
});
