// Firefox at a phone's size, with a profile, a notification tray and a push service of its own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { WebSocket } from "ws";
import { eventually } from "../../rig/waiting.js";
import { FirefoxTray } from "./firefox-tray.js";
import { Page } from "./page.js";
import { Program } from "./program.js";
import { WebDriverSession } from "./webdriver.js";

const { FIREFOX, GECKODRIVER = "geckodriver" } = process.env;

const VIEWPORT = { width: 390, height: 812 };
/** System access lets a test ask the browser itself whether a worker is running. */
const DRIVER_OPTIONS = ["--port=0", "--websocket-port=0", "--allow-system-access"];
const PREFERENCES = {
  // Automation turns the push connection off, and Firefox wants TLS for it.
  "dom.push.connection.enabled": true,
  "dom.push.testing.allowInsecureServerURL": true,
  // With loopback alone, Firefox would take itself to be offline.
  "network.manage-offline-status": false,
  "permissions.default.desktop-notification": 1,
  "devtools.console.stdout.content": true,
};

const FAULT = /^JavaScript error: http:\/\/127\.0\.0\.1|Content Security Policy stopped/;

export class Firefox {
  #home = mkdtempSync(`${tmpdir()}/wristpass-firefox-`);
  #preferences;
  #driver;
  #session;

  constructor(pushService, preferences = {}) {
    this.#preferences = { ...PREFERENCES, "dom.push.serverURL": pushService.url, ...preferences };
    mkdirSync(`${this.#home}/profile`);
  }

  /** What the app left uncaught, and what the Content Security Policy had to stop. */
  get faults() {
    return this.#driver?.lines.filter((line) => FAULT.test(line)) ?? [];
  }

  /** Starts the browser. After `quit`, it starts again with the same profile. */
  async launch() {
    this.tray ??= await FirefoxTray.start(this.#home);
    this.#driver ??= await Program.start(GECKODRIVER, DRIVER_OPTIONS, {
      HOME: this.#home,
      TMPDIR: this.#home,
      NO_AT_BRIDGE: "1",
      DBUS_SESSION_BUS_ADDRESS: this.tray.address,
    });
    const port = await this.#driver.prints(/Listening on [\d.]+:(\d+)/);
    this.#session = await WebDriverSession.start(port, {
      webSocketUrl: true,
      "moz:firefoxOptions": {
        binary: FIREFOX ?? installedFirefox(),
        args: ["-headless", "-profile", `${this.#home}/profile`],
        prefs: this.#preferences,
      },
    });
    this.version = this.#session.capabilities.browserVersion;
    const context = await this.#session.get("window");
    await this.#sendBidi("browsingContext.setViewport", { context, viewport: VIEWPORT });
    await this.preload(logPolicyViolations);
    return new Page(this.#session);
  }

  /** Has a function run in every new document, before the app's own code. */
  preload(pageFunction) {
    return this.#sendBidi("script.addPreloadScript", { functionDeclaration: `${pageFunction}` });
  }

  /** Leaves the app, so that only its service worker can hear a push or a tap. */
  closeApp() {
    return this.#session.goto("about:blank");
  }

  /** Waits until the app's service worker has stopped, and gives how often it has been started. */
  async workerStops() {
    await this.#session.post("moz/context", { context: "chrome" });
    const launches = await eventually(async () => {
      const { running, launches } = await this.#session.evaluate(readWorkerState);
      assert.equal(running, false, "the service worker is still running");
      return launches;
    });
    await this.#session.post("moz/context", { context: "content" });
    return launches;
  }

  /** Waits for a second tab to open, and turns the page that `launch` gave to it. */
  async switchToNewTab() {
    const current = await this.#session.get("window");
    const handle = await eventually(async () => {
      const other = (await this.#session.get("window/handles")).find((it) => it !== current);
      assert.ok(other, "no tab has opened");
      return other;
    });
    await this.#session.post("window", { handle });
  }

  quit() {
    return this.#session.end();
  }

  async stop() {
    await this.#driver?.stop();
    await this.tray?.stop();
    rmSync(this.#home, { recursive: true, maxRetries: 5 });
  }

  /** Sends one command of WebDriver BiDi, which has what the older protocol lacks. */
  async #sendBidi(method, params) {
    const socket = new WebSocket(this.#session.capabilities.webSocketUrl);
    await once(socket, "open");
    socket.send(JSON.stringify({ id: 1, method, params }));
    const reply = JSON.parse((await once(socket, "message"))[0]);
    socket.close();
    assert.equal(reply.type, "success", reply.message);
  }
}

/** geckodriver reads files that lie beside the real program, so a link to it won't do. */
const installedFirefox = () => realpathSync(String(execFileSync("which", ["firefox-esr"])).trim());

/** Runs in Firefox's own window. A worker that has stopped has no deadline for stopping. */
function readWorkerState() {
  const { Cc, Ci } = window;
  const manager = Cc["@mozilla.org/serviceworkers/manager;1"].getService(
    Ci.nsIServiceWorkerManager,
  );
  const { activeWorker } = manager
    .getAllRegistrations()
    .queryElementAt(0, Ci.nsIServiceWorkerRegistrationInfo);
  return { running: activeWorker.lifetimeDeadline > 0, launches: activeWorker.launchCount };
}

/** Runs in the page. Firefox prints uncaught errors by itself, but not these. */
function logPolicyViolations() {
  addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) => {
    console.error(`The Content Security Policy stopped ${blockedURI} by ${violatedDirective}`);
  });
}
