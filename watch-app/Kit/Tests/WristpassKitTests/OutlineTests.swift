import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct OutlineTests {
    private static let steps = """
        [{"starts": {"part": {"type": "diff"}}},
         {"starts": {"line": {"type": "removed", "advance": 7}}, "skip": 1},
         {"styles": ["marked"]},
         {"starts": {"line": {"type": "added", "advance": 0}}, "skip": 2},
         {"starts": {"part": {"type": "table"}}}, {"starts": "row"},
         {"starts": "cell", "text": "Name"}, {"starts": "cell", "skip": -1}]
        """

    private func body(walk: [Int]) async throws -> [CardRow] {
        let (relay, phone) = try pairedPhone()
        let steps = try JSONSerialization.jsonObject(with: Data(Self.steps.utf8))
        let outline: [String: Any] = ["steps": steps, "walk": walk]
        let request = try relay.ask("-a é\n+b\n+c", card: ["details": ["outline": outline]])
        return try await phone.openForm(request).layout.body
    }

    @Test func anOutlineUnfoldsIntoLinesSpansAndCells() async throws {
        let rows = try await body(walk: [0, 0, 1, 2, 2, 2, 3, 4, 4, 0, 5, 0, 6, 0, 5, 0, 7, 1])
        #expect(rows.drawn(columns: 40) == ["7 - a é", "7 + b", "8 + c", "Name: c"])
        #expect(rows.texts(styled: .marked) == ["é"])
    }

    /// An odd walk, no such step, no part yet, half a character, past the end, and a cell without a row.
    @Test(arguments: [[0], [9, 0], [2, 1], [0, 4], [0, 99], [4, 0, 6, 0]])
    func oneThatDoesNotFitLeavesTheCardsOwnBody(walk: [Int]) async throws {
        #expect(try await body(walk: walk).drawn(columns: 40) == ["-a é", "+b", "+c"])
    }
}
