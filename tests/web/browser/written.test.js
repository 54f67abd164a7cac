// What the agent wrote reaches the screen as it was written, and looks the same however long it is.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { PLAN, edit, plan, write } from "../rig/calls.js";
import { rowsOf } from "../rig/layout.js";
import { pairedScene } from "../rig/scene.js";

const DRAWING = [
  `┌${"─".repeat(58)}┐`,
  `│ ${"Checkout".padEnd(52)}[x]  │`,
  `├${"─".repeat(58)}┤`,
  `│ ${"Code: ______   Total: 42.00   [ Pay now ]".padEnd(57)}│`,
  `└${"─".repeat(58)}┘`,
];

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");

test("what the agent wrote", async (t) => {
  const { host, phone } = await pairedScene(t);
  const { page } = phone;
  const texts = (selector) => page.locator(selector).allTextContents();

  /** Opens a call's card for one check, and then ends it. */
  const check = (name, call, look) =>
    t.test(name, async (t) => {
      const hook = await host.hook(call);
      t.after(async () => {
        await hook.interrupt();
        await page.evaluate(() => (location.hash = ""));
        await phone.sees("Nothing is waiting");
      });
      await page.goto(await phone.rows("Waiting").evaluate((row) => row.href));
      await phone.seesWholeCard();
      await look();
    });

  const keepsItsShape = (name) => async () => {
    const drawing = page.locator("main pre");
    await phone.atBothWidths(async (width) => {
      const rows = await rowsOf(drawing);
      assert.deepEqual(
        rows.map(({ text }) => text.trimEnd()),
        DRAWING,
      );
      const isCut = await drawing.evaluate((pre) => pre.scrollWidth > pre.clientWidth);
      assert.equal(isCut, width < 390);
      const hint = page.getByText("Scroll sideways for the rest");
      await hint.waitFor({ state: isCut ? "visible" : "hidden" });
      await phone.inspect(`${name}-${width}`);
    });
  };
  const options = [{ label: "Compact", preview: DRAWING.join("\n") }, { label: "As it is" }];
  const questions = [{ question: "Which layout?", header: "Layout", multiSelect: false, options }];
  await check(
    "a preview 60 columns wide keeps its shape",
    { tool_name: "AskUserQuestion", tool_input: { questions } },
    keepsItsShape("card-preview"),
  );
  await check(
    "so does a plan's diagram",
    plan(["# The new page", "```", ...DRAWING, "```"].join("\n")),
    keepsItsShape("card-diagram"),
  );

  const sentence = String.raw`Copy 2*3*4 files to \\server\share, then call hooks[0](event).`;
  await check(
    "a plan loses no character, and goes on in its own panel after a diff",
    plan(`Change this:\n\n\`\`\`diff\n-old\n+new\n\`\`\`\n\n${sentence}`),
    async () => {
      assert.deepEqual(await texts(".document p"), ["Change this:", sentence]);
      assert.deepEqual(await texts(".block:not(.own-note) > h2"), []);
      await phone.inspect("card-plan-diff");
    },
  );

  const file = lines(900, (n) => `  const prix${n} = "café" + tax(${n});`);
  await check("a long file has its numbers", write(`${host.project}/a.js`, file), async () => {
    assert.ok((await texts("main h2")).includes("900 lines added"));
    assert.equal((await texts(".diff-line")).at(-1), `900+${file.split("\n").at(-1)}`);
  });

  writeFileSync(`${host.project}/b.js`, `// Prices\n${file}\n`);
  const changed = file.replace(/tax(?=\(\d*5\))/g, "duty");
  await check(
    "a long diff has its marks and folds",
    edit(`${host.project}/b.js`, file, changed),
    async () => {
      assert.ok((await texts("main h2")).includes("90 lines added, 90 removed"));
      assert.deepEqual(await texts(".added mark"), Array(90).fill("duty"));
      assert.equal((await texts(".diff-note"))[0], "3 unchanged lines");
      await phone.photograph("card-long-diff");
    },
  );

  await check("a long plan has its headings and lists", plan(PLAN.repeat(300)), async () => {
    assert.equal((await texts(".document h3")).length, 900);
    assert.equal((await texts(".item")).at(-1), "•A total never falls below zero.");
  });
});
