// The system's notification tray: a freedesktop.org notification server on a bus of its own.
// Chromium shows its notifications here, and a tap here wakes the service worker as on a desktop.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { writeFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import dbus from "@homebridge/dbus-native";
import { eventually } from "./waiting.js";

const SERVICE = {
  name: "org.freedesktop.Notifications",
  methods: {
    GetCapabilities: ["", "as"],
    GetServerInformation: ["", "ssss"],
    Notify: ["susssasa{sv}i", "u"],
    CloseNotification: ["u", ""],
  },
  signals: { ActionInvoked: ["us"], NotificationClosed: ["uu"], NotificationReplied: ["us"] },
};
const DISMISSED = 2;
/** The app takes no answer from a notification that nobody can have read yet. */
const READING_MS = 1000;

export class Tray {
  /** The titles of all that have ever been shown. */
  history = [];
  #showing = new Map();
  #server = Object.assign(new EventEmitter(), {
    GetCapabilities: () => ["actions", "body", "inline-reply"],
    GetServerInformation: () => ["tray", "wristpass", "1", "1.2"],
    Notify: (_app, replaces, _icon, title, text, actions) => {
      const id = replaces || this.history.length + 1;
      // Chromium puts the origin before the body, and its own two actions after the page's.
      const body = text.split("\n\n").slice(1).join("\n\n");
      const buttons = actions.slice(0, -4).filter((_, at) => at % 2);
      this.#showing.set(id, { title, body, buttons });
      this.history.push(title);
      return id;
    },
    CloseNotification: (id) => {
      this.#showing.delete(id);
      return null;
    },
  });

  static async start(folder) {
    const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
    writeFileSync(
      `${folder}/bus.conf`,
      `<busconfig><listen>unix:path=${folder}/bus</listen>
       <policy context="default">${policy}</policy></busconfig>`,
    );
    const tray = new Tray();
    tray.daemon = spawn("dbus-daemon", [`--config-file=${folder}/bus.conf`, "--print-address"]);
    await once(tray.daemon, "spawn");
    tray.address = String(await once(tray.daemon.stdout, "data")).trim();
    tray.bus = dbus.sessionBus({ busAddress: tray.address });
    tray.bus.exportInterface(tray.#server, "/org/freedesktop/Notifications", SERVICE);
    await promisify(tray.bus.requestName).call(tray.bus, SERVICE.name, 0);
    return tray;
  }

  /** What is on show, oldest first. */
  get showing() {
    return [...this.#showing.values()];
  }

  /** Waits for the notification whose title or body is `text`. */
  async find(text) {
    return this.#showing.get(await this.#idOf(text));
  }

  /** Reads a notification, then taps one of its buttons or, without `button`, the notification. */
  async tap(text, button) {
    await this.#idOf(text);
    await pause(READING_MS);
    await this.tapAtOnce(text, button);
  }

  async tapAtOnce(text, button) {
    const id = await this.#idOf(text);
    const position = this.#showing.get(id).buttons.indexOf(button);
    assert.ok(!button || position >= 0, `the notification has no ${button}`);
    this.#server.emit("ActionInvoked", id, button ? String(position) : "default");
  }

  /** Types into a notification's own field, and sends that. */
  async reply(text, words) {
    await this.#idOf(text);
    await pause(READING_MS);
    this.#server.emit("NotificationReplied", await this.#idOf(text), words);
  }

  /** Reads a notification, and taps a button or replies with `words`. False if it has gone by then. */
  async useIfStillShown(text, { button, words }) {
    await pause(READING_MS);
    const [id, shown] = [...this.#showing].find(([, { body }]) => body === text) ?? [];
    if (!shown?.buttons.includes(button)) return false;
    if (words) this.#server.emit("NotificationReplied", id, words);
    else this.#server.emit("ActionInvoked", id, String(shown.buttons.indexOf(button)));
    return true;
  }

  async dismiss(text) {
    const id = await this.#idOf(text);
    this.#showing.delete(id);
    this.#server.emit("NotificationClosed", id, DISMISSED);
  }

  stop() {
    this.bus.connection.end();
    this.daemon.kill();
  }

  #idOf(text) {
    return eventually(() => {
      const [id] = [...this.#showing].find(([, it]) => [it.title, it.body].includes(text)) ?? [];
      assert.ok(
        id,
        `no notification says "${text}": ${JSON.stringify([this.showing, this.history])}`,
      );
      return id;
    });
  }
}
