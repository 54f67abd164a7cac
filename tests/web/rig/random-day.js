// A person, an agent and a network that act at random, and what must hold whatever they do.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { errors } from "playwright-core";
import { bash, finished } from "./calls.js";
import { PATIENCE_MS, becomes, eventually } from "./waiting.js";

const SESSIONS = ["shop", "docs"];
/** How long the person looks for a control that may have just gone. */
const LOOKING_MS = 4000;
/** How often each step is taken, against the others. */
const WEIGHTS = {
  ...{ ask: 2, finishTurn: 2, cancelAtTerminal: 2, tapNotification: 3, answer: 3 },
  ...{ writeReason: 3, writeReply: 3, writeMessage: 2, typeOn: 3, dismiss: 1 },
  ...{ reload: 1, closeApp: 1, cut: 2, restartRelay: 1, pairTerminal: 1, revokeAndPair: 1 },
};
/** By list, the rows that are worth opening. */
const USABLE_ROWS = {
  Waiting: "[data-phase=open], [data-phase=held]",
  Notices: ":has(.risk)",
  Sessions: ":has(.last-words)",
};
/** What a row may say, by the outcome in the host's log. */
const STANDINGS = {
  allowed: /^Allowed on Pixel$/,
  denied: /^Denied on Pixel$/,
  interrupted: /^(Cancelled at the terminal|Too late)$/,
};

export class RandomDay {
  /** The names of the steps so far. */
  steps = [];
  #draws = 0;
  #hooks = [];
  #typed = [];
  #messages = [];
  #mendAtStep = 0;
  #isRelayDown = false;
  #isOver = false;
  #agent;

  static async start(scene, seed) {
    const day = Object.assign(new RandomDay(), scene, { seed, home: `${scene.proxy.url}/` });
    day.host.takesReplies();
    day.tabs = [day.phone, await day.phone.newTab(day.home)];
    day.#agent = day.#takeMessages();
    // It fails along with the stage if the day ends early, and `end` sees any other failure.
    day.#agent.catch(() => {});
    return day;
  }

  get summary() {
    const counts = `${this.#hooks.length} prompts, ${this.#typed.length} words`;
    return `Steps: ${this.steps.join(", ")}. In all: ${counts}, ${this.#messages.length} messages taken`;
  }

