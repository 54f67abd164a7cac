import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { Unverified } from "../../../server/web/protocol/envelope.js";
import { parseLink } from "../../../server/web/protocol/link.js";
import {
  pairingId,
  readOffer,
  readWelcome,
  writeJoin,
} from "../../../server/web/protocol/pairing.js";
import { channel, hostKeys, vectors } from "./vectors.js";

const { pairing, host } = vectors;
const home = `${pairing.relay}/`;
const link = { host: host.id, secret: pairing.secret };

test("a link survives being pasted", () => {
  const text = pairing.browser_link;
  for (const pasted of [
    text,
    ` <${text}>\r\n`,
    `\ufeff'${text}' `,
    text.replace(/^\w+:\/\//, ""),
    `${text.replace("https://relay", "Https://Relay")}.`,
    `“${text}”!\u200e`,
    `(${text}%E2%80%9D),`,
    `${text.slice(0, 60)}\r\n  ${text.slice(60)}`,
  ]) {
    assert.deepEqual(parseLink(pasted, home), link);
  }
});

test("a link that is cut, or meant for something else, is named and never repeated", () => {
  for (const [pasted, remedy] of [
    [pairing.browser_link.slice(0, -1), /Copy all of the line/],
    ["", /Copy all of the line/],
    [pairing.app_link, /wristpass pair --web/],
    [pairing.invite_link, /wristpass setup/],
    [pairing.browser_link.replace("/wristpass/", "/"), /another address/],
    [pairing.browser_link.replace(".com", ".com.example.net"), /another address/],
  ]) {
    const named = ({ message }) => remedy.test(message) && !/[\da-f]{16}/.test(message);
    assert.throws(() => parseLink(pasted, home), named);
  }
});

test("the offer gives the host's name and keys", async () => {
  assert.equal(await pairingId(link), pairing.id);
  const expected = { id: host.id, name: "laptop", keys: host.public };
  assert.deepEqual(await readOffer(link, pairing.offer.vouched), expected);
});

test("an offer is refused under another secret, for another host, or with another MAC", async () => {
  const offer = pairing.offer.vouched;
  await assert.rejects(readOffer({ ...link, secret: "1".repeat(32) }, offer), Unverified);
  await assert.rejects(readOffer({ ...link, host: "1".repeat(32) }, offer), Unverified);
  await assert.rejects(readOffer(link, { ...offer, mac: pairing.join.vouched.mac }), Unverified);
});

test("a join is vouched for, and carries this browser's name and keys", async () => {
  const { message, mac } = await writeJoin(link, channel(pairing.id), " Zoë's 電話\n");
  const hmac = createHmac("sha256", Buffer.from(pairing.secret, "hex"));
  assert.equal(mac, hmac.update(`wristpass/v1/join:${message}`).digest("hex"));
  const { header, payload } = await hostKeys.open(message);
  const reference = await hostKeys.open(pairing.join.vouched.message);
  Object.assign(reference.payload.devices[0], { name: "Zoë's 電話", kind: "browser" });
  assert.deepEqual([header, payload], [reference.header, reference.payload]);
});

test("a name that the host would refuse is refused before the link is used", async () => {
  for (const name of [
    "",
    " ",
    "a\nb",
    "a\u202eb",
    "a\u2028b",
    "\u200b",
    "a\u{e0041}",
    "x".repeat(65),
  ]) {
    await assert.rejects(writeJoin(link, channel(pairing.id), name), /1 to 64 visible/);
  }
});

test("a name with any kind of space, or the marks that a keyboard adds, is taken", async () => {
  for (const name of ["a\u00a0b\u202fc", "گوشی\u200cام", "\u200fטלפון", "👩‍💻 ❤️"]) {
    const { message } = await writeJoin(link, channel(pairing.id), name);
    assert.equal((await hostKeys.open(message)).payload.devices[0].name, name);
  }
});

test("the welcome gives the name that the host chose", async () => {
  assert.equal(await readWelcome(channel(pairing.id), pairing.welcome.sealed), "iPhone 2");
});
