// The three pairing messages. The link's secret vouches for the offer and the join, so the relay
// can swap neither side's keys.

import { fromHex, hex, utf8 } from "./bytes.js";
import { Unverified, peek, verify } from "./envelope.js";
import { hmac } from "./hash.js";
import { fingerprint } from "./keys.js";

/** @import { Channel } from "./envelope.js" */
/** @import { Host, PublicKeys } from "./keys.js" */
/** @import { Link } from "./link.js" */
/** @typedef {{ message: string, mac: string }} Vouched */

const MAX_NAME_CHARS = 64;
const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/u;
/** The host keeps these where an emoji or a word needs them, and drops them elsewhere. */
const MARKS = /[\xad\u061c\u200b-\u200f\u2060\u2066-\u2069\ufeff]|[\ufe00-\ufe0f]/gu;

/** @param {Link} link */
export const pairingId = async (link) => (await mac(link, "id", "")).slice(0, 32);

/**
 * @param {Link} link
 * @param {Vouched} offer
 * @returns {Promise<Host>}
 */
export async function readOffer(link, offer) {
  if (offer.mac !== (await mac(link, "offer", offer.message))) throw new Unverified();
  const keys = /** @type {PublicKeys} */ (peek(offer.message).keys);
  if ((await fingerprint(keys)) !== link.host) throw new Unverified();
  const address = { host: link.host, request: await pairingId(link), recipient: link.host };
  const fields = await verify(offer.message, "wristpass-offer", address, keys);
  return { id: link.host, name: /** @type {{ name: string }} */ (fields).name, keys };
}

/**
 * @param {Link} link
 * @param {Channel} channel
 * @param {string} typedName
 * @returns {Promise<Vouched>}
 */
export async function writeJoin(link, channel, typedName) {
  const name = typedName.trim();
  const letters = name.replace(MARKS, "").trim();
  if (!letters || [...name].length > MAX_NAME_CHARS || HIDDEN.test(withoutFlags(letters))) {
    throw new Error(`Give this device a name of 1 to ${MAX_NAME_CHARS} visible characters.`);
  }
  const { id, keys } = channel.me;
  const devices = [{ id, name, kind: "browser", keys }];
  const { sealed } = await channel.write("wristpass-join", { devices });
  return { message: sealed, mac: await mac(link, "join", sealed) };
}

/**
 * @param {Channel} channel
 * @param {string} sealed
 * @returns {Promise<string>} The name under which the host saved this device.
 */
export async function readWelcome(channel, sealed) {
  const { devices } = /** @type {{ devices: { id: string, name: string }[] }} */ (
    await channel.read("wristpass-welcome", sealed)
  );
  const mine = devices.find(({ id }) => id === channel.me.id);
  if (!mine) throw new Unverified();
  return mine.name;
}

/**
 * The flags of England, Scotland and Wales are spelt in tags, which hide nothing there.
 *
 * @param {string} text
 */
function withoutFlags(text) {
  // Safari has the list of them only from version 17.
  if (!("unicodeSets" in RegExp.prototype)) return text;
  return text.replace(new RegExp("\\p{RGI_Emoji_Tag_Sequence}", "gv"), "");
}

/**
 * @param {Link} link
 * @param {string} purpose
 * @param {string} text
 */
const mac = async (link, purpose, text) =>
  hex(await hmac(fromHex(link.secret), utf8(`wristpass/v1/${purpose}:${text}`)));
