// A long request's layout without its text. It points into the card's own blocks, and unfolds into the
// parts that a shorter request is sent with.

import Foundation

struct Outline: Decodable, Equatable, Sendable {
    /// Adds one span, unless its text is empty, to whatever was started last.
    struct Step: Decodable, Equatable, Sendable {
        let starts: Start?
        /// How many bytes of the source to pass over first. It may be negative.
        let skip: Int32?
        /// The span's text, if the source doesn't have it.
        let text: String?
        let styles: [TextSpan.Style]?

        func spans(of text: String) -> [TextSpan] {
            text.isEmpty ? [] : [TextSpan(text, styles ?? [])]
        }
    }

    enum Start: Equatable, Sendable {
        case part(Details.Part)
        case row, cell
        case line(Line)
    }

    struct Line: Decodable, Equatable, Sendable {
        let type: Details.DiffLine.Kind
        /// Its number, less that of the last line that had one.
        let advance: Int32?
    }

    let steps: [Step]
    /// Pairs of numbers: which step comes next, and how many bytes of the source it takes.
    let walk: [Int32]

    /// Nil if it is no outline of these blocks.
    func parts(of blocks: [Card.Block]) -> [Details.Part]? {
        guard walk.count.isMultiple(of: 2) else { return nil }
        let source = Array(blocks.map(\.text).joined(separator: "\n").utf8)
        var parts: [Details.Part] = []
        // 64 bits, so that no sum overflows on a Watch.
        var (position, lastNumber): (Int64, Int64) = (0, 0)
        for pair in stride(from: 0, to: walk.count, by: 2) {
            guard steps.indices.contains(Int(walk[pair])) else { return nil }
            let step = steps[Int(walk[pair])]
            let start = position + Int64(step.skip ?? 0)
            position = start + Int64(walk[pair + 1])
            guard let text = step.text ?? source.text(from: start, to: position) else { return nil }
            if case .part(let part) = step.starts { parts.append(part) }
            guard var part = parts.popLast() else { return nil }
            switch step.starts {
            case .line(let line):
                for (index, spans) in [TextSpan(text)].lines.enumerated() {
                    // Each line after the first begins with its sign.
                    let words = String(spans.text.unicodeScalars.dropFirst(min(index, 1)))
                    lastNumber += line.advance.map { index == 0 ? Int64($0) : 1 } ?? 0
                    let number = line.advance == nil ? nil : Int(exactly: lastNumber)
                    part.lines.add(
                        .init(type: line.type, number: number, spans: step.spans(of: words)))
                }
            case .row:
                part.rows.add([])
                part.add(step.spans(of: text))
            case .cell:
                guard var cells = part.rows?.popLast() else { return nil }
                cells.append(step.spans(of: text))
                part.rows.add(cells)
            case .part, nil:
                part.add(step.spans(of: text))
            }
            parts.append(part)
        }
        return parts
    }
}

extension Outline.Start: Decodable {
    private enum CodingKeys: CodingKey {
        case part, line
    }

    init(from decoder: any Decoder) throws {
        if let name = try? String(from: decoder) {
            guard name == "row" || name == "cell" else { throw OpenError.malformed }
            self = name == "row" ? .row : .cell
            return
        }
        let fields = try decoder.container(keyedBy: CodingKeys.self)
        if let part = try fields.decodeIfPresent(Details.Part.self, forKey: .part) {
            self = .part(part)
        } else {
            self = .line(try fields.decode(Outline.Line.self, forKey: .line))
        }
    }
}

extension Details.Part {
    /// Adds to its last line, or else to its last cell, or else to its own spans.
    fileprivate mutating func add(_ more: [TextSpan]) {
        for span in more {
            if let line = lines?.indices.last {
                lines?[line].spans.add(span)
            } else if let row = rows?.indices.last, let cell = rows?[row].indices.last {
                rows?[row][cell].append(span)
            } else {
                spans.add(span)
            }
        }
    }
}

extension Optional where Wrapped: RangeReplaceableCollection {
    fileprivate mutating func add(_ element: Wrapped.Element) {
        if self?.append(element) == nil { self = Wrapped([element]) }
    }
}

extension [UInt8] {
    /// Nil unless that is a stretch of whole characters.
    fileprivate func text(from start: Int64, to end: Int64) -> String? {
        guard 0 <= start, start <= end, end <= count else { return nil }
        let bytes = self[Int(start)..<Int(end)]
        let text = String(decoding: bytes, as: UTF8.self)
        return text.utf8.elementsEqual(bytes) ? text : nil
    }
}
