// Every kind of card and choice, from the real hook.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FORCE_PUSH, NPM_TEST, bash, edit, write } from "../rig/calls.js";
import { pairedScene } from "../rig/scene.js";
import { becomes } from "../rig/waiting.js";

test("the inbox lists what waits, and each choice reaches its own hook", async (t) => {
  const { host, phone } = await pairedScene(t);
  await phone.inspect("inbox-empty");
  const before =
    "function total(cart) {\n  const sum = subtotal(cart);\n  return sum + tax(sum);\n}";
  const after = before.replace("subtotal(cart)", "subtotal(cart) - discount(cart)");
  const hooks = [];
  for (const call of [NPM_TEST, edit(`${host.project}/src/cart.js`, before, after), FORCE_PUSH]) {
    hooks.push(await host.hook(call));
    await phone.sees(`${hooks.length} waiting`);
  }
  await becomes(() => phone.rows("Waiting").count(), 3);
  await phone.inspect("inbox");

  await phone.open("npm test");
  await phone.inspect("card-command");
  await phone.tap("More choices");
  await phone.inspect("sheet-more");
  await phone.tap(/^Always allow.*Bash\(npm test \*\)/);
  assert.deepEqual(await hooks[0].decision(), {
    behavior: "allow",
    updatedPermissions: NPM_TEST.permission_suggestions,
  });
  await phone.outcomeIs("Always allowed on Pixel");
  assert.match(await phone.page.locator(".outcome small").textContent(), /Bash\(npm test \*\)/);
  await phone.inspect("card-allowed");

  await phone.tap("Next request");
  await phone.sees("+  const sum = subtotal(cart) - discount(cart);");
  await phone.inspect("card-diff");
  await phone.tap("More choices");
  await phone.tap("Leave to the terminal");
  assert.equal(await hooks[1].decision(), undefined);

  await phone.tap("Next request");
  await phone.tap("More choices");
  await phone.tap("Stop Claude");
  assert.match((await hooks[2].decision()).message, /denied this and wants you to stop/);

  await phone.tap("Done");
  const endings = [
    "Stopped on Pixel",
    "Handed back to the terminal on Pixel",
    "Always allowed on Pixel",
  ];
  await becomes(() => phone.rows("Recent").locator(".standing").allTextContents(), endings);
  await phone.inspect("inbox-recent");
});

test("danger takes a second step, which a double tap doesn't get past", async (t) => {
  const { host, phone } = await pairedScene(t);
  const first = await host.hook(FORCE_PUSH);
  await phone.open("git push");
  await phone.inspect("card-danger");
  await phone.page.getByRole("button", { name: "Allow…" }).dblclick();
  await phone.sees("Are you sure?");
  await phone.inspect("sheet-danger");
  await phone.tap("Cancel");
  await phone.tap("Deny");
  assert.equal((await first.decision()).behavior, "deny");

  const second = await host.hook(FORCE_PUSH);
  await phone.tap("Next request");
  await phone.tap("Allow…");
  await phone.tap("Confirm: Allow");
  assert.deepEqual(await second.decision(), { behavior: "allow" });
});

test("a command full of HTML is shown as typed", async (t) => {
  const { host, phone } = await pairedScene(t, { model: "small" });
  const command = `echo '<img src=x onerror="alert(1)"></pre><script>alert(2)</script>&amp; <b>'`;
  const description = '<a href="javascript:alert(3)">Harmless</a> `code`';
  const markup = () => phone.page.locator("main :is(img, script, b, code, a[href^=java])").count();
  await host.hook(bash(command, description));

  assert.equal((await phone.tray.find(command)).body, command);
  assert.equal(await phone.rows("Waiting").locator(".preview").textContent(), command);
  assert.equal(await markup(), 0);
  await phone.open("echo");
  assert.equal(await phone.page.locator("pre").innerText(), command);
  assert.equal(await phone.page.locator(".block :is(.text, .document)").innerText(), description);
  assert.equal(await markup(), 0);
  await phone.inspect("card-html");
});

test("a command that could mislead has no Allow on its notification, and reads true", async (t) => {
  const { host, phone } = await pairedScene(t);
  await host.hook(bash(`echo ok${" ".repeat(300)}; touch tail`));
  const [from, to] = ["\u05d0\u05d1", "\u05d2\u05d3"];
  const command = `cp ${from} ${to}`;
  const rules = [{ toolName: "Bash", ruleContent: command }];
  const permission_suggestions = [{ ...NPM_TEST.permission_suggestions[0], rules }];
  await host.hook({ ...bash(command), permission_suggestions });
  await becomes(() => phone.tray.showing.map(({ buttons }) => buttons), [["Deny"], ["Deny"]]);
  await phone.open("echo ok");
  await phone.sees("; touch tail");
  const hidden = await phone.page
    .locator("pre")
    .evaluate((pre) => pre.scrollWidth - pre.clientWidth);
  assert.equal(hidden, 0);

  await phone.tap("Back");
  await phone.open(from);
  await phone.tap("More choices");
  for (const place of ["pre", "dialog"]) {
    const left = async (word) =>
      (await phone.page.locator(place).getByText(word, { exact: true }).boundingBox()).x;
    assert.ok((await left(from)) < (await left(to)), `the names have changed places in ${place}`);
  }
});

