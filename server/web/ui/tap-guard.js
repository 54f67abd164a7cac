// Only a tap that was meant counts. A control takes a tap only if it has been in its place, uncovered,
// enabled and saying the same words for long enough to be seen before the finger came down.
//
// No screen has to ask for this. The guard measures every control whenever the page may have changed,
// and starts a control's wait again when it finds a difference. A control that is waiting has the
// attribute `data-settling`, and a click on it is dropped before any of the app's code hears of it.
//
// The links of the first screen are the one exception. They have taken no other control's place, and
// all they do is open a screen, whose own controls then wait.

import { REACTION_MS } from "../device/reaction.js";

/**
 * @typedef {object} Sighting
 * @property {DOMRect} box
 * @property {string | null} words
 * @property {number} since When the control last changed, by `performance.now()`.
 */

/** A sheet is one too, since a tap beside it closes it. */
const CONTROLS = "button, a, label, dialog";

/** @type {Map<Element, Sighting>} The controls that a finger can reach. */
let sightings = new Map();
/** @type {number | undefined} When the finger came down that has not made its click yet. */
let pressedAt;
let lastClickAt = -Infinity;
/** @type {DOMRect | undefined} */
let lastClickedBox;
let releaseTimer = 0;
let hasShownControls = false;

/** Where the button was that took the last tap. */
export const lastTapped = () => lastClickedBox;

export function guardTaps() {
  const look = () => survey();
  const attributeFilter = ["class", "disabled", "hidden", "open"];
  const changes = { subtree: true, childList: true, characterData: true, attributeFilter };
  new MutationObserver(look).observe(document.body, changes);
  new ResizeObserver(look).observe(document.body);
  for (const type of ["animationend", "input", "resize"]) addEventListener(type, look);
  // People follow what they scroll themselves, but not what a tap has set scrolling.
  const onScroll = () => survey({ scrolledByHand: performance.now() - lastClickAt > REACTION_MS });
  addEventListener("scroll", onScroll, { capture: true, passive: true });

  // The page has come back into view, or the keyboard has moved all of it.
  document.addEventListener("visibilitychange", startOver);
  addEventListener("focus", startOver);
  addEventListener("pageshow", ({ persisted }) => persisted && startOver());
  visualViewport?.addEventListener("resize", startOver);

  addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp), true);
  addEventListener("pointercancel", () => (pressedAt = undefined), true);
  addEventListener("keydown", onKeyDown, true);
  addEventListener("click", onClick, true);
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  pressedAt = undefined;
  // A held Enter would go on to press whatever gets the focus next.
  const typing = event.target instanceof HTMLTextAreaElement;
  if (event.key === "Enter" && event.repeat && !typing) event.preventDefault();
}

/** @param {MouseEvent} event */
function onClick(event) {
  // A key or a screen reader clicks with no finger.
  const aimedAt = pressedAt ?? event.timeStamp;
  pressedAt = undefined;
  const control = event.target instanceof Element && event.target.closest(CONTROLS);
  if (!control) return;
  survey();
  const since = sightings.get(control)?.since ?? Infinity;
  if (aimedAt - since < REACTION_MS) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (control.matches("button, a")) {
    // Its effect may take a moment to show, and a double tap is to count once.
    lastClickAt = performance.now();
    lastClickedBox = sightings.get(control)?.box;
    sightings.delete(control);
    survey();
  }
}

function startOver() {
  sightings.clear();
  survey();
}

/** Measures the controls. Those that have changed start their wait, as does all that they overlap. */
function survey({ scrolledByHand = false } = {}) {
  const earlier = sightings;
  sightings = new Map(reachableControls());
  /** @type {DOMRect[]} */
  const changedAreas = [];
  for (const control of new Set([...earlier.keys(), ...sightings.keys()])) {
    const [was, is] = [earlier.get(control), sightings.get(control)];
    const unchanged =
      was && is && was.words === is.words && (scrolledByHand || coincide(was.box, is.box));
    if (unchanged) is.since = was.since;
    else changedAreas.push(...[was, is].flatMap((sighting) => sighting?.box ?? []));
    if (!is) control.removeAttribute("data-settling");
  }
  const now = performance.now();
  for (const [control, sighting] of sightings) {
    if (!hasShownControls && control.matches("a")) sighting.since = -Infinity;
    else if (changedAreas.some((area) => overlap(area, sighting.box))) sighting.since = now;
  }
  hasShownControls ||= sightings.size > 0;
  markSettling();
}

/** @returns {[Element, Sighting][]} The topmost sheet's controls, or else the page's. */
function reachableControls() {
  const sheet = [...document.querySelectorAll("dialog[open]")].at(-1);
  return [...document.querySelectorAll(CONTROLS)].flatMap((control) => {
    const box = control.getBoundingClientRect();
    const covered = sheet && !sheet.contains(control);
    if (covered || box.width === 0 || control.closest(":disabled")) return [];
    // A row's words change with its age, but it goes on leading to the same place.
    const words = control.matches("button") ? control.textContent : null;
    return [[control, { box, words, since: performance.now() }]];
  });
}

function markSettling() {
  const now = performance.now();
  const waits = [...sightings].flatMap(([control, { since }]) => {
    const wait = since + REACTION_MS - now;
    return control.toggleAttribute("data-settling", wait > 0) ? wait : [];
  });
  clearTimeout(releaseTimer);
  if (waits.length > 0) releaseTimer = setTimeout(markSettling, Math.min(...waits));
}

/**
 * @param {DOMRect} one
 * @param {DOMRect} other
 */
const coincide = (one, other) =>
  /** @type {const} */ (["top", "right", "bottom", "left"]).every(
    (edge) => Math.abs(one[edge] - other[edge]) < 1,
  );

/**
 * Neighbours that only touch don't overlap.
 *
 * @param {DOMRect} one
 * @param {DOMRect} other
 */
export const overlap = (one, other) =>
  one.left < other.right &&
  other.left < one.right &&
  one.top < other.bottom &&
  other.top < one.bottom;
