// Where the browser has really put a text, measured character by character.

import assert from "node:assert/strict";

/** An element's text as the rows that are on screen, each with the x of its first visible character. */
export const rowsOf = (locator) =>
  locator.evaluate((element) => {
    const rows = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const range = new Range();
    while (walker.nextNode()) {
      const node = walker.currentNode;
      for (let at = 0; at < node.length; at++) {
        range.setStart(node, at);
        range.setEnd(node, at + 1);
        const { x, y, height } = range.getBoundingClientRect();
        const isBlank = /\s/.test(node.data[at]);
        const startsRow = !isBlank && (rows.length === 0 || y > rows.at(-1).y + height / 2);
        if (startsRow) rows.push({ x, y, text: "" });
        if (rows.length > 0) rows.at(-1).text += node.data[at];
      }
    }
    return rows;
  });

/** The classes or tags of the card's elements that are narrower than what they hold. */
export const overflowing = (page) =>
  page
    .locator("main :is(pre:not(.drawing > *), td, th, dd, .document, .option, .callout, .quotes)")
    .evaluateAll((all) =>
      all
        .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
        .map(({ className, tagName }) => className || tagName),
    );

/** The words of each control or text that reaches past a side of the screen, or out of its button. */
export const tooWide = (page) =>
  page.evaluate(() => {
    const width = document.documentElement.clientWidth;
    return [...document.querySelectorAll("a, button, label, textarea, h1, h2, p, pre, code, .age")]
      .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        const spills = element.matches("button, .age") && element.scrollWidth > element.clientWidth;
        return left < 0 || right > width + 1 || spills;
      })
      .map(({ textContent }) => textContent.slice(0, 60));
  });

/** Runs in the page. Whether the middle of an element's first line is on screen, and not covered. */
function shows(element) {
  const range = new Range();
  // An outcome's words are drawn anew as it changes, so they can't be found ahead of this.
  range.selectNodeContents(element.querySelector("strong") ?? element);
  const [{ x, y, width, height }] = range.getClientRects();
  // No point finds a control that the app's guard has not released.
  element.style.pointerEvents = "auto";
  const found = document.elementFromPoint(x + width / 2, y + height / 2);
  element.style.pointerEvents = "";
  return element.contains(found);
}

export const isInView = (locator) => locator.evaluate(shows);

/** Scrolls down until `wanted` is in view. Gives the words of those `others` that showed before it. */
export async function scrollUntil(wanted, others) {
  const onScreen = (all) =>
    all.flatMap((it) => (it.getBoundingClientRect().top < innerHeight ? it.textContent : []));
  const scrollOn = async () => {
    const from = scrollY;
    scrollBy(0, 50);
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    return scrollY > from;
  };
  while (!(await wanted.evaluate(shows))) {
    const early = await others.evaluateAll(onScreen);
    if (early.length > 0) return early;
    assert.ok(await wanted.page().evaluate(scrollOn), `${wanted} never comes into view`);
  }
  return [];
}

/** Whether two of Playwright's boxes share any point. */
export const overlap = (one, other) =>
  one.x < other.x + other.width &&
  other.x < one.x + one.width &&
  one.y < other.y + other.height &&
  other.y < one.y + one.height;
