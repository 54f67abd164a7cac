// All of a card's text, as rows for a list to draw. Nothing is dropped, reordered or read as markup.

import Foundation

public struct CardLayout: Sendable {
    /// The reason for the rating, unless `dangers` stands in its place.
    public let riskReason: String?
    /// Every danger, each above the part of the request that causes it.
    public let dangers: [CardRow]
    public let body: [CardRow]
    /// What was said before the request. It is no part of it, so all of it is quoted.
    public let context: [CardRow]
    private let previews: [Details.Preview]

    init(_ card: Card) {
        let details = card.details ?? Details()
        riskReason = details.dangers.isEmpty ? card.riskReason : nil
        dangers = Self.rows(of: details.dangers)
        if let parts = card.laidOutBody {
            (body, previews) = (parts.flatMap(\.cardRows), details.previews)
        } else {
            (body, previews) = (card.body.flatMap(\.cardRows), [])
        }
        context = details.context.flatMap { quote in
            var rows = [CardRow]([TextSpan(quote.text, [.emphasis])], look: .prose)
            for index in rows.indices { rows[index].isQuoted = true }
            return rows.labelled(quote.label)
        }
    }

    /// Empty if the option has none.
    public func preview(ofOption option: Int, of question: Int) -> [CardRow] {
        previews.filter { $0.question == question && $0.option == option }
            .flatMap { [CardRow](drawing: [TextSpan($0.text)]) }
    }

    /// Neighbours with the same cause share it, since it may be long.
    private static func rows(of dangers: [Details.Danger]) -> [CardRow] {
        var rows: [CardRow] = []
        var rest = dangers[...]
        while let first = rest.first {
            let group = rest.prefix { $0.cause == first.cause }
            let reasons = TextSpan(group.map(\.reason).joined(separator: "\n"), [.strong])
            let cause = first.cause.map { [CardRow]([TextSpan($0, [.marked])], look: .code) } ?? []
            rows += cause.headed(by: [CardRow]([reasons], look: .prose))
            rest = rest.dropFirst(group.count)
        }
        return rows
    }
}

extension Card {
    /// The parts to draw in place of `body`. Nil unless they and the previews can all be drawn.
    var laidOutBody: [Details.Part]? {
        guard let details, !details.body.isEmpty else { return nil }
        let questions = questions ?? []
        let everyPreviewHasItsOption = details.previews.allSatisfy {
            questions.indices.contains($0.question)
                && questions[$0.question].options.indices.contains($0.option)
        }
        return everyPreviewHasItsOption ? details.body : nil
    }
}
