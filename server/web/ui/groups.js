// Keeps a long card quick. Its items are drawn a few groups at a time, with pauses for
// taps, and the browser lays out only the groups that are near the screen.

import { fill, h } from "./dom.js";

/** Up to so many items are drawn at once, as one group. */
export const MOST_AT_ONCE = 100;
/** About a screenful, as two are drawn before the card shows. style/request.css guesses the height. */
const GROUP_SIZE = 40;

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
  const size = items.length > MOST_AT_ONCE ? GROUP_SIZE : MOST_AT_ONCE;
  for (let start = 0; start < items.length; start += size) {
    const end = start + size;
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
