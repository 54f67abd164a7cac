// A person's phone: Chromium with a profile, a notification tray and a push subscription of its own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import axe from "axe-core";
import { chromium, devices } from "playwright-core";
import { tooWide } from "./layout.js";
import { PushClient } from "./push-client.js";
import { Tray } from "./tray.js";
import { PATIENCE_MS, becomes } from "./waiting.js";

const { CHROMIUM, SCREENSHOTS, PATH } = process.env;
const executablePath = CHROMIUM ?? String(execFileSync("which", ["chromium"])).trim();

const SCREEN = { viewport: { width: 390, height: 800 }, deviceScaleFactor: SCREENSHOTS ? 2 : 1 };
export const MODELS = {
  android: { ...devices["Pixel 7"], ...SCREEN },
  iphone: { ...devices["iPhone 15"], ...SCREEN },
  short: { ...devices["Pixel 7"], ...SCREEN, viewport: { width: 390, height: 720 } },
  small: { ...devices["Pixel 7"], ...SCREEN, viewport: { width: 320, height: 568 } },
  landscape: { ...devices["Pixel 7"], ...SCREEN, viewport: { width: 740, height: 340 } },
  desktop: { ...devices["Desktop Chrome"], viewport: { width: 1100, height: 760 } },
};

const DISABLED_FEATURES = [
  // Nobody sees the address bar, whose pages take a sixth of a short test's processor time.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxFullPopup",
  // This list replaces Playwright's own, which needs these off.
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "PaintHolding",
];

/** A name for loopback that Chromium doesn't treat as a secure origin. */
export const PLAIN_HOST = "relay.test";

export class Phone {
  /** What the app left uncaught, and what the Content Security Policy had to stop. */
  faults = [];

  /** `name` is a host name, and the address on loopback that it stands for. */
  static async start(pushService, options = {}) {
    const {
      model = "android",
      notifications = "granted",
      offersInstall = false,
      name = [PLAIN_HOST, "127.0.0.1"],
    } = options;
    const phone = new Phone();
    const folder = (phone.folder = mkdtempSync(`${tmpdir()}/wristpass-phone-`));
    phone.tray = await Tray.start(folder);
    const context = (phone.context = await chromium.launchPersistentContext(`${folder}/profile`, {
      ...MODELS[model],
      executablePath,
      reducedMotion: "reduce",
      args: [
        "--disable-gpu",
        `--disable-features=${DISABLED_FEATURES}`,
        `--host-resolver-rules=MAP ${name.join(" ")}`,
        // The proxy's certificate is its own root.
        "--ignore-certificate-errors",
      ],
      env: { PATH, HOME: folder, TMPDIR: folder, DBUS_SESSION_BUS_ADDRESS: phone.tray.address },
    }));
    context.setDefaultTimeout(PATIENCE_MS);
    context.on("weberror", (fault) => phone.faults.push(fault.error()));
    context.on("console", (message) => {
      if (/Content Security Policy/.test(message.text())) phone.faults.push(message.text());
    });
    if (!offersInstall) await context.addInitScript(withholdInstallOffer);
    [phone.page] = context.pages();
    phone.devtools = await context.newCDPSession(phone.page);
    if (notifications !== "unasked") await phone.setPermission("notifications", notifications);
    phone.push = new PushClient(pushService);
    await phone.push.attach(context, phone.devtools);
    return phone;
  }

  /**
   * Opens a link and goes through the pairing, to the test notification and then the inbox. Most
   * tests' owner takes the offer of Allow on notifications.
   */
  async pair(link, { name = "Pixel", takesQuickAllow = true } = {}) {
    await this.page.goto(link);
    await this.page.getByLabel("This device's name").fill(name);
    await this.tap("Pair");
    await this.tray.dismiss("Notifications work");
    if (takesQuickAllow) await this.setQuickAllow(true);
    await this.tap("Done");
    await this.sees("Nothing is waiting");
  }

  /** The same for a browser that has been through the steps for notifications before. */
  async pairAgain(link) {
    await this.page.goto(link);
    await this.page.getByLabel("This device's name").fill("Pixel");
    await this.tap("Pair");
    await this.tap("Done");
  }

  /**
   * Answers one of the browser's questions. Playwright's own way would deny all else, even what a
   * real browser allows unasked, such as Background Sync.
   */
  setPermission(name, setting = "granted") {
    return this.devtools.send("Browser.setPermission", { permission: { name }, setting });
  }

  /** Opens the app in one more tab, and gives a view of this phone that acts there. */
  async newTab(url) {
    const tab = Object.assign(new Phone(), this, { page: await this.context.newPage() });
    tab.devtools = await this.context.newCDPSession(tab.page);
    await tab.page.goto(url);
    return tab;
  }

