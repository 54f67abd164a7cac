// What a browser test starts from: a relay, a host, a push service and a phone, all its own.

import assert from "node:assert/strict";
import { Phone } from "./phone.js";
import { ReverseProxy } from "./proxy.js";
import { PushService } from "./push-service.js";
import { sourceApp } from "./source-app.js";
import { Stage } from "./stage.js";

const FROM_SOURCE = Boolean(process.env.FROM_SOURCE);

/**
 * Gives a function that makes a part the test's own, to be stopped at its end. The test then fails if
 * the push service refused a push, or a page threw or broke its policy.
 */
export function owner(t) {
  const parts = [];
  t.after(async () => {
    for (const part of parts.toReversed()) await part.stop();
    assert.deepEqual(
      parts.flatMap(({ faults = [] }) => faults),
      [],
    );
  });
  return async (starting) => parts[parts.push(await starting) - 1];
}

/**
 * With `proxied`, phones reach the relay through `proxy`, which `http2` makes speak HTTP/2.
 * `relayConfig` is TOML. The other options are the phone's.
 */
export async function scene(
  t,
  { proxied = FROM_SOURCE, http2 = false, relayConfig, ...options } = {},
) {
  const own = owner(t);
  const pushService = await own(PushService.start());
  const stage = await own(Stage.start(pushService.variables, relayConfig));
  const proxy = proxied ? await own(ReverseProxy.start(stage.relay, { http2 })) : undefined;
  if (FROM_SOURCE && proxy) proxy.standIn = await sourceApp(stage.relay);
  const addPhone = (options) => own(Phone.start(pushService, options));
  const newLink = async (host = stage.host) =>
    (await host.pairingLink()).replace(stage.relay, proxy?.url ?? stage.relay);
  const phone = await addPhone(options);
  return { stage, host: stage.host, pushService, proxy, phone, addPhone, newLink };
}

export async function pairedScene(t, { takesQuickAllow, ...options } = {}) {
  const set = await scene(t, options);
  await set.phone.pair(await set.newLink(), { takesQuickAllow });
  return set;
}
