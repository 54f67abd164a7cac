import Doubles
import Foundation
import Testing

@testable import WristpassKit

struct DetailsTests {
    private static let laidOut = #"{"type": "paragraph", "spans": [{"text": "laid out"}]}"#
    private static let preview = #"{"question": 0, "option": 0, "text": "mock-up"}"#

    /// A dangerous card with one option, whose own body is "own".
    private func card(details: String) throws -> Card {
        let details = try JSONSerialization.jsonObject(
            with: Data(details.utf8), options: .fragmentsAllowed)
        return try JSON.decode(
            from: cardJSON([
                "risk": "danger", "risk_reason": "deletes files",
                "body": [["type": "code", "text": "own"]], "details": details,
                "questions": [["text": "Which?", "options": [["label": "A"]], "multiple": false]],
            ]))
    }

    private func body(_ parts: String, columns: Int = 40) throws -> [String] {
        try CardLayout(card(details: #"{"body": [\#(parts)]}"#)).body.drawn(columns: columns)
    }

    private func vectorCard() throws -> Card {
        let vector = try VectorTests()
        let details = vector.vectors.card_with_details
        let text: CardText = try vector.channel.open(
            details.card.sealed.string, about: vector.key.request)
        let verified = try VerifiedCard(text, for: vector.key)
        #expect(try verified.digest == details.digest.string)
        return verified.card
    }

    @Test func aDialogsNoticeShowsWhoAsksWhatAndWhyThereAreNoButtons() throws {
        let blocks = [
            ["type": "text", "text": "tester asks"], ["type": "code", "text": "Bash: npm test"],
            ["type": "text", "label": "Why there are no buttons", "text": "No hook is told."],
        ]
        let card: Card = try JSON.decode(
            from: cardJSON(["kind": "notice", "body": blocks, "details": ["topic": "waiting"]]))
        #expect(card.preview == "tester asks\nBash: npm test")
        #expect(
            CardLayout(card).body.drawn(columns: 40) == [
                "tester asks", "Bash: npm test", "Why there are no buttons", "No hook is told.",
            ])
    }

    @Test func theVectorsBodyIsDrawnWhole() throws {
        let body = try CardLayout(vectorCard()).body
        #expect(
            body.drawn(columns: 40) == [
                "make && git push -f origin main",
                "Steps",
                "1. Add it <b>old</b> to a.ts (https://example.com)",
                "  if (a) {",
                "    b();",
                "  }",
                "|Redis must be up.",
                "---",
                "File: a.ts",
                "Risk:",
                "1 line added, 1 removed",
                " 9     a();",
                "10 -   b(1);",
                "10 +   b(2);",
                "11",
                "42 unchanged lines",
            ])
        #expect(
            body.map(\.look) == [
                .code, .heading(level: 2), .prose, .code, .prose, .rule, .tableRow, .label, .code,
                .removed, .added, .code, .note,
            ])
        #expect(body.texts(styled: .marked) == ["git push -f origin main", "1", "2"])
        #expect(body.texts(styled: .struck) == [" <b>old</b>"])
        #expect(body.first { $0.look == .removed }?.spoken == "Removed at line 10:   b(1);")
    }

    @Test func theVectorSaysWhoAsksAndWhy() throws {
        let card = try vectorCard()
        let layout = CardLayout(card)
        #expect(
            card.origin == """
                laptop · storefront · shop · main
                Session: react-upgrade
                Task: Find the flaky test
                """)
        #expect(
            layout.dangers.drawn(columns: 40) == [
                "force-pushes main", "git push -f origin main", "can't be checked",
            ])
        #expect(layout.preview(ofOption: 0, of: 0).isEmpty)
        #expect(
            layout.preview(ofOption: 1, of: 0).drawn(columns: 40) == ["+---+", "| a |", "+---+"])
        #expect(
            layout.context.drawn(columns: 40) == [
                "You asked", "|Ship it", "Claude said", "|The tests pass, so I will push.",
            ])
    }

    @Test func onAWatchADiffsNumbersStandAboveItsChanges() throws {
        #expect(
            try CardLayout(vectorCard()).body.drawn(columns: 20).suffix(7) == [
                "    a();", "Line 10", "-   b(1);", "Line 10", "+   b(2);", "",
                "42 unchanged lines",
            ])
    }

    @Test(arguments: [
        "null", "7", #""text""#, "[]", "{}",
        #"{"session": 1, "dangers": [{"cause": "rm"}], "body": {}, "context": [null]}"#,
    ])
    func malformedDetailsLeaveTheCardAsItWas(details: String) throws {
        let card = try card(details: details)
        let layout = CardLayout(card)
        #expect(card.origin == "laptop · shop" && layout.body.drawn(columns: 40) == ["own"])
        #expect(layout.riskReason == "deletes files" && layout.dangers.isEmpty)
        #expect(layout.context.isEmpty)
    }

    @Test(arguments: [
        (#"{"type": "chart"}"#, preview),
        (#"{"type": "diff", "lines": [{"type": "moved"}]}"#, preview),
        (#"{"type": "code", "spans": [{"styles": []}]}"#, preview),
        (#"{"type": "code", "indent": -1}"#, preview),
        (laidOut, #"{"question": 0}"#),
        (laidOut, #"{"question": 0, "option": 1, "text": "for no option"}"#),
        (laidOut, #"{"question": -1, "option": 0, "text": "for no question"}"#),
    ])
    func whatCannotBeDrawnWholeFallsBackToTheCardsOwnBody(part: String, preview: String) throws {
        let card = try card(
            details: """
                {"session": "cart", "dangers": [{"reason": "wipes the disk"}],
                 "body": [\(Self.laidOut), \(part)], "previews": [\(Self.preview), \(preview)]}
                """)
        let layout = CardLayout(card)
        #expect(layout.body.drawn(columns: 40) == ["own"])
        #expect(layout.preview(ofOption: 0, of: 0).isEmpty)
        #expect(card.origin.hasSuffix("Session: cart"))
        #expect(layout.dangers.drawn(columns: 40) == ["wipes the disk"] && layout.riskReason == nil)
    }

    @Test func aDrawingAndAPreviewKeepTheirShapeAndOtherCodeWraps() throws {
        let lines = ["┌" + String(repeating: "─", count: 58) + "┐"] + (1...40).map { "│ \($0) a b" }
        let text = lines.joined(separator: "\\n")
        let code = #""type": "code", "spans": [{"text": "\#(text)"}]"#
        let layout = try CardLayout(
            card(
                details: """
                    {"body": [{\(code), "drawing": true}],
                     "previews": [{"question": 0, "option": 0, "text": "\(text)"}]}
                    """))
        for rows in [layout.body, layout.preview(ofOption: 0, of: 0)] {
            #expect(rows.drawn(columns: 20) == lines)
            #expect(rows.map { $0.scrollsSideways(columns: 20) } == [true])
            #expect(!rows[0].scrollsSideways(columns: 60))
        }
        #expect(try body("{\(code)}", columns: 20).allSatisfy { $0.count <= 20 })
    }

    @Test func aBlankBodyDrawsNothingAndItsPreviewsShow() throws {
        let details = #"{"body": [{"type": "paragraph"}], "previews": [\#(Self.preview)]}"#
        let layout = try CardLayout(card(details: details))
        #expect(layout.body.isEmpty)
        #expect(layout.preview(ofOption: 0, of: 0).drawn(columns: 40) == ["mock-up"])
    }

    @Test func dangersWithOneCauseShowItOnce() throws {
        let details = """
            {"dangers": [{"reason": "A", "cause": "rm"}, {"reason": "B", "cause": "rm"},
                         {"reason": "C", "cause": "dd"}]}
            """
        let dangers = try CardLayout(card(details: details)).dangers
        #expect(dangers.drawn(columns: 40) == ["A", "B", "rm", "C", "dd"])
    }

    @Test func anUnknownStyleIsPlain() throws {
        let part = #"{"type": "code", "spans": [{"text": "a", "styles": ["blink", "strong"]}]}"#
        let rows = try CardLayout(card(details: #"{"body": [\#(part)]}"#)).body
        #expect(rows.map { $0.text(columns: 40) } == [[TextSpan("a", [.plain, .strong])]])
    }

    @Test func noHeaderOrCellOfATableIsLeftOut() throws {
        func table(_ rows: [[String]]) throws -> [String] {
            let part: [String: Any] = [
                "type": "table", "rows": rows.map { $0.map { [["text": $0]] } },
            ]
            let json = try JSONSerialization.data(withJSONObject: part)
            return try body(String(decoding: json, as: UTF8.self))
        }
        #expect(try table([["A", "B"]]) == ["A", "B"])
        #expect(try table([["A", "B"], ["1"]]) == ["A", "B", "A: 1"])
        #expect(try table([["", "B"], ["1", "2", "3"]]) == ["1", "B: 2", "3"])
        let long = String(repeating: "h", count: 41)
        #expect(try table([[long], ["1"]]) == [long, long.dropLast() + "…: 1"])
    }

    @Test func aDeepOrEmptyListItemKeepsItsMarkerAndRoomForText() throws {
        let parts = """
            {"type": "paragraph", "indent": 1, "marker": "☐"},
            {"type": "code", "indent": 255, "marker": "•", "spans": [{"text": "npm test -w a"}]}
            """
        #expect(try body(parts, columns: 18) == ["☐ ", "      • npm test", "          -w a"])
    }

    @Test func aPlansRowInTheInboxHasNoMarkdown() throws {
        let plan: Card = try JSON.decode(
            from: cardJSON([
                "kind": "plan", "body": [["type": "text", "text": "# Limits"]],
                "details": ["body": [["type": "heading", "spans": [["text": "Limits"]]]]],
            ]))
        #expect(plan.preview == "Limits")
    }
}
