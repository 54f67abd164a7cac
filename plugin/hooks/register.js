// Claude Code's witness. It tells Wristpass's follower what runs and what becomes of each call, shows
// which prompts wait behind the scenes, and passes on a verified message or stop.
//
// It allows nothing. Short of a stop, every handler returns what Claude Code gave it, and none waits
// for the follower. The two trade lines of JSON, which `witness/reports.rs` and `witness/link.rs` describe.

import { argv } from "./command.js";

/** @typedef {import("claude-code").EngineInterface} Engine */
/** @typedef {import("claude-code").RenderElement} Element */
/** @typedef {{ key: string, text: string }} Row A prompt whose dialog is kept off the screen. */
/** @typedef {{ message: number, text: string, call?: string }} Message A note names its call. */
/** @typedef {{ rows: Row[] } | Message | { stop: number }} Order */
/** @typedef {Awaited<ReturnType<Engine["process"]["open"]>>["token"]} Child */
/** @typedef {{ tool: string, subject?: string }} About */

/** The fields that say best what a call is about. */
const TELLING_FIELDS = ["command", "file_path", "url", "query", "path", "pattern", "description"];
const COMMAND_TOOLS = ["Bash", "PowerShell"];
const MAX_SUBJECT_CHARS = 4000;
const MAX_OUTPUT_CHARS = 16_000;
/** Claude Code has refused a message by then, unless a hook does so when the turn takes it in. */
const QUEUED_AFTER_MS = 300;
const CALLS_END_WITHIN_MS = 3000;
/** A send for each call that asks nothing would slow it, so their reports are gathered this long. */
const GATHER_FOR_MS = 500;
const STOPPED = { deny: "The user has stopped this." };

/** @type {Row[]} */
let rows = [];
/** @type {string | undefined} */
let mode;
/** @type {Map<string | undefined, string>} The id of each running turn, by that of its subagent. */
const turns = new Map();
/** @type {Set<string>} The ids of the calls that have asked, and have not ended. */
const asked = new Set();
/** @type {Map<string, () => void>} What cuts each running call short, by its id. */
const running = new Map();
/** @type {Set<string>} The ids of the running calls that start a subagent. */
const delegated = new Set();
/** @type {Map<string, (runs: boolean) => void>} What passes a note on or drops it, by its call's id. */
const notes = new Map();
/** @type {Set<Promise<unknown>>} The messages that wait for the turn's next step. */
const queued = new Set();
/** @type {Promise<void> | undefined} Set during a stop. It never rejects. */
let stopping;
/** @type {Set<string>} The stopped subagents, whose ends must not wake the model. */
const silenced = new Set();

/** @type {Child | undefined} */
let follower;
/** @type {object[]} */
const unsent = [];
let hasUrgentNews = false;
let wakeSender = () => {};

/** @param {object} news */
function report(news, isUrgent = true) {
  unsent.push(news);
  hasUrgentNews ||= isUrgent;
  if (isUrgent || unsent.length === 1) wakeSender();
}

function nextWake() {
  return new Promise((resolve) => (wakeSender = () => resolve(undefined)));
}

/**
 * A cut can split a character, and the follower can't read a line that has half of one.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\uFFFD") : value;
}

/**
 * Sends the reports in order. A handler can't do that itself, since its `$` stops working when its
 * turn is interrupted.
 * @param {Engine} $
 */
async function sendReports($) {
  for (;;) {
    if (unsent.length === 0) await nextWake();
    if (!hasUrgentNews)
      await Promise.race([nextWake(), $.clock.sleep(GATHER_FOR_MS).catch(String)]);
    hasUrgentNews = false;
    const batch = unsent.splice(0);
    try {
      if (!follower) {
        follower = (await $.process.open({ argv })).token;
        void listen($, follower).catch(() => {});
        // It may be the successor of one that knew all this.
        report({ type: "mode", mode });
        for (const subagent of turns.keys()) report({ type: "turn_started", subagent });
      }
      const text = batch.map((news) => `${JSON.stringify(news, wellFormed)}\n`).join("");
      await $.process.send({ token: follower, text });
    } catch {
      // Prompts reach the devices without a follower.
    }
  }
}

