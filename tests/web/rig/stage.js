// The real relay, hosts and agents, each in a sandbox, through the Rust rig's `stage` program.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { PlayedMod } from "./played-mod.js";
import { eventually } from "./waiting.js";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const PROGRAM = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/stage");

/** A turn of the model's for each call. */
export const turnsOf = (calls) =>
  calls.map(({ tool_name: name, tool_input: input }, at) => [
    { type: "tool_use", id: `toolu_${at}`, name, input },
  ]);

export class Stage {
  #child = spawn(PROGRAM, { stdio: ["pipe", "pipe", "inherit"] });
  #ended = once(this.#child, "close");
  #replies = createInterface(this.#child.stdout)[Symbol.asyncIterator]();

  static async start(env, config = "") {
    const stage = new Stage();
    stage.relay = (await stage.order({ do: "relay", config, env })).url;
    stage.host = await stage.addHost("laptop");
    return stage;
  }

  async order(order) {
    assert.ok(this.#child.stdin.writable, "the stage has been stopped");
    this.#child.stdin.write(`${JSON.stringify(order)}\n`);
    const { value } = await this.#replies.next();
    assert.ok(value, `the stage ended at "${order.do}"`);
    return JSON.parse(value);
  }

  async addHost(name) {
    const { host, ...paths } = await this.order({ do: "host", name });
    writeFileSync(`${paths.home}/config.toml`, 'push_delay = "0s"\n');
    // Without one, the host would not expect to see what becomes of an answer.
    mkdirSync(dirname(paths.transcript), { recursive: true });
    writeFileSync(paths.transcript, "");
    const order = (order) => this.order(order);
    const { process } = await order({ do: "follower", host });
    return new Host(order, host, paths, new PlayedMod(order, process));
  }

  async invite() {
    const { process } = await this.order({ do: "start", args: ["relay", "invite"] });
    return firstLine(() => this.order({ do: "process", process }));
  }

  killRelay() {
    return this.order({ do: "kill_relay" });
  }

  restartRelay() {
    return this.order({ do: "restart_relay" });
  }

  async stop() {
    this.#child.stdin.end();
    await this.#ended;
  }
}

class Host {
  #pairing;

  constructor(order, number, paths, mod) {
    Object.assign(this, { order, number, ...paths, mod });
  }

  takesReplies() {
    appendFileSync(`${this.home}/config.toml`, "replies = true\n");
  }

  /** From now on, nobody counts as being at this computer's keyboard. */
  userLeaves() {
    appendFileSync(`${this.home}/config.toml`, 'present_for = "0s"\n');
  }

  /** Runs `wristpass` to its end. */
  async run(...args) {
    return (await this.#start({ do: "start", args })).finish();
  }

  async pairingLink() {
    this.#pairing = await this.#start({ do: "start", args: ["pair", "--web"] });
    return firstLine(this.#pairing.state);
  }

  /** Interrupts the `pair` that printed the last link. */
  stopPairing() {
    const { process, finish } = this.#pairing;
    return this.order({ do: "terminate", process }).then(finish);
  }

  /** Pairs one more device, more cheaply than a browser. */
  async pairTerminal(name) {
    const join = ["inbox", "join", "--same-account", "--name", name];
    const { code, stderr } = await this.run(...join, await this.pairingLink());
    assert.equal(code, 0, stderr);
  }

  /**
   * Starts the hook, on a permission request unless `fields` name another event. The agent is seen to
   * act on its decision at once, or with `obeys` off, only as the test says through `settle`.
   */
  async hook(fields, { obeys = true } = {}) {
    const event = { hook_event_name: "PermissionRequest", session_id: randomUUID(), ...fields };
    const settle = event.hook_event_name === "PermissionRequest" && (await this.mod.ask(event));
    const { process, state, finish } = await this.#start({ do: "hook", event });
    // It fails once the test has ended, if the hook still waits then.
    if (settle && obeys) obey(state, settle).catch(() => {});
    return {
      settle,
      /** What it printed for Claude Code, once it has exited. */
      async decision() {
        const { code, stdout, stderr } = await finish();
        assert.equal(code, 0, stderr);
        return decisionIn(stdout);
      },
      /** All that it printed for Claude Code, once it has exited. */
      output: async () => JSON.parse((await finish()).stdout).hookSpecificOutput,
      /** As Esc at the terminal does. */
      interrupt: () => this.order({ do: "terminate", process }).then(finish),
    };
  }

  /** Starts Claude Code in a terminal, with a model that makes these calls, one after the other. */
  claude(calls, ...args) {
    return this.claudeWith({ GOGO: turnsOf(calls) }, ...args);
  }

  /** The same, with the model's turns for each text that it may be sent. `GOGO` is the first prompt. */
  claudeWith(script, ...args) {
    return this.agent({ do: "claude", script, args: ["GOGO", ...args] });
  }

  /** Starts a real agent, by one of the stage's orders. Only Claude Code's terminal takes keys. */
  async agent(order) {
    const { session } = await this.order({ ...order, host: this.number });
    const press = (...keys) => this.order({ do: "session", session, keys });
    return {
      press,
      shows: (text) => eventually(async () => assert.match((await press()).screen, text)),
      /** Waits for the model to get a message with exactly these words. */
      isTold: (words) =>
        eventually(async () => {
          const text = JSON.stringify(words).slice(1, -1);
          const wasTold = await this.order({ do: "was_told", session, text });
          assert.ok(wasTold, order.do === "claude" ? (await press()).screen : words);
        }),
      /** What the model was told of the call at this position. */
      result: (at) =>
        eventually(async () => {
          const { results, screen } = await press();
          assert.ok(results[`toolu_${at}`], screen);
          return JSON.stringify(results[`toolu_${at}`].content);
        }),
    };
  }

  async #start(order) {
    const { process } = await this.order({ ...order, host: this.number });
    const state = () => this.order({ do: "process", process });
    const finish = () =>
      eventually(async () => {
        const now = await state();
        assert.notEqual(now.code, null, `still running: ${now.stdout}${now.stderr}`);
        return now;
      });
    return { process, state, finish };
  }
}

/** Waits for the first line that a process prints. */
const firstLine = (state) => eventually(async () => /^(.+)\n/.exec((await state()).stdout)[1]);

const decisionIn = (stdout) => JSON.parse(stdout || "{}").hookSpecificOutput?.decision;

/** Settles a call as its hook decides, if that does. */
async function obey(state, settle) {
  let now;
  while ((now = await state()).code === null) await pause(40);
  const decision = decisionIn(now.stdout);
  if (decision) await settle(decision);
}
