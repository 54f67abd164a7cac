// The inbox's list of words that have reached no agent, from which they can be copied or discarded.

import { button, copyButton, h } from "./dom.js";
import { sheet } from "./frame.js";
import { discardWords } from "./kept-words.js";
import { linkTo } from "./router.js";

/** @import { Stranded } from "./kept-messages.js" */
/** @import { Kept } from "./kept-words.js" */

const TITLE = "Your words, kept for you";

/**
 * @param {Stranded[]} messages
 * @param {Kept[]} kept
 */
export const keptList = (messages, kept) =>
  h(
    "section",
    "kept",
    h("h2", {}, TITLE),
    h("ul", { className: "group", ariaLabel: TITLE }, messages.map(messageRow), kept.map(keptRow)),
  );

/**
 * It leads to the session, which may yet take it.
 *
 * @param {Stranded} message
 */
const messageRow = ({ key, text, ...origin }) =>
  h("li", {}, h("a", { ...linkTo(`#session/${key}`), className: "line" }, caption(text, origin)));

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
  return h("li", {}, h("button", { className: "line", onclick: open }, caption(text, origin)));
}

/**
 * @param {string} text
 * @param {{ fate: string, title: string }} origin
 */
const caption = (text, { fate, title }) =>
  h("span", "caption", h("q", {}, text), h("small", {}, `${fate} · ${title}`));