/**
 * @param {Engine} $
 * @param {Child} token
 */
async function listen($, token) {
  let unfinished = "";
  for (;;) {
    const piece = await $.process.read({ token });
    if ("exit" in piece) {
      // One that exits with 0 isn't wanted. Any other is replaced at the next report.
      if (piece.exit.code !== 0) follower = undefined;
      rows = [];
      return $.ui.invalidate("ui.render");
    }
    if (piece.stream !== "stdout" || !("text" in piece)) continue;
    const lines = (unfinished + piece.text).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) void obey($, JSON.parse(line));
  }
}

/**
 * @param {Engine} $
 * @param {Order} order
 */
async function obey($, order) {
  if ("rows" in order) {
    rows = order.rows;
    $.ui.invalidate("ui.render");
    report({ type: "shown" });
    return;
  }
  let refusal;
  try {
    refusal = await ("stop" in order ? stop($) : submit($, order));
  } catch (error) {
    refusal = String(error);
  }
  if ("stop" in order) report({ type: "stopped", stop: order.stop, refusal });
  else report({ type: "submitted", message: order.message, refusal });
}

/**
 * Returns once Claude Code has the message, or with its reason for refusing it.
 * @param {Engine} $
 * @param {Message} message
 */
async function submit($, { text, call }) {
  if (call && !(await startsToRun(call))) return "its call has not started";
  const entering = $.prompt.submit({ text, asUser: true, wait: false }).then(({ drop }) => drop);
  if (!turns.has(undefined)) return entering;

  const settled = entering.catch(String).finally(() => queued.delete(settled));
  queued.add(settled);
  const refusal = await Promise.race([settled, $.clock.sleep(QUEUED_AFTER_MS)]);
  if (refusal) return refusal;
  // Esc empties the queue without a word, and the device has been told by then that this arrived.
  void settled.then((why) => why && $.ui.log(`This message from your device was dropped: ${text}`));
}

/**
 * @param {string} call
 * @returns {Promise<boolean>} False too if it had started or ended already.
 */
async function startsToRun(call) {
  if (!asked.has(call) || running.has(call) || delegated.has(call)) return false;
  return new Promise((resolve) => notes.set(call, resolve));
}

/** @param {Engine} $ */
async function stop($) {
  for (;;) {
    const work = endAllWork($);
    stopping = work.catch(() => {}).then(() => (stopping = undefined));
    await stopping;
    await work;
    if (queued.size === 0) return;
    // A message that was sent before the stop starts the next turn, which is stopped as well.
    await Promise.race(queued);
  }
}

/** @param {Engine} $ */
async function endAllWork($) {
  // An abort would move a running command to the background, and its end would wake the model.
  for (const cutShort of running.values()) cutShort();
  const deadline = (await $.clock.now()) + CALLS_END_WITHIN_MS;
  while (running.size > 0 && (await $.clock.now()) < deadline) await $.clock.sleep(10);
  const turnId = turns.get(undefined);
  // The turn may end by itself at this very moment.
  if (turnId) await $.turn.abort({ turnId }).catch(() => {});
  for (const { id, kind, taskStatus } of await $.agent.list()) {
    if (kind !== "local_agent" || taskStatus !== "running") continue;
    silenced.add(id);
    await $.tool.call({ tool: "TaskStop", task_id: id });
  }
}

/**
 * @param {string} tool
 * @param {unknown} input
 * @returns {About}
 */
function about(tool, input) {
  const values = TELLING_FIELDS.map((field) => Object(input)[field]);
  const subject = values.find((value) => typeof value === "string");
  return { tool, subject: subject?.slice(0, MAX_SUBJECT_CHARS) };
}

/**
 * What a card shows of a command's end. Another call's result may be a file's content.
 * @param {{ result?: unknown, text?: string, isError?: boolean }} end
 */