  /** The texts that the inbox keeps because they have reached no agent. */
  keptTexts() {
    return this.page.locator(".kept q").allTextContents();
  }

  /** The switch, at the end of a pairing and in the settings. */
  get quickAllow() {
    return this.page.getByRole("switch", { name: "Allow from a notification" });
  }

  /** Sets that switch, and waits until the worker can know of it. */
  async setQuickAllow(on) {
    const ready = this.quickAllow.and(this.page.locator(":enabled"));
    if ((await ready.isChecked()) !== on) await this.tapOn(ready);
    const stored = async () => (await import("./device/store.js")).store.quickAllow.get();
    await becomes(() => this.page.evaluate(stored), on);
  }

  /** Taps a button or a link, by its whole name or by a pattern. */
  tap(name) {
    return this.tapOn(this.control(name));
  }

  /**
   * Scrolls to a control if need be, waits until it takes taps, and taps it. Playwright alone would
   * scroll between its tries, and the app drops a click on what has just moved. Gives its box.
   */
  async tapOn(control) {
    const settled = control.and(
      this.page.locator(":not([data-settling], [data-settling] > input)"),
    );
    let box;
    await this.#untilTaken(async () => {
      box = await settled.evaluate(async (element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        const inView = y >= 0 && y + height <= innerHeight;
        if (inView && element.contains(document.elementFromPoint(x + width / 2, y + height / 2)))
          return { x, y, width, height };
        // The buttons that a dock holds back are below the end of the page's text.
        if (element.closest(".dock")) scrollTo(0, document.body.scrollHeight);
        else element.scrollIntoView({ block: "center" });
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
        return element.getBoundingClientRect().toJSON();
      });
      await settled.click();
    });
    return box;
  }

  /**
   * The page can move between a look at a control and the tap, which the app then drops. A person
   * would tap again, and so does this, twice at most.
   */
  async #untilTaken(tap) {
    for (let tries = 0; tries < 3; tries++) {
      const seen = await this.page.evaluateHandle(() => {
        const seen = { wasDropped: false };
        // Only the app's guard stops a click in this way, and no listener would hear of it then.
        MouseEvent.prototype.stopImmediatePropagation = function () {
          seen.wasDropped = this.type === "click";
          Event.prototype.stopImmediatePropagation.call(this);
        };
        return seen;
      });
      await tap();
      // It fails if the tap has led to another page.
      if (!(await seen.evaluate(({ wasDropped }) => wasDropped).catch(() => false))) return;
    }
    assert.fail("The app dropped three taps in a row");
  }

  /** Presses Tab until the focused control's name matches, and then `key`. */
  async pressOn(name, key = "Enter") {
    const focused = () =>
      this.page.evaluate(() => {
        if (document.activeElement === document.body) return "";
        const { ariaLabel, labels, textContent } = document.activeElement;
        return ariaLabel ?? labels?.[0]?.textContent ?? textContent;
      });
    for (let stops = 0; !name.test(await focused()); stops++) {
      assert.ok(stops < 20, `Tab never reaches ${name}`);
      await this.page.keyboard.press("Tab");
    }
    await this.#untilTaken(async () => {
      await this.page.waitForFunction(
        () => !document.activeElement.closest("a, button, label")?.matches("[data-settling]"),
      );
      await this.page.keyboard.press(key);
    });
  }

  /** Picks a question's option. */
  pick(label) {
    return this.tapOn(this.page.getByLabel(label));
  }

  control(name) {
    const [button, link] = ["button", "link"].map((role) =>
      this.#front.getByRole(role, { name, exact: true }),
    );
    return button.or(link);
  }

  /** Waits until a control takes taps, and gives a point in its right half. */
  async aimAt(name) {
    // Not a trial click: the app's guard would hear that, and start the control's wait again.
    await this.control(name).hover({ trial: true });
    const { x, y, width, height } = await this.control(name).boundingBox();
    return { x: x + 0.75 * width, y: y + height / 2 };
  }

  /** Taps a point, whatever is there. The page is told `time`, however slow the machine is. */
  async tapAt(point, time = Date.now()) {
    const send = (type, ...touchPoints) =>
      this.devtools.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp: time / 1000 });
    await send("touchStart", point);
    await send("touchEnd");
  }

  /** Taps a control, and the same point 150 ms later. `between` waits for the first tap's effect. */
  async doubleTap(name, between) {
    const point = await this.aimAt(name);
    const time = Date.now();
    await this.tapAt(point, time);
    await between();
    await this.tapAt(point, time + 150);
  }

  /** Opens the waiting request whose row says `text`. */
  async open(text) {
    await this.tapOn(this.rows("Waiting").filter({ hasText: text }));
  }

  rows(list) {
    return this.page.getByRole("list", { name: list }).getByRole("link");
  }

  async sees(text) {
    await this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** The same for a card's text, which its session's row may show before the card has arrived. */
  async seesCard(text) {
    const matches = this.page.getByText(text).and(this.page.locator(":not(.sessions *)"));
    await matches.filter({ visible: true }).first().waitFor();
  }

  /** Waits for a card, and for all of a long one to be drawn. */
  async seesWholeCard() {
    await this.page.locator("main.card:not(:has([aria-busy]))").waitFor();
  }

  /** Waits for the card to say what became of it. */
  outcomeIs(text) {
    return becomes(() => this.page.locator(".outcome strong").allTextContents(), [text]);
  }

  /** The app's service worker, while it runs. Chromium's own extensions have workers too. */
  get worker() {
    return this.context.serviceWorkers().find((worker) => worker.url().startsWith("http"));
  }

  /**
   * Starts the Background Syncs that the app has been granted. Chromium holds them back until it has
   * a network, and here it has only loopback.
   */
  async startSyncs() {
    await this.worker?.evaluate(async () => {
      for (const tag of await self.registration.sync.getTags()) {
        const waitUntil = (work) => work.catch(console.warn);
        dispatchEvent(Object.assign(new Event("sync"), { tag, waitUntil }));
      }
    });
  }

  /** Puts a finger down at a point, and gives the function that takes it away without a tap. */
  async touch(point) {
    const send = (type, ...touchPoints) =>
      this.devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
    await send("touchStart", point);
    return () => send("touchCancel");
  }

  /** Leaves the app and stops its worker, so that only a push or a tap can wake it. */
  async pocket() {
    await this.page.goto("about:blank");
    await this.devtools.send("ServiceWorker.stopAllWorkers");
  }

  /** Sets the size of text, as the browser's own setting does. */
  async scaleText(factor) {
    const fontSizes = { standard: 16 * factor, fixed: 13 * factor };
    await this.devtools.send("Page.setFontSizes", { fontSizes });
    await this.page.evaluate(async () => {
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    });
  }

  /** Runs `look` on the narrowest phone's screen and on a usual one. */
  async atBothWidths(look) {
    for (const { viewport } of [MODELS.small, MODELS.android]) {
      await this.page.setViewportSize(viewport);
      await look(viewport.width);
    }
  }

  /** Checks that the screen fits, and saves it in both themes if `SCREENSHOTS` names a folder. */
  async photograph(name) {
    assert.deepEqual(await tooWide(this.page), [], `${name} is too wide`);
    for (const colorScheme of SCREENSHOTS ? ["dark", "light"] : []) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.screenshot({ path: `${SCREENSHOTS}/${name}.${colorScheme}.png` });
    }
  }

  /** Audits the screen in both themes and with 200% text, and saves it if `SCREENSHOTS` names a folder. */
  async inspect(name) {
    const { page } = this;
    if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const { violations, overflow } = await page.evaluate(async (all) => {
        await Promise.allSettled(document.getAnimations().map(({ finished }) => finished));
        const options = { preload: false, resultTypes: ["violations"] };
        const found = await window.axe.run(
          all ? options : { ...options, runOnly: "color-contrast" },
        );
        const { scrollWidth, clientWidth } = document.documentElement;
        return { violations: found.violations, overflow: scrollWidth - clientWidth };
      }, colorScheme === "light");
      const found = violations.map(({ help, nodes }) => [help, ...nodes.map(({ html }) => html)]);
      assert.deepEqual(found, [], `axe-core on ${name}, ${colorScheme}: ${found.join("\n")}`);
      assert.equal(overflow, 0, `${name} scrolls sideways`);
      if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}.${colorScheme}.png` });
    }
    const scrolled = await page.evaluate(() => scrollY);
    await this.scaleText(2);
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}.large.png` });
    assert.deepEqual(await tooWide(page), [], `${name} is too wide with 200% text`);
    await this.scaleText(1);
    await page.evaluate((y) => scrollTo(0, y), scrolled);
  }

  async stop() {
    // Chromium doesn't exit while the worker is still sending a notification's tap.
    await this.devtools.send("ServiceWorker.stopAllWorkers").catch(() => {});
    await this.context.close();
    this.tray.stop();
    rmSync(this.folder, { recursive: true, maxRetries: 5 });
  }

  /** The topmost sheet, or else the page. */
  get #front() {
    return this.page.locator("body, dialog[open]").last();
  }
}

/** Runs in the page. Chromium makes the offer at a time of its own, and the app's screen then moves. */
function withholdInstallOffer() {
  addEventListener("beforeinstallprompt", (event) => event.stopImmediatePropagation());
}
