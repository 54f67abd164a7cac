// From an empty home to a phone that buzzes: `wristpass up` in a terminal, and a phone on the internet.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Phone } from "../rig/phone.js";
import { PushService } from "../rig/push-service.js";
import { owner } from "../rig/scene.js";
import { Stage } from "../rig/stage.js";
import { eventually } from "../rig/waiting.js";

const QR_CODE = /^[ ▀▄█]*[▀▄█][ ▀▄█]*$/;
const TEST_PROMPT = "A test from Wristpass. Tap Allow; nothing will run.";

test("one command and four answers end in a test prompt that is pushed and answered", async (t) => {
  const own = owner(t);
  const pushService = await own(PushService.start());
  const stage = await own(new Stage());
  const { name, port } = await stage.order({ do: "up", env: pushService.variables });
  const press = (...keys) => stage.order({ do: "up_terminal", keys });

  let rowsRead = 0;
  /** Waits until the last thing on the screen is `action`, and checks that the step fits above it. */
  async function comesTo(action) {
    const screen = await eventually(async () => {
      const now = await press();
      assert.match(now.rows.at(-1) ?? "", action, now.rows.join("\n"));
      return now;
    });
    const step = screen.rows.slice(rowsRead).filter((row) => !QR_CODE.test(row));
    assert.ok(step.length <= 24, step.join("\n"));
    rowsRead = screen.rows.length - 1;
    return screen;
  }

  await comesTo(/^Add the hook to Claude Code and Codex\? \[Y\/n\]$/);
  await press("Enter");
  await comesTo(/Not now/);
  await press("Down", "Down", "Enter");
  await comesTo(/^https:\/\/login\.tailscale\.com\//);
  await stage.order({ do: "turn_funnel_on" });
  await comesTo(/^Run it with sudo\? \[Y\/n\]$/);
  await press("Enter");
  const { scanned } = await comesTo(/^Scan this with your phone's camera\.$/);
  assert.ok(scanned?.startsWith(`https://${name}:8443/#pair/`), scanned);

  const phone = await own(Phone.start(pushService, { name: [name, `127.0.0.1:${port}`] }));
  await phone.page.goto(scanned);
  await phone.page.getByLabel("This device's name").fill("Pixel");
  await phone.tap("Pair");
  await comesTo(/^A test prompt is on its way\. Open it on Pixel, and tap Allow\.$/);
  await phone.tray.find(TEST_PROMPT);
  await phone.pocket();
  const opening = phone.context.waitForEvent("page");
  await phone.tray.tap(TEST_PROMPT);
  phone.page = await opening;
  await phone.tap("Allow");

  const { rows } = await comesTo(/^Keep the relay running in the background.*\[Y\/n\]$/);
  assert.match(rows.at(-2), /^The test prompt was answered on Pixel in /);
  await press("n", "Enter");
  const { lines } = await comesTo(/^The relay runs until you press Ctrl-C\.$/);

  const text = lines.map((line) => line.trimEnd()).filter((line) => line && !QR_CODE.test(line));
  assert.deepEqual(text, [...new Set(text)], "something is said twice");
  const isCopied = (line) => line.startsWith("  ") || line === scanned || line.includes("/home/");
  const broken = text.filter((line) => line.length > 80 && !isCopied(line));
  assert.deepEqual(broken, [], "the terminal had to break these lines");
});
