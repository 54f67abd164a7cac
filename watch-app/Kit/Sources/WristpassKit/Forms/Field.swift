// The rules for one question of a form, by which an answer is checked before it is sent. The host
// checks it again. tests/fixtures/vectors/forms.json holds both to the same results.

import Foundation

public struct Field: Decodable, Equatable, Sendable {
    /// Closed on purpose: rules that can't all be read count as none.
    public enum Kind: String, Decodable, Sendable {
        /// Only the question's options. Every other kind is typed.
        case choice
        case text, integer, number, email, uri, date
        case dateTime = "date-time"
    }

    enum Checked: Equatable {
        /// With its text in the standard form.
        case sent(Response.Pick)
        case problem(String)
    }

    public let type: Kind
    public let title: String
    public let description: String?
    /// The rules in words, as in "a whole number, at least 1".
    let takes: String?
    /// Of a number, of the Unicode scalars in a text, or of how many options are picked.
    let minimum: Double?
    let maximum: Double?
    let pattern: String?
    let `default`: Response.Pick?
    /// The option that is sent when the field is left blank. Without one, it needs an answer.
    let blank: Int?

    public var isOptional: Bool { blank != nil }

    public var hasPicker: Bool { type == .date || type == .dateTime }

    /// Whether a keyboard should leave what is typed alone.
    public var isVerbatim: Bool { type != .text || pattern != nil }

    public var hint: String? { hasPicker ? nil : takes.map { "Takes \($0)." } }

    func check(_ typed: Response.Pick, for question: Card.Question) -> Checked {
        let wrong = Checked.problem("“\(title)” takes \(takes ?? "one of its options").")
        if type == .choice, !typed.options.isEmpty {
            let fits = !question.multiple || isWithinLimits(Double(typed.options.count))
            return fits ? .sent(Response.Pick(options: typed.options)) : wrong
        }
        guard type != .choice, let words = typed.text?.unlessBlank else {
            guard let blank else { return .problem("“\(title)” needs an answer.") }
            return .sent(Response.Pick(options: [blank]))
        }
        if type == .number, FieldValues.hasAmbiguousComma(words) {
            return .problem(
                "“\(title)” has a comma that could mark thousands. "
                    + "Leave it out, or add a 0 after the decimals.")
        }
        guard let value = FieldValues.inStandardForm(words, as: type).flatMap(matching),
            let size = type == .integer || type == .number
                ? Double(value) : Double(value.unicodeScalars.count),
            isWithinLimits(size)
        else { return wrong }
        return .sent(Response.Pick(options: [], text: value))
    }

    /// `text` if it has the pattern, or else without the capital that a keyboard starts with.
    private func matching(_ text: String) -> String? {
        // The host still checks a pattern that can't be read here.
        guard let pattern, let expression = try? NSRegularExpression(pattern: pattern) else {
            return text
        }
        let lowered =
            text.unicodeScalars.first?.isASCII == true
            ? text.prefix(1).lowercased() + text.dropFirst() : text
        return [text, lowered].first { expression.groups(in: $0) != nil }
    }

    private func isWithinLimits(_ size: Double) -> Bool {
        size.isFinite && size >= minimum ?? -.infinity && size <= maximum ?? .infinity
    }
}
