// Claude Code's mod, played for the hooks that have no real Claude Code behind them. It trades lines
// of JSON with the host's follower.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { eventually } from "./waiting.js";

export class PlayedMod {
  #messagesTaken = 0;

  constructor(order, process) {
    Object.assign(this, { order, process });
  }

  report(news) {
    return this.order({ do: "send", process: this.process, line: JSON.stringify(news) });
  }

  /** A call asks for permission. Gives the function that settles it by a hook's decision. */
  async ask({ tool_name: tool, tool_input: input, agent_id: subagent }) {
    const call = { id: randomUUID(), tool, subject: input.command ?? input.file_path };
    await this.report({ type: "asked", ...call, subagent, input });
    const ran = { type: "ran", ...call, has_asked: true };
    return ({ behavior, message: text }) =>
      this.report(behavior === "allow" ? ran : { type: "refused", ...call, text });
  }

  /** Waits for the next message for the agent, takes or refuses it, and gives its text. */
  async takeMessage({ refusal } = {}) {
    const number = ++this.#messagesTaken;
    const { text } = await eventually(
      async () => (await this.#message(number)) ?? assert.fail("No message came"),
    );
    await this.report({ type: "submitted", message: number, refusal });
    return text;
  }

  /** Takes the messages that have come by now, and gives their texts. */
  async takeMessages() {
    const texts = [];
    while (await this.#message(this.#messagesTaken + 1)) texts.push(await this.takeMessage());
    return texts;
  }

  async #message(number) {
    const { stdout } = await this.order({ do: "process", process: this.process });
    const orders = stdout.split("\n").filter(Boolean).map(JSON.parse);
    return orders.find(({ message }) => message === number);
  }
}
