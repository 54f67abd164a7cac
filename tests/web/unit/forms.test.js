import assert from "node:assert/strict";
import { test } from "node:test";
import { checkField, checkQuestion, fieldsOf } from "../../../server/web/protocol/form.js";
import { formCases } from "./vectors.js";

test("every case that the host and the Swift apps pass gives the same result here", () => {
  for (const { field, question, answers } of formCases) {
    assert.deepEqual(fieldsOf({ questions: [question], details: { fields: [field] } }), [field]);
    for (const { typed, ...expected } of answers) {
      assert.deepEqual(checkField(field, question, typed), expected, JSON.stringify(typed));
    }
  }
});

test("rules that can't all be read count as none", () => {
  const [{ field, question }] = formCases;
  for (const fields of [[field], [field, { ...field, type: "colour" }], "none"]) {
    assert.deepEqual(fieldsOf({ questions: [question, question], details: { fields } }), []);
  }
});

test("a plain question needs an answer, and takes words beside an option only if it says so", () => {
  const check = (multiple, options, text) => checkQuestion({ multiple }, { options, text }, "It");
  assert.deepEqual(check(true, [0, 1], " and "), { sent: { options: [0, 1], text: "and" } });
  assert.deepEqual(check(false, [0], "displaced"), { sent: { options: [0] } });
  assert.deepEqual(check(false, [], "mine"), { sent: { options: [], text: "mine" } });
  assert.deepEqual(check(true, [], " "), { problem: "It needs an answer." });
});
