import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct FormTests {
    private struct Case: Decodable {
        struct Answer: Decodable {
            let typed: Response.Pick
            let sent: Response.Pick?
            let problem: String?
        }

        let field: Field
        let question: Card.Question
        let answers: [Answer]
    }

    private let sent = Locked<[Response]>([])

    private func form(options: [[String]], details: [String: Any]) throws -> CardForm {
        let questions: [[String: Any]] = options.map { labels in
            ["text": "?", "options": labels.map { ["label": $0] }, "multiple": false]
        }
        let choices = ["answer", "deny", "stop"].map { ["id": $0, "label": $0] }
        let json = try cardJSON(["questions": questions, "choices": choices, "details": details])
        return CardForm(card: try JSON.decode(from: json), tapGuard: TapGuard()) {
            [sent] response in
            sent.change { $0.append(response) }
        }
    }

    @Test func everyCaseThatTheHostAndTheWebAppPassGivesTheSameResultHere() throws {
        let cases: [Case] = try JSON.decode(from: Vectors.data(of: "forms"))
        #expect(!cases.isEmpty)
        for shared in cases {
            for answer in shared.answers {
                let expected = answer.sent.map(Field.Checked.sent) ?? .problem(answer.problem ?? "")
                #expect(shared.field.check(answer.typed, for: shared.question) == expected)
            }
        }
    }

    @Test func everyTypoIsMarkedBeforeAnythingIsSentAndDefaultsAndBlanksGoThrough() throws {
        let fields: [[String: Any]] = [
            ["type": "number", "title": "Share", "takes": "a number"],
            ["type": "choice", "title": "Region", "default": ["options": [1]]],
            ["type": "email", "title": "Contact", "takes": "an email address", "blank": 0],
        ]
        let options: [[String]] = [[], ["east", "west"], ["Leave empty"]]
        let form = try form(options: options, details: ["fields": fields])
        #expect((0..<3).map { form.offeredOptions(of: $0) } == [[], [0, 1], []])
        (form[ownWords: 0], form[ownWords: 2]) = ("half", "ann")
        #expect(form.problem(with: 0) == nil)
        form.choose(form.card.choices[0])
        let problems: [String?] = [
            "“Share” takes a number.", nil, "“Contact” takes an email address.",
        ]
        #expect((0..<3).map { form.problem(with: $0) } == problems && sent.value.isEmpty)

        (form[ownWords: 0], form[ownWords: 2]) = ("0,5 ", "")
        form.choose(form.card.choices[0])
        let picks: [Response.Pick] = [
            .init(options: [], text: "0.5"), .init(options: [1]), .init(options: [0]),
        ]
        #expect(try sent.value == [Response(.answer, picks: picks)])
    }

    @Test func rulesThatCantAllBeReadCountAsNone() throws {
        let (text, novelty) = (["type": "text", "title": "A"], ["type": "colour", "title": "B"])
        for fields in [[text], [text, novelty]] {
            #expect(try form(options: [[], []], details: ["fields": fields]).card.field(0) == nil)
        }
    }

    @Test func aPickedTimeIsSentWithItsZone() throws {
        let zone = try #require(TimeZone(secondsFromGMT: 19_800))
        let time = try #require(
            FieldValues.date(from: "2030-12-31T20:00:09.5Z", as: .dateTime, in: zone))
        #expect(FieldValues.text(for: time, as: .dateTime, in: zone) == "2031-01-01T01:30:00+05:30")
        #expect(FieldValues.text(for: time, as: .date, in: zone) == "2031-01-01")

        let form = try form(options: [[]], details: ["fields": [["type": "date", "title": "A"]]])
        form[ownWords: 0] = "1969-07-20"
        form[date: 0] += 36 * 3600
        #expect(form[ownWords: 0] == "1969-07-21")
    }

    @Test func anOptionAndOnesOwnWordsDisplaceEachOtherAndNeitherIsLost() throws {
        let form = try form(options: [["A", "B"]], details: [:])
        form[ownWords: 0] = "Mine"
        form.toggle(1, of: 0)
        form[ownWords: 0] = "Min"
        #expect(form.isPicked(1, of: 0) && form.leavesOutWords(of: 0))
        form.choose(form.card.choices[0])
        #expect(try sent.value == [Response(.answer, picks: [Response.Pick(options: [1])])])

        form[ownWords: 0] = "Mind"
        #expect(!form.isPicked(1, of: 0))
        form[ownWords: 0] = ""
        #expect(form.isPicked(1, of: 0))
    }

    @Test func noReasonIsAskedForThatTheHostWouldDrop() throws {
        let form = try form(options: [], details: ["without_reason": ["deny"]])
        #expect(form.card.choices.map { form.card.takesReason($0) } == [false, false, true])
    }
}
