// How soon the app can be used on a CPU that is slowed four times. After `tests/web/run`:
//
//     scripts/isolated node tests/web/benchmark.js [inbox|sessions|command|diff]
//
// inbox      with 200 requests in its history and 20 waiting
// sessions   with 50 sessions on 5 hosts, each with a real follower
// command    a command's card, as a tap on its notification opens it, with round trips of 200 ms
// diff       the same for a diff of 200 KB

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { loadavg } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { NPM_TEST, bash, edit, write } from "./rig/calls.js";
import { pairedScene } from "./rig/scene.js";
import { becomes } from "./rig/waiting.js";

const [HISTORY, WAITING, HOSTS, SESSIONS, OPENINGS] = [200, 20, 5, 50, 5];
const ROUND_TRIP_MS = 200;

/**
 * Runs in the page. For each goal in turn, it notes when the page has been painted with so many
 * elements of that kind.
 */
function timeOpening(goals) {
  const nextFrame = () => new Promise(requestAnimationFrame);
  window.opening = (async () => {
    const times = {};
    let isPainted = false;
    for (const [name, [selector, count]] of Object.entries(goals)) {
      while (document.querySelectorAll(selector).length < count) {
        isPainted = false;
        await nextFrame();
      }
      if (!isPainted) await nextFrame();
      isPainted = true;
      times[name] = performance.now();
    }
    return times;
  })();
}

/** `thread` is the page's own processor time, which other work on the machine doesn't add to. */
async function open(phone, prepare, rate) {
  const { devtools, page } = phone;
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: 1 });
  await phone.pocket();
  const app = await prepare();
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await devtools.send("Emulation.setCPUThrottlingRate", { rate });
  await page.goto(app);
  const moments = await page.evaluate(() => window.opening);
  const { metrics } = await devtools.send("Performance.getMetrics");
  await devtools.send("Performance.disable");
  return { moments, thread: 1000 * metrics.find(({ name }) => name === "TaskDuration").value };
}

/** `prepare` runs before each opening, with the app closed, and gives the address to open. */
async function report(phone, goals, prepare) {
  const app = phone.page.url();
  prepare ??= () => app;
  await phone.context.addInitScript(timeOpening, goals);
  const openings = [];
  while (openings.length < OPENINGS) {
    const [{ moments }, { thread }] = [
      await open(phone, prepare, 4),
      await open(phone, prepare, 1),
    ];
    openings.push({ ...moments, "Page's thread, not slowed": thread });
  }
  for (const name of Object.keys(openings[0])) {
    const sorted = openings.map((times) => Math.round(times[name])).sort((a, b) => a - b);
    console.log(`${name}: median ${sorted[(OPENINGS - 1) / 2]} ms, of ${sorted.join(", ")}`);
  }
  console.log(`Load average: ${loadavg()[0].toFixed(1)}`);
}

async function inbox({ host, phone }) {
  phone.push.held = [];
  const lines = (word) =>
    Array.from({ length: 30 }, (_, n) => `const ${word}${n} = ${n};`).join("\n");
  const call = (n) =>
    n % 2 ? bash(`npm test -- ${n}`) : edit(`${host.project}/${n}.js`, lines("old"), lines("new"));
  for (let made = 0; made < HISTORY + WAITING; made += WAITING) {
    await becomes(() => phone.rows("Waiting").count(), 0);
    const hooks = [];
    for (let n = made; n < made + WAITING; n++) hooks.push(await host.hook(call(n)));
    await phone.sees(new RegExp(`^${WAITING} waiting$`));
    if (made < HISTORY) for (const hook of hooks) await hook.interrupt();
  }
  const stored = async () =>
    (await (await import("./device/store.js")).store.contents.all()).length;
  await becomes(() => phone.page.evaluate(stored), HISTORY + WAITING);
  await report(phone, {
    "Rows painted": [".waiting a", WAITING],
    "Rows take a tap": [".waiting a:not([data-settling])", WAITING],
  });
}

async function sessions({ stage, host, phone, newLink }) {
  const hosts = [host];
  while (hosts.length < HOSTS) {
    hosts.push(await stage.addHost(`computer-${hosts.length}`));
    await phone.pair(await newLink(hosts.at(-1)), { takesQuickAllow: false });
  }
  for (let made = 0; made < SESSIONS; made++) {
    await stage.order({ do: "busy_agent", host: hosts[made % HOSTS].number });
  }
  await phone.tap("Sessions");
  await phone.sees(`${SESSIONS} sessions on ${HOSTS} computers`);
  await report(phone, {
    "Sessions painted": [".sessions li", SESSIONS],
    "All shown as current": [".sessions .is-working", SESSIONS],
  });
}

/** Each opening is of a new request, whose card the app has yet to fetch. */
async function card({ host, phone, proxy }, call) {
  const app = phone.page.url().split("#")[0];
  proxy.before = (path) => path.startsWith("/v1/") && pause(ROUND_TRIP_MS);
  let hook;
  async function ask() {
    await hook?.interrupt();
    phone.push.held = [];
    hook = await host.hook(call);
    await becomes(() => phone.push.held.length, 1);
    const { host: id, request } = JSON.parse(phone.push.held[0]);
    return `${app}#card/${id}/${request}`;
  }
  const goals = {
    "Card painted": [".dock .primary", 1],
    "Allow takes a tap": [".dock:not(.held) .primary:not([data-settling])", 1],
  };
  await report(phone, goals, ask);
}

const command = (set) => card(set, NPM_TEST);

/** It changes a word in every fourth line of a file. */
function diff(set) {
  const path = `${set.host.project}/prices.js`;
  const line = (n, name) => `  const price${n} = ${name}(items[${n}], { round: true });\n`;
  const file = (name) => Array.from({ length: 3000 }, (_, n) => line(n, n % 4 ? "net" : name));
  writeFileSync(path, file("net").join(""));
  return card(set, write(path, file("gross").join("")));
}

const PARTS = { inbox, sessions, command, diff };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  assert.ok(
    name in PARTS,
    `There is no part "${name}". Name one of ${Object.keys(PARTS).join(", ")}.`,
  );
  const cleanUps = [];
  try {
    const options = ["command", "diff"].includes(name) ? { proxied: true } : {};
    console.log(`\n${name}`);
    await PARTS[name](await pairedScene({ after: (cleanUp) => cleanUps.push(cleanUp) }, options));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
