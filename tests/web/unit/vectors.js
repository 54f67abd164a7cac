// The shared vectors, with their device as this app would hold it: in non-extractable keys.

import { readFileSync } from "node:fs";
import { Channel } from "../../../server/web/protocol/envelope.js";
import { HostKeys } from "../rig/host-keys.js";

const read = (name) =>
  JSON.parse(readFileSync(new URL(`../../fixtures/vectors/${name}`, import.meta.url), "utf8"));
export const [vectors, sessionVectors] = ["protocol.json", "sessions.json"].map(read);
export const formCases = read("forms.json");

/**
 * @param {{ secret: Record<string, string>, public: Record<string, string> }} party
 * @param {"sign" | "agree"} use
 */
function secretKey(party, use) {
  const point = Buffer.from(party.public[use], "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((n) => n.toString("base64url"));
  const jwk = { kty: "EC", crv: "P-256", x, y, d: party.secret[use] };
  const [name, usage] = use === "sign" ? ["ECDSA", "sign"] : ["ECDH", "deriveBits"];
  return crypto.subtle.importKey("jwk", jwk, { name, namedCurve: "P-256" }, false, [usage]);
}

const { device, host } = vectors;
const secret = { sign: await secretKey(device, "sign"), agree: await secretKey(device, "agree") };
const me = { id: device.id, token: device.token, keys: device.public, secret };

export const hostKeys = new HostKeys(host.secret, me);

/** @param {string} [request] */
export const channel = (request = vectors.request) =>
  new Channel(me, { id: host.id, name: "laptop", keys: host.public }, request);