  async step() {
    const names = Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name));
    const name = this.#pick(names);
    this.steps.push(name);
    await this[name](this.#pick(this.tabs));
    if (this.steps.length >= this.#mendAtStep) this.#mend();
  }

  async ask() {
    const command = `echo prompt ${this.#hooks.length}`;
    this.#hooks.push(await this.host.hook(bash(command)));
    await this.phone.tray.find(command);
  }

  async finishTurn() {
    await this.host.hook(finished(`Turn ${this.steps.length}`, this.#pick(SESSIONS)));
  }

  async cancelAtTerminal() {
    await this.#pick(this.#hooks.slice(-3))?.interrupt();
  }

  writeReason(tab) {
    return this.#inRow(tab, "Waiting", async () => {
      await tab.tap("Deny with a reason");
      await this.#type(tab.page.getByLabel("Reason", { exact: true }));
      const button = this.#pick(["Cancel", "Deny", undefined]);
      if (button) await tab.tap(button);
    });
  }

  answer(tab) {
    return this.#inRow(tab, "Waiting", async () => {
      const choice = this.#pick(["Allow", "Deny"]);
      await tab.tap(new RegExp(`^(${choice}|Withdraw)$`));
      if (await tab.page.locator("dialog[open]").count())
        await tab.tap(/^(Deny|Go on without it)$/);
      await tab.startSyncs();
    });
  }

  writeReply(tab) {
    return this.#inRow(tab, "Notices", async () => {
      const offers = await tab.control(/^Use your last reply again/).all();
      if (offers.length > 0 && this.#pick([true, false])) await tab.tapOn(offers[0]);
      await this.#type(tab.page.getByRole("textbox", { name: "Your reply" }));
      if (this.#pick([true, false])) await tab.tap("Send");
    });
  }

  writeMessage(tab) {
    return this.#inRow(tab, "Sessions", async () => {
      await this.#type(tab.page.getByLabel("Your message"));
      if (this.#pick([true, false])) await tab.tap("Send");
    });
  }

  /** Goes on in whatever field the tab was left at, which the other tab may have used since. */
  typeOn(tab) {
    return this.#ifStillThere(tab, async () => {
      const field = tab.page.getByRole("textbox").last();
      if ((await field.count()) > 0) await this.#type(field);
    });
  }

  async tapNotification() {
    const { tray } = this.phone;
    if (tray.showing.length === 0) await this.ask();
    const shown = this.#pick(tray.showing.filter(({ buttons }) => buttons.length > 0));
    if (!shown) return;
    const button = this.#pick(shown.buttons);
    const words = button === "Reply" ? this.#newWord() : undefined;
    const wasTapped = await tray.useIfStillShown(shown.body, { button, words });
    if (wasTapped && words) this.#typed.push(words);
  }

  dismiss(tab) {
    return this.#ifStillThere(tab, async () => {
      await this.#show(tab, "#");
      if ((await tab.rows("Notices").count()) > 0) await tab.tapOn(tab.control(/^Dismiss/).first());
    });
  }

  async reload(tab) {
    await tab.page.reload();
  }

  /** Until a step needs a tab again, only the worker runs. */
  async closeApp() {
    for (const { page } of this.tabs) await page.goto("about:blank");
  }

  cut() {
    this.proxy.cut();
    this.#mendAtStep = this.steps.length + this.#pick([1, 2, 4]);
  }

  async restartRelay(tab) {
    await this.#show(tab, "#");
    await this.stage.killRelay();
    this.#isRelayDown = true;
    await this.answer(tab);
    await this.stage.restartRelay();
    this.#isRelayDown = false;
  }

  async pairTerminal() {
    await this.host.pairTerminal(`desk ${this.steps.length}`);
  }

  /** A relay tells a revoked device nothing more, so this one first hears all that there is. */
  async revokeAndPair(tab) {
    this.#mend();
    await this.#show(tab, "#");
    await this.#awaitRest(tab);
    assert.equal((await this.host.run("devices", "revoke", "Pixel")).code, 0);
    await tab.pairAgain(await this.newLink());
    await this.#awaitRest(tab);
  }

  /** Brings the network back, and ends all that still waits. */
  async end() {
    this.#mend();
    for (const hook of this.#hooks) await hook.interrupt();
    this.#isOver = true;
    await this.#agent;
    for (const session_id of SESSIONS) {
      await (await this.host.hook({ hook_event_name: "SessionEnd", session_id })).decision();
    }
    for (const tab of this.tabs) await this.#show(tab, "#");
  }

  /** In both tabs, each prompt has one row, which says what the host's log says. */
  async checkHistory() {
    for (const tab of this.tabs) {
      await eventually(async () => {
        const [logged, rows] = [await this.#log(), await this.#promptRows(tab, "Recent")];
        assert.equal(logged.length, this.#hooks.length);
        assert.deepEqual(
          rows.map(({ command }) => command).sort(),
          logged.map(({ summary }) => summary).sort(),
        );
        for (const { summary, outcome } of logged) {
          const { standing } = rows.find(({ command }) => command === summary);
          assert.match(standing, STANDINGS[outcome], `${summary} was ${outcome}: ${standing}`);
        }
      });
    }
  }

  /** In both tabs, each word is on a screen unless an agent has it. */
  async checkTexts() {
    const decisions = await Promise.all(this.#hooks.map((hook) => hook.interrupt()));
    const delivered = [...decisions.map(({ stdout }) => stdout), ...this.#messages].join();
    for (const tab of this.tabs) {
      const lostWords = async () => {
        await this.#show(tab, "#");
        const shown = await tab.page.locator("main q").allTextContents();
        return this.#typed.filter((word) => ![delivered, ...shown].join().includes(word));
      };
      await becomes(lostWords, []);
    }
  }

  /** The same seed gives the same picks. */
  #pick(options) {
    const hash = createHash("sha256").update(`${this.seed} ${this.#draws++}`).digest();
    return options[hash.readUInt32BE() % options.length];
  }

  #newWord() {
    return `(word ${this.steps.length})`;
  }

  /** Adds a word in one go, so that it is certain whether the field was still there to take it. */
  async #type(field) {
    const word = this.#newWord();
    const wasTyped = await field.evaluate((field, word) => {
      field.focus();
      field.setSelectionRange(field.value.length, field.value.length);
      return document.activeElement === field && document.execCommand("insertText", false, word);
    }, word);
    if (wasTyped) this.#typed.push(word);
  }

  async #takeMessages() {
    while (!this.#isOver) {
      this.#messages.push(...(await this.host.mod.takeMessages()));
      await pause(200);
    }
  }

  async #show({ page }, route) {
    await page.goto(this.home + route);
    await page.locator(".masthead").waitFor({ timeout: PATIENCE_MS });
  }

  /** Opens one of a list's rows, and acts there. The agent sees to it that there is one. */
  async #inRow(tab, list, act) {
    await this.#show(tab, list === "Sessions" ? "#sessions" : "#");
    const rows = tab.rows(list).and(tab.page.locator(USABLE_ROWS[list]));
    await this.#ifStillThere(tab, async () => {
      if ((await rows.count()) === 0) {
        if (this.#mendAtStep || this.#isRelayDown) return;
        await (list === "Waiting" ? this.ask() : this.finishTurn());
        await rows.first().waitFor();
      }
      await tab.tapOn(rows.nth(this.#pick([...Array(await rows.count()).keys()]) ?? 0));
      await act();
    });
  }

  #mend() {
    this.proxy.mend();
    this.#mendAtStep = 0;
  }

  /** A request may end under the person's hands, who then goes on to something else. */
  async #ifStillThere({ page }, act) {
    page.setDefaultTimeout(LOOKING_MS);
    try {
      await act();
    } catch (error) {
      if (!(error instanceof errors.TimeoutError)) throw error;
      this.steps.push(`${this.steps.pop()} (gone)`);
    } finally {
      page.setDefaultTimeout(PATIENCE_MS);
    }
  }

  /** Waits until each prompt either takes an answer, or is in the history with its last word. */
  #awaitRest(tab) {
    return eventually(async () => {
      const waiting = await this.#promptRows(tab, "Waiting");
      const recent = await this.#promptRows(tab, "Recent");
      const isFinal = ({ standing }) => Object.values(STANDINGS).some((it) => it.test(standing));
      const logged = await this.#log();
      assert.equal(recent.filter(isFinal).length, logged.length, JSON.stringify(recent));
      const open = waiting.filter(({ phase }) => phase === "open");
      assert.equal(open.length, this.#hooks.length - logged.length, JSON.stringify(waiting));
    });
  }

  async #promptRows(tab, list) {
    while (await tab.control("Show older").count()) await tab.tap("Show older");
    return tab
      .rows(list)
      .filter({ hasText: "echo prompt" })
      .evaluateAll((rows) =>
        rows.map((row) => ({
          command: row.querySelector(".preview").textContent,
          standing: row.querySelector(".standing")?.textContent,
          phase: row.dataset.phase,
        })),
      );
  }

  async #log() {
    const lines = (await this.host.run("log", "--json")).stdout.split("\n").filter(Boolean);
    return lines.map((line) => JSON.parse(line)).filter(({ kind }) => kind === "permission");
  }
}
