// Keeps a long card quick. Its items are drawn a few groups at a time, with pauses for
// taps, and the browser lays out only the groups that are near the screen.

import { fill, h } from "./dom.js";

export const GROUP_SIZE = 100;

/** Lets the card's first frame be painted. */
const FIRST_PAUSE_MS = 100;
/** The longest that drawing keeps a tap waiting. */
const TURN_MS = 25;

/**
 * @template Item
 * @param {Item[]} items Lines, rows or parts.
 * @param {(item: Item) => HTMLElement} draw
 * @returns {HTMLElement[]} The last group is always laid out, so that the card's end is exact.
 */
export function inGroups(items, draw) {
  const groups = [];
  /** @type {(() => void)[]} */
  const undrawn = [];
  for (let start = 0; start < items.length; start += GROUP_SIZE) {
    const end = start + GROUP_SIZE;
    const group = h("div", end < items.length ? "lazy" : "");
    const drawGroup = () => {
      fill(group, items.slice(start, end).map(draw));
      group.removeAttribute("aria-busy");
    };
    groups.push(group);
    if (start === 0 || end >= items.length) drawGroup();
    else {
      group.setAttribute("aria-busy", "true");
      undrawn.push(drawGroup);
    }
  }
  const drawNext = () => {
    const until = performance.now() + TURN_MS;
    while (undrawn.length > 0 && performance.now() < until) undrawn.shift()?.();
    if (undrawn.length > 0) setTimeout(drawNext);
  };
  if (undrawn.length > 0) setTimeout(drawNext, FIRST_PAUSE_MS);
  return groups;
}