function outputOf({ result, text, isError }) {
  const { stdout, isImage, persistedOutputPath, returnCodeInterpretation } = Object(result);
  return {
    text: (isError ? text : isImage ? "" : stdout)?.slice(-MAX_OUTPUT_CHARS),
    file: persistedOutputPath,
    is_excused: Boolean(returnCodeInterpretation),
  };
}

/** @param {import("claude-code").On} on */
export const register = (on) => {
  on("session.start", ($, event, next) => {
    report({ type: "loaded" });
    void sendReports($);
    $.state.get({ plugin: "engine", key: "mode" }).then(
      ({ value }) => report({ type: "mode", mode: (mode ??= value) }),
      // The follower then goes by what hooks have said.
      () => {},
    );
    return next(event);
  });

  on("session.state", ($, event, next) => {
    report({ type: "state", status: event.status });
    return next(event);
  });

  on("state.set", { plugin: "engine", key: "mode" }, ($, event, next) => {
    report({ type: "mode", mode: (mode = event.value) });
    return next(event);
  });

  on("turn.start", ($, event, next) => {
    turns.set(event.agentId, event.turnId);
    report({ type: "turn_started", subagent: event.agentId });
    return next(event);
  });

  on("turn.complete", ($, event, next) => {
    if (turns.get(event.agentId) === event.turnId) turns.delete(event.agentId);
    report({ type: event.isAborted ? "interrupted" : "turn_completed", subagent: event.agentId });
    return next(event);
  });

  on("prompt.submit", { origin: { kind: "task-notification" } }, ($, event, next) => {
    const task = /<task-id>(.*?)<\/task-id>/.exec(event.text)?.[1];
    return task && silenced.delete(task) ? { drop: "Stopped from Wristpass" } : next(event);
  });

  on("tool.check", async ($, event, next) => {
    const verdict = await next(event);
    const { tool_use_id: id, agentId: subagent, tool, input } = event;
    if (verdict.decision === "ask" && id) {
      asked.add(id);
      report({ type: "asked", id, subagent, input, ...about(tool, input) });
    }
    return verdict;
  });

  on("tool.run", ($, event, next) => {
    if (stopping) return STOPPED;
    const { tool_use_id: id, tool } = event;
    notes.get(id)?.(true);
    const hasAsked = asked.has(id);
    report({ type: "ran", id, has_asked: hasAsked, ...about(tool, event) }, hasAsked);
    // A subagent in the foreground ends with the turn, once its own calls have.
    if (tool === "Agent") {
      delegated.add(id);
      return next(event);
    }
    return Promise.race([
      next(event),
      new Promise((resolve) => running.set(id, () => resolve(STOPPED))),
    ]);
  });

  on("tool.call", async ($, event, next) => {
    const { tool_use_id: id, tool } = event;
    let end;
    try {
      return (end = await next(event));
    } finally {
      const hasAsked = asked.delete(id);
      notes.get(id)?.(false);
      notes.delete(id);
      if (running.delete(id) || delegated.delete(id)) {
        const { backgroundTaskId, isAsync, interrupted } = Object(end?.result);
        const ended = {
          type: "ended",
          id,
          goes_on: Boolean(backgroundTaskId || isAsync || tool === "Monitor"),
          has_failed: !end || "deny" in end || Boolean(end.isError),
          was_cut_short: Boolean(stopping || interrupted || next.signal.aborted),
          output: end && hasAsked && COMMAND_TOOLS.includes(tool) ? outputOf(end) : undefined,
        };
        report(ended, hasAsked);
      } else if (hasAsked) {
        report({ type: "refused", id, text: end?.deny ?? end?.text, ...about(tool, event) });
      }
      // Given its result, the model would go on before the stop is through.
      if (stopping) await stopping;
    }
  });

  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    if (rows.length === 0) return next(event);
    const { Box, Button } = $.ui.resolve(event);
    const buttons = rows.map(({ key, text }, index) =>
      h(Button, {
        key,
        label: text,
        plain: true,
        hotkey: String(index + 1),
        onPress: () => report({ type: "pressed", key }),
      }),
    );
    return /** @type {Element} */ (h(Box, { flexDirection: "column" }, ...buttons));
  });
};
