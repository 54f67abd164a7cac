// A table, which never scrolls sideways. Where its columns don't fit, each row is a list of header
// and cell. Both forms are built, and style/request.css shows the one that suits the width.

import { textOf } from "../protocol/details.js";
import { h } from "./dom.js";
import { MOST_AT_ONCE, inGroups } from "./groups.js";
import { proseNodes, shortened } from "./spans.js";

/** @import { Span } from "../protocol/details.js" */
/** @typedef {Span[][]} Row */

/** The widths, in em, for which style/request.css has a `fits-` rule. */
const WIDTH_STEPS = [15, 20, 30, 42];
/** In em, and on the generous side. */
const [CHAR_WIDTH, CELL_PADDING] = [0.6, 0.8];
/** A column of prose is hard to read if it wraps at fewer characters than this. */
const MIN_PROSE_CHARS = 14;
/** A list repeats the header for every row, so it repeats no more of a cell than this. */
const MAX_LABEL_CHARS = 40;

/** @param {Row[]} rows The first is the header. */
export function tableView(rows) {
  const list = asList(rows);
  // Only the list can be laid out a group at a time.
  if (rows.length > MOST_AT_ONCE) return list;
  const widths = columnWidths(rows);
  const total = widths.reduce((sum, width) => sum + width, 0);
  const step = WIDTH_STEPS.find((step) => total <= step);
  if (!step) return list;
  const shares = widths.map((width) => width / total);
  return h("div", "table", h("div", `fits-${step}`, asColumns(rows, shares), list));
}

/**
 * @param {Row[]} rows
 * @returns {number[]} What each column needs so that no word is split, in em.
 */
function columnWidths(rows) {
  /** @type {number[]} */
  const widths = [];
  for (const row of rows) {
    for (const [column, text] of row.map(textOf).entries()) {
      const longestWord = text.split(/\s/).reduce((most, word) => Math.max(most, word.length), 0);
      const chars = Math.max(longestWord, Math.min(text.length, MIN_PROSE_CHARS));
      widths[column] = Math.max(widths[column] ?? 0, chars * CHAR_WIDTH + CELL_PADDING);
    }
  }
  return widths;
}

/**
 * @param {Row[]} rows
 * @param {number[]} shares Each column's part of the width.
 */
function asColumns([header = [], ...body], shares) {
  const columns = shares.map((share) => {
    const column = h("col");
    column.style.width = `${100 * share}%`;
    return column;
  });
  /** @type {(row: Row, tag: "th" | "td") => HTMLElement} */
  const rowView = (row, tag) =>
    h("tr", {}, ...row.map((cell) => h(cell.length > 0 ? tag : "td", {}, proseNodes(cell))));
  return h(
    "table",
    {},
    h("colgroup", {}, columns),
    h("thead", {}, rowView(header, "th")),
    h("tbody", {}, ...body.map((row) => rowView(row, "td"))),
  );
}

/** @param {Row[]} rows */
function asList([header = [], ...body]) {
  const names = header.map(textOf);
  const labels = names.map((name) => shortened(name, MAX_LABEL_CHARS));
  /** @type {(row: Row, labels: string[]) => HTMLElement} */
  const record = (row, labels) =>
    h(
      "dl",
      "record",
      row.map((cell, at) =>
        h("div", {}, h("dt", {}, labels[at] || `Column ${at + 1}`), h("dd", {}, proseNodes(cell))),
      ),
    );
  // A header that the labels don't give in full comes first, as a row of its own.
  const labelled = names.every(
    (name, at) => name === labels[at] && body.some((row) => at < row.length),
  );
  const records = inGroups(body, (row) => record(row, labels));
  return h("div", "records", !labelled && record(header, []), records);
}
