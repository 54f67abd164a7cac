import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct CardFormTests {
    private let sent = Locked<[Response]>([])

    private func form(_ fields: [String: Any], choices: [String]) throws -> CardForm {
        let choices = ["choices": choices.map { ["id": $0, "label": $0] }]
        let card: Card = try JSON.decode(from: cardJSON(fields.merging(choices) { $1 }))
        return CardForm(card: card, tapGuard: TapGuard()) { [sent] response in
            sent.change { $0.append(response) }
        }
    }

    @Test(arguments: [
        ("danger", "allow"), ("danger", "always"), ("danger", "accept-edits"), ("danger", "auto"),
        ("a risk from the future", "allow"), ("routine", "a choice from the future"),
        ("routine", "bypass"),
    ])
    func aDangerousOrUnknownGrantTakesATickAndASecondTap(risk: String, choice: String) throws {
        let form = try form(["risk": risk], choices: [choice])
        form.acknowledged = true
        form.choose(form.card.choices[0])
        form.confirm()
        #expect(sent.value.isEmpty)
        form.acknowledged = true
        form.confirm()
        #expect(sent.value.map(\.choice.rawValue) == [choice] && form.step == nil)
    }

    @Test(arguments: [
        ("danger", "deny"), ("danger", "stop"), ("danger", "terminal"), ("caution", "allow"),
        ("routine", "auto"),
    ])
    func otherChoicesTakeOneTap(risk: String, choice: String) throws {
        let form = try form(["risk": risk], choices: [choice])
        form.choose(form.card.choices[0])
        #expect(sent.value.map(\.choice.rawValue) == [choice])
    }

    @Test func aReasonOverTheLimitIsRefusedAndKept() throws {
        let form = try form([:], choices: ["stop"])
        form.step = .explain(form.card.choices[0])
        // 2,001 letters to the eye, and 4,002 to the host.
        form.reason = String(repeating: "e\u{301}", count: 2001)
        form.explain(form.reason)
        #expect(
            sent.value.isEmpty && form.problem != nil && form.step != nil && !form.reason.isEmpty)
        form.explain(CardForm.readyMadeReasons[0])
        #expect(try sent.value == [Response(.stop, text: "Not now.")])
    }

    @Test func everyQuestionNeedsAPickAndOnlySomeTakeSeveral() throws {
        let questions = [false, true].map {
            ["text": "Which?", "options": [["label": "A"], ["label": "B"]], "multiple": $0]
        }
        let form = try form(["kind": "question", "questions": questions], choices: ["answer"])
        let answer = form.card.choices[0]
        form.toggle(0, of: 0)
        form.toggle(1, of: 0)
        #expect(!form.isPicked(0, of: 0) && form.isPicked(1, of: 0))
        form[ownWords: 1] = "  "
        form.choose(answer)
        #expect(!form.isReady(answer) && sent.value.isEmpty)

        form[ownWords: 0] = "Neither"
        form.toggle(1, of: 1)
        form.toggle(0, of: 1)
        form.choose(answer)
        let picks = [Response.Pick(options: [], text: "Neither"), Response.Pick(options: [0, 1])]
        #expect(try sent.value == [Response(.answer, picks: picks)])
    }

    @Test func aQuestionLeftEmptyIsMarkedAndOneWithoutOptionsTakesWords() throws {
        let questions: [[String: Any]] = [
            ["text": "Which?", "options": [["label": "A"]], "multiple": false],
            ["text": "Port?", "options": [Any](), "multiple": false],
        ]
        let form = try form(["kind": "question", "questions": questions], choices: ["answer"])
        form.toggle(0, of: 0)
        #expect(form.problem(with: 1) == nil)
        form.choose(form.card.choices[0])
        #expect(sent.value.isEmpty && form.incompleteTries == 1)
        #expect(form.firstWrongQuestion == 1)
        #expect([0, 1].map { form.problem(with: $0) } == [nil, "This needs an answer."])

        form[ownWords: 1] = "8080"
        #expect(form.problem(with: 1) == nil)
        form.choose(form.card.choices[0])
        let picks = [Response.Pick(options: [0]), Response.Pick(options: [], text: "8080")]
        #expect(try sent.value == [Response(.answer, picks: picks)])
    }

    @Test func aDiffIsColouredByLineAndLosesNothing() throws {
        let lines = ["@@ -1 +1 @@", " same", "", "-old", "+\u{301}new"] + (0..<70).map { "+\($0)" }
        let text = lines.joined(separator: "\n") + "\n"
        let diff = try rows(of: text, as: "diff")
        let unknown = try rows(of: text, as: "a style from the future")
        #expect(diff.map(\.look) == [.note, .code, .removed, .added, .added, .added, .code])
        #expect(diff[2].spoken == "Removed: old")
        #expect(unknown.allSatisfy { $0.look == .code })
        for rows in [diff, unknown] { #expect(rows.map(\.source).joined(separator: "\n") == text) }
    }

    @Test func oneHugeLineIsDrawnInShortRowsOfItsColour() throws {
        let text = "+" + String(repeating: "👩‍👩‍👧 -", count: 5000) + "; rm -rf ~"
        let rows = try rows(of: text, as: "diff")
        #expect(rows.allSatisfy { $0.look == .added && $0.source.count <= 1000 })
        #expect(rows.map(\.source).joined() == text)
    }

    private func rows(of text: String, as style: String) throws -> [CardRow] {
        try form(["body": [["type": style, "text": text]]], choices: []).layout.body
    }
}

extension CardRow {
    /// The stretch of the block's text that it was made from.
    fileprivate var source: String {
        lines.map { line in
            let sign = line.continuedIndent == nil ? line.sign : nil
            return (sign.map(String.init) ?? "") + line.spans.text
        }.joined(separator: "\n")
    }
}
