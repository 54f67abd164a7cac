// A card's laid-out body. The host has done all the parsing: this only draws parts, as text.

import { textOf } from "../protocol/details.js";
import { codeView, diffView } from "./code.js";
import { h } from "./dom.js";
import { drawingView } from "./drawing.js";
import { inGroups } from "./groups.js";
import { proseNodes } from "./spans.js";
import { tableView } from "./table.js";

/** @import { Part } from "../protocol/details.js" */
/** @typedef {{ title?: string, parts: Part[] }} Section What shares one panel. */

/**
 * @param {Part[]} parts
 * @param {string} kind Their card's.
 */
export function partsView(parts, kind) {
  // A command or an edit has a panel to itself. A plan's code and diffs stay in the flow of its
  // text, and so do their labels, which name a language.
  const codeIsInText = kind !== "permission";
  const standsAlone = (/** @type {Part} */ part) => !codeIsInText && isBareCode(part);
  const titleOf = (/** @type {Part} */ { type, label }) =>
    codeIsInText && (type === "code" || type === "diff") ? undefined : label;
  /** @type {Section[]} */
  const sections = [];
  for (const [at, part] of parts.entries()) {
    const [previous, title] = [parts[at - 1], titleOf(part)];
    if (!previous || title || standsAlone(part) || standsAlone(previous)) {
      sections.push({ title, parts: [] });
    }
    sections.at(-1)?.parts.push(title ? { ...part, label: undefined } : part);
  }
  return sections.filter(({ title, parts }) => title || !parts.every(isBlank)).map(sectionView);
}

/**
 * A card whose request is all in its questions has such a part for a body.
 *
 * @param {Part} part
 */
const isBlank = ({ type, label, marker, spans = [] }) =>
  type === "paragraph" && !label && !marker && spans.length === 0;

/** @param {Part} part */
const isBareCode = ({ type, indent, marker, quoted }) =>
  (type === "code" || type === "diff") && !indent && !marker && !quoted;

/** @param {Section} section */
function sectionView(section) {
  const { parts } = section;
  const [first] = parts;
  const content =
    first && parts.length === 1 && isBareCode(first) && !first.label && !first.drawing
      ? contentOf(first)
      : h("div", "document", inGroups(parts, partView));
  return h("section", "block", sectionHeading(section), content);
}

/** @param {Section} section */
function sectionHeading({ title, parts }) {
  if (title) return h("h2", {}, title);
  // A screen reader, too, must be able to tell the request's headings from the app's.
  return parts.some(({ type }) => type === "heading") && h("h2", "unseen", "The request's text");
}

/** @param {Part} part */
function partView(part) {
  const { indent = 0, label, marker, quoted } = part;
  const view = h(
    "div",
    marker ? "part item" : "part",
    marker && h("span", "marker", marker),
    label ? h("div", {}, h("div", "label", label), contentOf(part)) : contentOf(part),
  );
  // A marker stands in the last step of its item's indent.
  const depth = marker ? indent - 1 : indent;
  if (depth > 0) view.style.setProperty("--depth", `${depth}`);
  return quoted ? h("blockquote", "quoted", view) : view;
}

/**
 * @param {Part} part
 * @returns {HTMLElement}
 */
function contentOf({ type, level, drawing, spans = [], rows = [], lines = [] }) {
  switch (type) {
    case "paragraph":
      return h("p", {}, proseNodes(spans));
    case "heading":
      return h("h3", `level-${level}`, proseNodes(spans));
    case "code":
      return drawing ? drawingView(textOf(spans)) : codeView(spans);
    case "table":
      return tableView(rows);
    case "rule":
      return h("hr");
    case "diff":
      return diffView(lines);
  }
}
