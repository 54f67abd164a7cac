import assert from "node:assert/strict";
import { test } from "node:test";
import { needsSecondStep, objection } from "../../../server/web/protocol/card.js";

const CHOICES = [
  "allow",
  "always",
  "accept-edits",
  "auto",
  "bypass",
  "answer",
  "deny",
  "stop",
  "terminal",
  "new",
];
const guarded = (risk) => CHOICES.filter((choice) => needsSecondStep({ risk }, choice));

test("on danger, or a risk that is unknown, whatever grants takes a second step", () => {
  for (const risk of ["danger", "apocalyptic"]) {
    assert.deepEqual(guarded(risk), [
      "allow",
      "always",
      "accept-edits",
      "auto",
      "bypass",
      "answer",
      "new",
    ]);
  }
});

test("otherwise only an unknown choice does", () => {
  for (const risk of ["routine", "caution"]) assert.deepEqual(guarded(risk), ["new"]);
});

test("the limit on text counts characters, as the host does", () => {
  assert.equal(objection({ choice: "deny", text: "🙂".repeat(4000) }), undefined);
  assert.match(objection({ choice: "deny", text: "x".repeat(4003) }), /Cut 3\./);
});

test("a reply can't be blank", () => {
  assert.equal(objection({ choice: "reply", text: "Yes" }), undefined);
  for (const text of [undefined, "", " \n"]) assert.ok(objection({ choice: "reply", text }));
});
