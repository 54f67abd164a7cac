// The inbox's list of words that have reached no agent, from which they can be copied or discarded.

import { button, copyButton, h } from "./dom.js";
import { sheet } from "./frame.js";
import { discardWords } from "./kept-words.js";

/** @import { Kept } from "./kept-words.js" */

const TITLE = "Your words, kept for you";

/** @param {Kept[]} kept */
export const keptList = (kept) =>
  h(
    "section",
    "kept",
    h("h2", {}, TITLE),
    h("ul", { className: "group", ariaLabel: TITLE }, kept.map(keptRow)),
  );

/** @param {Kept} kept */
function keptRow({ key, words, origin }) {
  const text = words.map((one) => one.text).join("\n");
  function open() {
    const discard = () => {
      discardWords(key);
      dialog.close();
    };
    const dialog = sheet(
      origin.fate,
      h("p", "note", origin.title),
      h("p", "text", text),
      copyButton("Copy", text),
      button("harmful", discard, "Discard"),
    );
  }
  const caption = h(
    "span",
    "caption",
    h("q", {}, text),
    h("small", {}, `${origin.fate} · ${origin.title}`),
  );
  return h("li", {}, h("button", { className: "line", onclick: open }, caption));
}
