// A picture that is made of characters. It would be nonsense if it wrapped, so its type shrinks until
// it fits. If that would be too small to read, it scrolls sideways, and says so.

import { h, setText } from "./dom.js";
import { inOrder } from "./spans.js";

/** Takes two columns. */
const WIDE =
  /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\u30fc\uff01-\uff60]|\ufe0f/u;
/** A phone's monospaced font often lacks these, and the font that stands in has other widths. */
const FOREIGN = new RegExp(
  String.raw`((?!\p{ASCII})(?:[\p{S}\p{P}]|${WIDE.source})(?:\p{M}|\p{Emoji_Modifier}|\u200d.)*)`,
  "u",
);

/** @param {string} text */
export function drawingView(text) {
  const pieces = text
    .split(FOREIGN)
    .flatMap((piece, at) =>
      at % 2 ? h("span", WIDE.test(piece) ? "cell wide" : "cell", piece) : inOrder(piece),
    );
  const picture = h("pre", { translate: false }, pieces);
  const hint = h("small");
  const drawing = h("div", "drawing", picture, hint);
  const columns = text.split("\n").reduce((most, line) => Math.max(most, columnsOf(line)), 1);
  drawing.style.setProperty("--columns", `${columns}`);

  function hintAtTheRest() {
    const isCut = picture.scrollWidth > picture.clientWidth;
    setText(hint, isCut ? "Scroll sideways for the rest" : "");
    picture.tabIndex = isCut ? 0 : -1;
  }
  // In the next frame, since the hint changes the size of the page, which others observe.
  new ResizeObserver(() => requestAnimationFrame(hintAtTheRest)).observe(picture);
  return drawing;
}

/** @param {string} line */
const columnsOf = (line) => [...line].reduce((sum, char) => sum + (WIDE.test(char) ? 2 : 1), 0);
