// The rows of one part of a laid-out body.

import Foundation

extension Details.Part {
    /// A header is repeated for every row of its table, so a longer one is shortened there.
    private static let longestHeader = 40

    var cardRows: [CardRow] {
        if isBlank { return [] }
        var rows = content
        if rows.isEmpty { rows = [CardRow]("", look: .prose) }
        rows = rows.labelled(label)
        rows[0].marker = marker
        for index in rows.indices {
            rows[index].indent = Int(indent ?? 0)
            rows[index].isQuoted = quoted == true
        }
        return rows
    }

    /// A card whose request is all in its questions has such a part for a body.
    private var isBlank: Bool {
        type == .paragraph && label == nil && marker == nil && (spans ?? []).isEmpty
    }

    private var content: [CardRow] {
        switch type {
        case .paragraph: [CardRow](spans ?? [], look: .prose)
        case .heading: [CardRow](spans ?? [], look: .heading(level: Int(level ?? 1)))
        case .code where drawing == true: [CardRow](drawing: spans ?? [])
        case .code: [CardRow](spans ?? [], look: .code)
        case .rule: [CardRow]("", look: .rule)
        case .table: tableRows
        case .diff: diffRows
        }
    }

    /// Columns don't fit a Watch, so each row becomes a list of "header: cell".
    private var tableRows: [CardRow] {
        guard let header = rows?.first, let records = rows?.dropFirst() else { return [] }
        let names = header.map(\.text)
        let labels = names.map { name in
            name.count > Self.longestHeader ? name.prefix(Self.longestHeader) + "…" : name
        }
        var lists = records.map { cells in
            cells.enumerated().map { column, cell in
                let label = column < labels.count ? labels[column] : ""
                return label.isEmpty ? cell : [TextSpan(label + ": ", [.aside])] + cell
            }
        }
        // Where the labels leave some of the header out, it comes first, in full.
        if labels != names || !records.contains(where: { $0.count >= header.count }) {
            lists.insert(header, at: 0)
        }
        return lists.flatMap {
            [CardRow](Array($0.joined(separator: [TextSpan("\n")])), look: .tableRow)
        }
    }

    private var diffRows: [CardRow] {
        let lines = lines ?? []
        var rows = [CardRow](
            grouping: lines.map { line in
                let (look, sign) = line.type.lookAndSign
                return (look, .init(spans: line.spans ?? [], sign: sign, number: line.number))
            })
        let numberWidth = lines.compactMap(\.number).map { String($0).count }.max() ?? 0
        for index in rows.indices { rows[index].numberWidth = numberWidth }
        return rows
    }
}

extension Details.DiffLine.Kind {
    fileprivate var lookAndSign: (CardRow.Look, Character?) {
        switch self {
        case .added: (.added, "+")
        case .removed: (.removed, "-")
        case .same: (.code, " ")
        case .note: (.note, nil)
        }
    }
}
