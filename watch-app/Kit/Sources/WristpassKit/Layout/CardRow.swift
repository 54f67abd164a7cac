// A row is a few neighbouring lines of a card that look alike, and is drawn as one piece of text. It is
// wrapped only when it is drawn, so a long card costs no more than what is on the screen.

import Foundation

public struct CardRow: Equatable, Sendable {
    public enum Look: Equatable, Sendable {
        case prose, code, added, removed, rule
        /// A small heading in the host's words.
        case label
        case heading(level: Int)
        /// One row of a table, as a list of header and cell.
        case tableRow
        /// The host's own words in a diff, such as "42 unchanged lines".
        case note

        public var isMonospaced: Bool { [.code, .added, .removed, .note].contains(self) }
    }

    struct Line: Equatable, Sendable {
        var spans: [TextSpan]
        /// In a diff: `+`, `-` or a space.
        var sign: Character?
        var number: Int?
        /// On a later piece of a line that is too long for one row: that line's indent.
        var continuedIndent: Int?
    }

    /// Where a row stands, in columns: widths of a character of the monospaced font.
    public struct Margins: Equatable, Sendable {
        /// For the bar beside a quote.
        public let quote: Int
        public let indent: Int
        public let marker: Int
    }

    private static let columnsPerIndent = 2
    /// Below this, as on a Watch, a column of line numbers would leave too little for the code.
    private static let columnsForLineNumbers = 30
    private static let fewestColumns = 6

    public let look: Look
    var lines: [Line]
    /// Whether a gap comes before it.
    public internal(set) var startsBlock = false
    /// The bullet or number of the list item that it starts.
    public internal(set) var marker: String?
    var indent = 0
    var isQuoted = false
    /// The digits of its diff's longest line number.
    var numberWidth = 0
    /// For a drawing, which is never wrapped: the columns of its longest line.
    var drawingWidth: Int?

    /// However deep a list is, it leaves most of the width to its text.
    public func margins(columns: Int) -> Margins {
        let depth = marker == nil ? indent : max(indent - 1, 0)
        return Margins(
            quote: isQuoted ? 1 : 0, indent: min(depth * Self.columnsPerIndent, columns / 3),
            marker: marker.map { $0.count + 1 } ?? 0)
    }

    /// What to draw beside the margins, where the row as a whole is `columns` wide.
    public func text(columns: Int) -> [TextSpan] {
        let width = max(widthOfText(columns: columns), drawingWidth ?? 0)
        let drawn =
            look.isMonospaced
            ? monospacedLines(columns: width)
            : lines.map { ProseWrapping.markingBreaks(in: $0.spans, columns: width) }
        return drawn.joined(separator: [TextSpan("\n")]).filter { !$0.text.isEmpty }
    }

    public func scrollsSideways(columns: Int) -> Bool {
        drawingWidth.map { $0 > widthOfText(columns: columns) } ?? false
    }

    /// For VoiceOver, which sees no colour and passes over a sign.
    public var spoken: String {
        let text = lines.map(\.spans.text).joined(separator: "\n")
        let place = lines.first?.number.map { " at line \($0)" } ?? ""
        switch look {
        case .added: return "Added\(place): \(text)"
        case .removed: return "Removed\(place): \(text)"
        default: return isQuoted ? "Quote: \(text)" : text
        }
    }

    private func widthOfText(columns: Int) -> Int {
        let margins = margins(columns: columns)
        return columns - margins.quote - margins.indent - margins.marker
    }

    private func monospacedLines(columns: Int) -> [[TextSpan]] {
        let showsNumbers = numberWidth > 0 && columns >= Self.columnsForLineNumbers
        var drawn: [[TextSpan]] = []
        if !showsNumbers, look != .code, let number = lines.first?.number {
            drawn.append([TextSpan("Line \(number)", [.aside])])
        }
        for line in lines {
            let gutter = gutter(of: line, withNumber: showsNumbers)
            let blank = [TextSpan.spaces(gutter.text.count)]
            let wrapped = CodeWrapping.wrap(
                line.spans, columns: max(columns - gutter.text.count, Self.fewestColumns),
                continuedIndent: line.continuedIndent)
            for (index, spans) in wrapped.enumerated() {
                drawn.append((index == 0 && line.continuedIndent == nil ? gutter : blank) + spans)
            }
        }
        return drawn
    }

    private func gutter(of line: Line, withNumber: Bool) -> [TextSpan] {
        guard let sign = line.sign else { return [] }
        guard withNumber else { return [TextSpan("\(sign) ")] }
        let number = line.number.map(String.init) ?? ""
        return [
            .spaces(numberWidth - number.count), TextSpan(number, [.aside]), TextSpan(" \(sign) "),
        ]
    }
}

extension [CardRow] {
    /// A card can hold 256 KiB, all on one line. Short rows let a list lay out only what is on the
    /// screen, and keep any one view from growing too tall to draw.
    private static let linesPerRow = 30
    private static let charactersPerRow = 900
    /// Anything larger is no picture to take in, and is wrapped as other code is.
    private static let largestDrawing = (columns: 160, lines: 200)

    /// Gathers neighbouring lines of one look into short rows, which make one block.
    init(grouping lines: [(look: CardRow.Look, line: CardRow.Line)]) {
        self = []
        var characters = 0
        for (look, line) in lines {
            let pieces = line.spans.pieces(ofAtMost: Self.charactersPerRow)
            let indent = pieces.count > 1 ? CodeWrapping.indent(of: line.spans) : nil
            for (index, spans) in pieces.enumerated() {
                let piece = CardRow.Line(
                    spans: spans, sign: line.sign, number: line.number,
                    continuedIndent: index > 0 ? indent : nil)
                let size = spans.reduce(0) { $0 + $1.text.count }
                if index == 0, last?.look == look, self[count - 1].lines.count < Self.linesPerRow,
                    characters + size <= Self.charactersPerRow
                {
                    self[count - 1].lines.append(piece)
                    characters += size
                } else {
                    append(CardRow(look: look, lines: [piece], startsBlock: isEmpty))
                    characters = size
                }
            }
        }
    }

    init(_ spans: [TextSpan], look: CardRow.Look) {
        self.init(grouping: spans.lines.map { (look, CardRow.Line(spans: $0)) })
    }

    public init(_ text: String, look: CardRow.Look) { self.init([TextSpan(text)], look: look) }

    /// One row, so that all its lines scroll sideways together.
    init(drawing spans: [TextSpan]) {
        let lines = spans.lines
        let width = lines.map(CodeWrapping.width(ofLine:)).max() ?? 0
        guard width <= Self.largestDrawing.columns, lines.count <= Self.largestDrawing.lines else {
            self.init(spans, look: .code)
            return
        }
        let drawn = lines.map { CardRow.Line(spans: $0) }
        self = [CardRow(look: .code, lines: drawn, startsBlock: true, drawingWidth: width)]
    }

    /// Puts a heading directly above the rows.
    func headed(by heading: [CardRow]) -> [CardRow] {
        var rows = self
        if !rows.isEmpty, !heading.isEmpty { rows[0].startsBlock = false }
        return heading + rows
    }

    func labelled(_ label: String?) -> [CardRow] {
        label.map { headed(by: [CardRow]($0, look: .label)) } ?? self
    }
}
