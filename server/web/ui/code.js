// Code and diffs. They keep every space and they wrap, so nothing hides off to the side. What wraps
// hangs a little to the right of its line's own indent, so it can't pass for a line of its own.

import { textOf } from "../protocol/details.js";
import { h } from "./dom.js";
import { inGroups } from "./groups.js";
import { codeNodes, cutAt, splitLines } from "./spans.js";

/** @import { DiffLine, Span } from "../protocol/details.js" */

const SIGNS = { added: "+", removed: "-", same: " " };

/** The same as `tab-size` in style/request.css. */
const TAB_COLUMNS = 4;

/** An indent of this many columns leaves a line of a diff little room on a phone. */
const DEEP_INDENT = 12;

/** @param {Span[]} spans */
export const codeView = (spans) =>
  h("pre", { className: "code", translate: false }, inGroups(splitLines(spans), codeLine));

/** @param {DiffLine[]} lines */
export function diffView(lines) {
  const diff = h("pre", { className: "diff", translate: false }, inGroups(lines, diffLine));
  const digits = lines.reduce((most, { number = "" }) => Math.max(most, `${number}`.length), 0);
  diff.style.setProperty("--digits", `${digits}`);
  const isDeep = lines.some(({ spans = [] }) => indentOf(textOf(spans)) >= DEEP_INDENT);
  diff.classList.toggle("deep", isDeep);
  return diff;
}

/** @param {DiffLine} line */
function diffLine({ type, number, spans = [] }) {
  if (type === "note") return h("div", "diff-note", textOf(spans));
  return h(
    "div",
    `diff-line ${type}`,
    h("span", "number", `${number ?? ""}`),
    h("span", "sign", SIGNS[type]),
    codeLine(spans),
  );
}

/** @param {Span[]} spans */
function codeLine(spans) {
  const text = textOf(spans);
  const indent = indentOf(text);
  if (indent === 0) return h("div", "code-line", codeNodes(spans));
  const [indentation = [], rest = []] = cutAt(spans, [text.search(/[^ \t]|$/)]);
  const line = h(
    "div",
    "code-line",
    h("span", "indentation", codeNodes(indentation)),
    codeNodes(rest),
  );
  line.style.setProperty("--indent", `${indent}`);
  return line;
}

/**
 * @param {string} line
 * @returns {number} In columns.
 */
function indentOf(line) {
  let columns = 0;
  for (const char of line) {
    if (char === " ") columns += 1;
    else if (char === "\t") columns += TAB_COLUMNS - (columns % TAB_COLUMNS);
    else break;
  }
  return columns;
}
