// Pairing links, as opened or pasted. No error repeats a link: it holds a secret.

/** @typedef {{ host: string, secret: string }} Link */

/** What mail, chat, shells and sentences put around a link, which itself begins and ends otherwise. */
const WRAPPING = /^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu;

/**
 * @param {string} pasted It may have been broken into lines, or given a capital by a keyboard.
 * @param {string} home Where this app is served, with its closing slash.
 * @returns {Link}
 */
export function parseLink(pasted, home) {
  const text = pasted.replace(WRAPPING, "").replace(/\s/g, "");
  if (/^wristpass:\/\//i.test(text)) {
    throw new Error("This link is for the iPhone app. Run `wristpass pair --web` for a browser's.");
  }
  if (text.includes("/#invite/")) {
    throw new Error("This is an invite, which enrols a computer. Give it to `wristpass setup`.");
  }
  // An address bar has percent-encoded some of what followed the link.
  const parts = /^(.+\/)#pair\/([\da-f]{32})\/([\da-f]{32})(%[\dA-F]{2}|\W)*$/.exec(text);
  const [, relay, host, secret] = parts ?? [];
  if (!relay || !host || !secret) {
    throw new Error(
      "This is not a whole pairing link. Copy all of the line that `wristpass pair --web` printed.",
    );
  }
  if (!isSameAddress(relay, home)) {
    throw new Error(
      "This link is for a relay at another address. Open it in the browser, and that relay will " +
        "serve an app of its own.",
    );
  }
  return { host, secret };
}

/**
 * @param {string} written An address bar, and some chat apps, leave its scheme out.
 * @param {string} home
 */
function isSameAddress(written, home) {
  const whole = written.includes("://") ? written : `${new URL(home).protocol}//${written}`;
  try {
    return new URL(whole).href === home;
  } catch {
    return false;
  }
}