test("of a 200 KiB diff all is there, and scrolling it takes less than a frame's time", async (t) => {
  const { host, phone } = await pairedScene(t);
  const lines = Array.from({ length: 4000 }, (_, n) => `export const line${n} = "`.padEnd(50, "x"));
  const hook = await host.hook(write(`${host.project}/big.js`, lines.join("\n")));
  await phone.open("big.js");
  await phone.seesWholeCard();
  await phone.tap("More below");
  const diff = phone.page.locator("pre").last();
  const text = await diff.textContent();
  assert.ok(lines.every((line) => text.includes(line)));

  // The page's own processor time, which other work on the machine doesn't add to.
  await phone.devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const frames = 120;
  await phone.page.evaluate(async (frames) => {
    for (let frame = 0; frame < frames; frame++) {
      scrollBy(0, 100);
      await new Promise(requestAnimationFrame);
    }
  }, frames);
  const { metrics } = await phone.devtools.send("Performance.getMetrics");
  const frameMs = (1000 * metrics.find(({ name }) => name === "TaskDuration").value) / frames;
  t.diagnostic(`${frameMs.toFixed(1)} ms of the page's thread for each frame`);
  assert.ok(frameMs > 0 && frameMs < 1000 / 60);

  await phone.page.keyboard.press("End");
  await phone.page.getByText("line3999").scrollIntoViewIfNeeded();
  const laidOut = await diff.evaluate((pre) => {
    const all = [...pre.querySelectorAll(".diff-line")];
    return all.filter((line) => line.checkVisibility({ contentVisibilityAuto: true })).length;
  });
  assert.ok(laidOut > 0 && laidOut <= 400, `${laidOut} lines are laid out`);
  await phone.tap("Allow");
  assert.deepEqual(await hook.decision(), { behavior: "allow" });
});

test("a notch and a home bar cover no control", async (t) => {
  const { host, phone } = await pairedScene(t);
  const insets = { top: 59, bottom: 34 };
  await phone.devtools.send("Emulation.setSafeAreaInsetsOverride", { insets });
  const { height } = phone.page.viewportSize();
  async function allClear() {
    const controls = await phone.page.locator("h1, a, button").filter({ visible: true }).all();
    assert.ok(controls.length >= 4);
    for (const control of controls) {
      const box = await control.boundingBox();
      const clear = box.y >= insets.top && box.y + box.height <= height - insets.bottom;
      assert.ok(clear, `${await control.textContent()} is at ${JSON.stringify(box)}`);
    }
  }
  const call = edit(`${host.project}/a.js`, "one", "two");
  const hook = await host.hook(call);
  await phone.rows("Waiting").waitFor();
  await allClear();
  await phone.open("a.js");
  await allClear();
  await phone.tap("More choices");
  await allClear();
  await phone.tap(/^Allow and accept edits/);
  assert.deepEqual((await hook.decision()).updatedPermissions, call.permission_suggestions);
});

test("a notice has no choices, leads to no other, and gives way to its session's next", async (t) => {
  const { host, phone } = await pairedScene(t);
  const message = "Discount codes work, and all 48 tests pass.";
  const stop = { hook_event_name: "Stop", session_id: "one" };
  await host.hook({ ...stop, last_assistant_message: message });
  assert.deepEqual((await phone.tray.find(message)).buttons, []);
  await host.hook({ ...stop, session_id: "two", last_assistant_message: "So does this." });
  await phone.tray.dismiss("So does this.");
  await phone.sees("So does this.");
  await phone.tapOn(phone.rows("Notices").filter({ hasText: message }));
  await phone.sees(message);
  assert.deepEqual(await phone.page.getByRole("button").allTextContents(), [
    "Back",
    "Dismiss",
    "Done",
  ]);
  await phone.inspect("card-notice");

  await phone.pocket();
  await host.hook({ ...stop, last_assistant_message: "Refunds work too." });
  await becomes(() => phone.tray.showing.map(({ body }) => body), ["Refunds work too."]);
});

test("on a desktop, the keyboard alone answers a script's question", async (t) => {
  const { host, phone } = await pairedScene(t, { model: "desktop" });
  const asking = host.run("ask", "Deploy 2.4.0 to production?");
  await phone.rows("Waiting").waitFor();
  await phone.inspect("desktop-inbox");
  await phone.pressOn(/Deploy 2\.4\.0/);
  await phone.inspect("desktop-card");
  await phone.pressOn(/^Allow$/);
  assert.equal((await asking).code, 0);
  await phone.outcomeIs("Allowed on Pixel");
  assert.equal(await phone.page.locator(":focus").getAttribute("role"), "status");
});

test("a dialog's notice says who asks, what, and why there are no buttons", async (t) => {
  const { host, phone } = await pairedScene(t);
  await host.mod.ask(NPM_TEST);
  const message = "tester needs permission for Bash";
  await host.hook({
    hook_event_name: "Notification",
    notification_type: "worker_permission_prompt",
    message,
  });
  await phone.tapOn(phone.rows("Notices").filter({ hasText: message }));
  await becomes(
    () => phone.page.locator(".block").allTextContents(),
    [
      message,
      "Bash: npm test",
      "Why there are no buttonsClaude Code doesn't pass a teammate's prompts to hooks.",
    ],
  );
  assert.equal(await phone.page.locator("pre").textContent(), "Bash: npm test");
  await phone.inspect("card-dialog");
});

test("a subagent's stop says whom it stops", async (t) => {
  const { host, phone } = await pairedScene(t, { model: "small" });
  host.userLeaves();
  const hook = await host.hook({ ...NPM_TEST, agent_id: "a1", agent_type: "Explore" });
  await phone.open("npm test");
  await phone.tap("More choices");
  await phone.inspect("sheet-subagent");
  await phone.tap("Stop this subagent");
  assert.equal((await hook.decision()).behavior, "deny");
  await phone.outcomeIs("Stopped on Pixel");
});
