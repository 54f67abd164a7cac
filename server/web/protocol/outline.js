// A long request's layout comes as an outline, which points into the card's own blocks for its text.

import { fromUtf8, utf8 } from "./bytes.js";

/** @import { Block } from "./card.js" */

/**
 * @param {any} outline
 * @param {Block[]} blocks
 * @returns {unknown} Its parts, still to be checked. Nothing if it is no outline of these blocks.
 */
export function partsOf(outline, blocks) {
  try {
    return walk(outline, utf8(blocks.map(({ text }) => text).join("\n")));
  } catch {
    return undefined;
  }
}

/**
 * @param {{ steps: any[], walk: number[] }} outline
 * @param {Uint8Array<ArrayBuffer>} source
 */
function walk({ steps, walk }, source) {
  /** @type {any[]} */
  const parts = [];
  /** @type {unknown[]} Those of whatever was started last. */
  let spans = [];
  let [at, lastNumber] = [0, 0];
  for (let pair = 0; pair < walk.length; pair += 2) {
    const { starts, skip = 0, text: written, styles } = steps[walk[pair] ?? -1];
    const from = at + skip;
    at = from + (walk[pair + 1] ?? NaN);
    if (!(from >= 0 && from <= at && at <= source.length)) return undefined;
    /** @type {string} */
    const text = written ?? fromUtf8(source.subarray(from, at));
    const part = parts.at(-1);
    if (starts?.line) {
      const { type, advance } = starts.line;
      for (const [index, signed] of text.split("\n").entries()) {
        const line = index === 0 ? signed : signed.slice(1);
        const number =
          advance === undefined ? undefined : (lastNumber += index === 0 ? advance : 1);
        spans = line ? [{ text: line, styles }] : [];
        (part.lines ??= []).push({ type, number, spans });
      }
      continue;
    }
    if (starts?.part) parts.push({ ...starts.part, spans: (spans = []) });
    else if (starts === "row") (part.rows ??= []).push([]);
    else if (starts === "cell") part.rows.at(-1).push((spans = []));
    else if (starts || !part) return undefined;
    if (text) spans.push({ text, styles });
  }
  return parts;
}
