// Wraps a line of monospaced text. The system would break `--since` after its dashes, restart at the
// left edge, and add a hyphen to a word that it splits. Here only spaces and line breaks are added.

import Foundation

enum CodeWrapping {
    private static let tabWidth = 4
    /// How far beyond its line's indent the rest hangs, so that it doesn't read as a line of its own.
    private static let hang = 2

    /// In columns.
    static func indent(of line: [TextSpan]) -> Int {
        line.lazy.flatMap(\.text).prefix { $0 == " " || $0 == "\t" }
            .reduce(0) { $0 + ($1 == " " ? 1 : tabWidth) }
    }

    /// In columns.
    static func width(ofLine line: [TextSpan]) -> Int {
        expandingTabs(line.characters).reduce(0) { $0 + width(of: $1.character) }
    }

    /// Returns lines of at most `columns`, not counting a space at the end.
    ///
    /// A word that fits a line stays whole, if need be with less of an indent. The exception is a
    /// line's first word, which must show where the line's own indent ends.
    ///
    /// `continuedIndent` is for a later piece of a very long line: that line's indent.
    static func wrap(_ line: [TextSpan], columns: Int, continuedIndent: Int? = nil) -> [[TextSpan]]
    {
        let margin = min((continuedIndent ?? indent(of: line)) + hang, columns * 2 / 3)
        var lines: [(margin: Int, characters: [StyledCharacter])] = []
        var used = 0
        func startLine(margin: Int) {
            lines.append((margin, []))
            used = margin
        }

        startLine(margin: continuedIndent == nil ? 0 : margin)
        var isFirstWord = true
        for word in words(in: expandingTabs(line.characters)) {
            let isSpace = word[0].character == " "
            let width = word.reduce(0) { $0 + self.width(of: $1.character) }
            if !isSpace, used + width > columns, width <= columns {
                if !isFirstWord {
                    startLine(margin: min(margin, columns - width))
                } else if continuedIndent != nil, lines[0].characters.isEmpty {
                    lines = []
                    startLine(margin: columns - width)
                }
            }
            for next in word {
                let nextWidth = self.width(of: next.character)
                // One space may reach past the edge, or it would start the next line.
                if used + nextWidth > columns + (isSpace ? 1 : 0) { startLine(margin: margin) }
                lines[lines.count - 1].characters.append(next)
                used += nextWidth
            }
            isFirstWord = isFirstWord && isSpace
        }
        return lines.map { [.spaces($0.margin)] + [TextSpan](joining: $0.characters) }
    }

    /// In columns. What the monospaced font lacks comes from a wider one, so this errs on that side.
    static func width(of character: Character) -> Int {
        if character.isAlphabeticScript { return 1 }
        let scalars = character.unicodeScalars
        if scalars.contains(where: { $0.properties.isEmojiPresentation || $0 == "\u{FE0F}" }) {
            return 3
        }
        let punctuationAndBoxes: [ClosedRange<UInt32>] = [0x2010...0x2027, 0x2500...0x259F]
        let first = scalars[scalars.startIndex].value
        return punctuationAndBoxes.contains { $0.contains(first) } ? 1 : 2
    }

    /// Each space is a word of its own.
    private static func words(in characters: [StyledCharacter]) -> [[StyledCharacter]] {
        var words: [[StyledCharacter]] = []
        for next in characters {
            if next.character != " ", let last = words.last?.last, last.character != " " {
                words[words.count - 1].append(next)
            } else {
                words.append([next])
            }
        }
        return words
    }

    private static func expandingTabs(_ characters: [StyledCharacter]) -> [StyledCharacter] {
        characters.flatMap { next in
            let space = StyledCharacter(character: " ", styles: next.styles)
            return next.character == "\t" ? Array(repeating: space, count: tabWidth) : [next]
        }
    }
}
