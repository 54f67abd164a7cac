// A day of random use, in two tabs and on notifications. SEED picks the day, and STEPS its length:
//
//   SEED=7 STEPS=200 scripts/isolated node --test tests/web/browser/random-day.test.js
//
// A seed fixes the choices, and not how they interleave with the relay and the host.

import { test } from "node:test";
import { RandomDay } from "../rig/random-day.js";
import { pairedScene } from "../rig/scene.js";

const [seed, steps] = [Number(process.env.SEED ?? 1), Number(process.env.STEPS ?? 20)];

test(`after a random day, the history is the host's log, and no text is lost (seed ${seed})`, async (t) => {
  const day = await RandomDay.start(await pairedScene(t, { proxied: true }), seed);
  try {
    for (let step = 0; step < steps; step++) await day.step();
    await day.end();
    await day.checkHistory();
    await day.checkTexts();
  } finally {
    t.diagnostic(day.summary);
  }
});
