// Why a request has its rating: every danger, each with the part of the request that causes it.

import { riskOf } from "../protocol/card.js";
import { dangersOf } from "../protocol/details.js";
import { RISKS, warning } from "./badges.js";
import { codeView } from "./code.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { shortened } from "./spans.js";

/** @import { Card } from "../protocol/card.js" */

const BRIEF_CAUSE_CHARS = 80;

/**
 * @param {Card} card
 * @param {{ brief?: boolean }} [options] Above the request, long causes are cut to keep it in view.
 */
export function riskCallout(card, { brief = false } = {}) {
  const risk = riskOf(card);
  const name = RISKS[risk];
  const dangers = dangersOf(card);
  if (risk !== "danger" || dangers.length === 0) {
    const reason = card.risk_reason;
    return name && warning(risk, h("strong", {}, reason ? `${name}: ` : name), reason);
  }
  /** @type {Map<string, HTMLElement[]>} */
  const reasonsByCause = new Map();
  for (const { reason, cause = "" } of dangers) {
    reasonsByCause.set(cause, [...(reasonsByCause.get(cause) ?? []), h("p", {}, reason)]);
  }
  const items = [...reasonsByCause].map(([cause, reasons]) => {
    const text = brief ? shortened(cause, BRIEF_CAUSE_CHARS) : cause;
    return h("li", {}, reasons, text && h("div", "cause", codeView([{ text }])));
  });
  const title = h("strong", {}, dangers.length > 1 ? `${dangers.length} dangers` : name);
  const words = h("div", {}, title, h("ul", "dangers", items));
  return h("div", "callout danger", icon("warning"), words);
}
