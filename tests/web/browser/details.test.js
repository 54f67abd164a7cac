// How a card's details are laid out, on the narrowest phone. Each test changes the stored copy of a
// real card, so that it can also show what today's host never sends.

import assert from "node:assert/strict";
import { test } from "node:test";
import { bash } from "../rig/calls.js";
import { overflowing, rowsOf } from "../rig/layout.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";
import { vectors } from "../unit/vectors.js";

const VECTOR = JSON.parse(vectors.card_with_details.card.content.card);

const spans = (text, ...styles) => [{ text, styles }];
const table = (...rows) => ({
  type: "table",
  rows: rows.map((row) => row.map((cell) => spans(cell))),
});

test("a card's details", async (t) => {
  const { host, phone } = await pairedScene(t, { model: "small" });
  const { page } = phone;
  await host.hook(bash("true"));
  await phone.open("true");
  const stored = () =>
    page.evaluate(async () => (await import("./device/store.js")).store.contents.all());
  await becomes(async () => (await stored()).length, 1);
  const [original] = await stored();

  /** Reopens the card with these fields in place of its own. */
  async function show(fields) {
    const card = { ...original.opened.card, details: undefined, ...fields };
    await page.evaluate(
      async (content) => {
        const { store } = await import("./device/store.js");
        await store.contents.put(`${content.host}/${content.request}`, content);
      },
      { ...original, opened: { ...original.opened, card } },
    );
    await page.reload();
    await phone.seesWholeCard();
  }
  const texts = (selector) => page.locator(selector).filter({ visible: true }).allTextContents();
  const box = (selector) => page.locator(selector).first().boundingBox();

  await t.test("every part of the vector is drawn, and what was said comes last", async () => {
    await show({ ...VECTOR, body: [{ type: "text", text: "The card's own body" }] });
    assert.deepEqual(await texts(".facts dd"), [
      "laptop",
      "storefront",
      "shop",
      "main",
      "react-upgrade",
      "Find the flaky test",
    ]);
    assert.equal(await page.getByText("The card's own body").count(), 0);
    assert.deepEqual(await texts(".document h3"), ["Steps"]);
    assert.deepEqual(await texts(".item"), ["1.Add it <b>old</b> to a.ts (https://example.com)"]);
    assert.deepEqual(await texts(".quoted"), ["Redis must be up."]);
    assert.deepEqual(await texts("th"), ["File", "Risk"]);
    assert.deepEqual(await texts(".diff-line, .diff-note"), [
      "9   a();",
      "10-  b(1);",
      "10+  b(2);",
      "11 ",
      "42 unchanged lines",
    ]);
    assert.deepEqual(await texts(".diff mark"), ["1", "2"]);
    assert.deepEqual(await texts(".option"), ["LintStyle only", "Unit, fast+---+\n| a |\n+---+"]);
    assert.deepEqual(
      await texts(".quotes blockquote"),
      VECTOR.details.context.map(({ text }) => text),
    );
    const questions = await box(".questions");
    assert.ok((await box(".quotes")).y >= questions.y + questions.height);
    await phone.inspect("card-details");
  });

  await t.test("with one unknown part, the card's own body is drawn and no preview", async () => {
    const details = { ...VECTOR.details, body: [...VECTOR.details.body, { type: "chart" }] };
    await show({ ...VECTOR, body: [{ type: "text", text: "The card's own body" }], details });
    assert.deepEqual(await texts(".block, .option-preview"), ["The card's own body"]);
    await phone.sees("react-upgrade");
  });

  await t.test("a blank body draws no panel, and its previews show", async () => {
    await show({ ...VECTOR, details: { ...VECTOR.details, body: [{ type: "paragraph" }] } });
    assert.deepEqual(await texts(".block, .option-preview"), [VECTOR.details.previews[0].text]);
  });

  await t.test("a plan's code stays in its panel, under no heading of the app's", async () => {
    const code = { type: "code", label: "Code: ts", spans: spans("run();") };
    await show({
      kind: "plan",
      details: { body: [{ type: "paragraph", spans: spans("Then") }, code] },
    });
    assert.deepEqual(await texts(".block"), ["ThenCode: tsrun();"]);
    assert.deepEqual(await texts("main h2"), []);
  });

  await t.test("markup stays text, wherever it is", async () => {
    const markup = '<a href="x"><img src=x onerror=alert(1)></a> [a](b) **c**';
    const inParts = spans(markup);
    const details = {
      ...{ repository: markup, session: markup, task: markup },
      dangers: [{ reason: markup, cause: markup }],
      body: [
        { type: "heading", level: 1, label: markup, spans: inParts },
        { type: "paragraph", marker: markup, spans: spans(markup, "a", "img") },
        { type: "code", spans: inParts },
        { type: "diff", lines: ["added", "note"].map((type) => ({ type, spans: inParts })) },
        table([markup]),
      ],
      previews: [{ question: 0, option: 0, text: markup }],
      context: [{ label: markup, text: markup }],
    };
    await show({ ...VECTOR, risk: "danger", details });
    const count = (text) => text.split("[a](b) **c**").length - 1;
    assert.equal(await page.locator("main :is(a, img)").count(), 0);
    assert.equal(count(await page.locator("main").innerText()), count(JSON.stringify(details)));
    assert.deepEqual(await overflowing(page), []);
  });

  await t.test("code and diffs wrap between words, under their own indent", async () => {
    const command = "git log --since=yesterday && tar -czf a.tgz --exclude=node_modules src/a-b";
    const python = "return sum(first, second) + tax(third) - a_b(last)";
    const longWord = `https://example.com/${"a-b/".repeat(30)}`;
    const lines = [
      command,
      `${" ".repeat(12)}${python}`,
      `\t${python}`,
      `curl ${longWord}`,
      `  ${longWord}`,
    ];
    const code = lines.join("\n");
    // The mark starts and ends inside a word.
    const marked = [
      ...spans(code.slice(0, 10)),
      ...spans(code.slice(10, 35), "marked"),
      ...spans(code.slice(35)),
    ];
    const added = lines.map((line, number) => ({ type: "added", number, spans: spans(line) }));
    for (const fields of [
      { body: [{ type: "code", text: code }] },
      { body: [{ type: "diff", text: code.replace(/^/gm, "+") }] },
      { details: { body: [{ type: "code", spans: marked }] } },
      { details: { body: [{ type: "diff", lines: added }] } },
    ]) {
      await show(fields);
      for (const [at, line] of lines.entries()) {
        const [first, ...rest] = await rowsOf(page.locator(".code-line").nth(at));
        const words = [first, ...rest].flatMap(({ text }) => text.match(/\S+/g));
        assert.ok(rest.length > 0, `${line} wraps`);
        assert.ok(
          rest.every(({ x }) => x > first.x),
          `${line} hangs`,
        );
        if (line.includes(longWord)) assert.equal(words.join(""), line.replaceAll(" ", ""));
        else assert.deepEqual(words, line.match(/\S+/g));
      }
      assert.deepEqual(await overflowing(page), []);
    }
  });

  await t.test("a table is a list of header and cell until its columns fit", async () => {
    const header = ["File", "Change", "Risk"];
    const row = ["src/middleware/limit.ts", "A new limiter, backed by Redis", "Low"];
    await show({ details: { body: [table(header, row)] } });
    assert.deepEqual([await texts(".record dt"), await texts(".record dd")], [header, row]);
    assert.deepEqual(await texts("table"), []);
    assert.deepEqual(await overflowing(page), []);

    const narrow = page.viewportSize();
    await page.setViewportSize({ width: narrow.height, height: narrow.width });
    assert.deepEqual([await texts("th"), await texts("td")], [header, row]);
    assert.deepEqual(await texts(".record"), []);
    await page.setViewportSize(narrow);
  });

  await t.test("the card and the second step list every danger, with its cause", async () => {
    const dangers = [
      { reason: "force-pushes", cause: "git push --force" },
      { reason: "deletes files", cause: `rm -rf ${"~/backups ".repeat(20)}/end` },
      { reason: "runs outside the sandbox" },
    ];
    await show({ risk: "danger", risk_reason: "force-pushes", details: { dangers } });
    const whole = dangers.map(({ reason, cause = "" }) => reason + cause);
    const [first, cut, last] = await texts("main .dangers li");
    assert.deepEqual([first, last], [whole[0], whole[2]]);
    assert.match(cut, /^deletes filesrm -rf ~\/backups .*…$/);
    await phone.tap("Allow…");
    assert.deepEqual(await texts("dialog .dangers li"), whole);
    await phone.inspect("sheet-dangers");
  });

  await t.test("a card of 256 KiB opens in under 2 s of the page's time", async (t) => {
    const many = (item) =>
      Array(Math.floor(250_000 / (JSON.stringify(item).length + 1))).fill(item);
    const line = [{ text: "  const total = cart.sum(a-b) / 2; // --flag" }];
    const bodies = {
      paragraphs: many({ type: "paragraph", spans: line }),
      diff: [{ type: "diff", lines: many({ type: "added", number: 1000, spans: line }) }],
      table: [{ type: "table", rows: many([line, line, line]) }],
      "short lines": [{ type: "code", spans: spans("1234,56\n".repeat(27_000)) }],
      "one line": [{ type: "code", spans: spans("-a ".repeat(83_000)) }],
    };
    for (const [shape, body] of Object.entries(bodies)) {
      await phone.devtools.send("Performance.enable", { timeDomain: "threadTicks" });
      await show({ details: { body } });
      await page.evaluate(() => new Promise(requestAnimationFrame));
      const { metrics } = await phone.devtools.send("Performance.getMetrics");
      await phone.devtools.send("Performance.disable");
      const seconds = metrics.find(({ name }) => name === "TaskDuration").value;
      t.diagnostic(`${shape}: ${Math.round(1000 * seconds)} ms`);
      assert.ok(seconds > 0 && seconds < 2, `${shape} took ${seconds} s`);
    }
  });

  await t.test("the inbox says who asks", async () => {
    await show({ details: VECTOR.details });
    await phone.tap("Back");
    await phone.sees("react-upgrade · Find the flaky test");
    await phone.sees("storefront · laptop");
  });
});
