// Places a screen's dock. Its head, which says what became of the last tap, is always in view. Its
// buttons are held back below the screen's edge while they would show before the substance of the
// request has, or would leave too little room to read in. The end of the page always has them.

import { button, fill, h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Child } from "./dom.js" */

/** How much of the substance must be in view, in lines of the page's own type. */
const SUBSTANCE_LINES = 3;
/** The most of the screen that the whole dock may cover. */
const GREATEST_SHARE = 0.45;
const SIGN_HEIGHT_PX = 44;
/** So much of the page's end is blank. */
const PADDING_PX = 14;

/**
 * Where the part of a request starts that a person must see to judge it. Paths, servers and tools
 * come first in a body, and only say where it applies.
 *
 * @param {HTMLElement} main
 * @param {string} kind Its card's.
 */
export function substanceOf(main, kind) {
  const change = main.querySelector(".block > .diff :is(.added, .removed)");
  const code = [...main.querySelectorAll(".block:not(.last-lines) > .code")].at(-1);
  const field = main.querySelector("fieldset :is(input, textarea, select)");
  return (kind === "permission" && (change ?? code)) || (field ?? main.querySelector(".block"));
}

/**
 * @param {HTMLElement} dock
 * @param {{ outcomes: Child[], controls: Child[] }} content
 * @param {AbortSignal} signal
 * @param {{ end: Element, substance: Element | null }} [card] Where its text ends, and its substance
 *   starts. They count while the dock's phase is `open`.
 */
export function fillDock(dock, { outcomes, controls }, signal, card) {
  const scroll = () => scrollBy({ top: 0.5 * innerHeight, behavior: "smooth" });
  const sign = button("more", scroll, icon("down"), "More below");
  sign.hidden = true;
  const [head, foot] = [h("div", "dock-head", outcomes), h("div", "dock-foot", controls)];
  fill(dock, sign, head, foot);
  const root = document.documentElement;

  function place() {
    const asking = dock.dataset.phase === "open" ? card : undefined;
    // The same whether or not the sign shows now, so that its coming and going changes nothing else.
    const covered = dock.offsetHeight - sign.offsetHeight + (asking ? SIGN_HEIGHT_PX : 0);
    const isEarly = asking?.substance && bottomOf(asking.substance) > innerHeight - covered;
    const isTooTall = covered > GREATEST_SHARE * innerHeight;
    const isHeld = Boolean(isEarly) || isTooTall;
    const footHeight = dock.getBoundingClientRect().bottom - head.getBoundingClientRect().bottom;
    dock.style.bottom = `${isHeld ? -footHeight : 0}px`;
    dock.classList.toggle("held", isHeld);
    // The browser keeps the line that is being typed this far from the edge. Buttons that are only
    // early count, since its scrolling may release them.
    if (card) root.style.scrollPaddingBottom = `${isTooTall ? covered - footHeight : covered}px`;

    const hidesText =
      asking && asking.end.getBoundingClientRect().top > head.getBoundingClientRect().top;
    const toScroll = document.body.offsetHeight - sign.offsetHeight - scrollY - innerHeight;
    sign.hidden = isHeld ? toScroll <= PADDING_PX : !hidesText;
  }

  /** Scrolling alone doesn't bring a held button nearer, so the browser can't reveal it. */
  function showFocused() {
    if (dock.matches(".held") && foot.querySelector(":focus-visible")) {
      scrollTo(0, document.body.scrollHeight);
    }
  }

  // Before the first paint, since buttons that move have to wait again before they take a tap.
  let frame = requestAnimationFrame(place);
  // In the next frame, since the sign changes the very sizes that are observed.
  const resizes = new ResizeObserver(() => (frame = requestAnimationFrame(place)));
  for (const element of [document.body, head, foot]) resizes.observe(element);
  signal.addEventListener("abort", () => {
    resizes.disconnect();
    cancelAnimationFrame(frame);
    root.style.scrollPaddingBottom = "";
  });
  for (const type of ["resize", "scroll"]) addEventListener(type, place, { signal });
  addEventListener("resize", showFocused, { signal });
  foot.addEventListener("focusin", showFocused);
}

/**
 * How far down the screen its first lines reach.
 *
 * @param {Element} substance
 */
function bottomOf(substance) {
  const lineHeight = parseFloat(getComputedStyle(document.body).lineHeight);
  const panel = substance.closest(".block, fieldset") ?? substance;
  const firstLines = substance.getBoundingClientRect().top + SUBSTANCE_LINES * lineHeight;
  return Math.min(firstLines, panel.getBoundingClientRect().bottom);
}
