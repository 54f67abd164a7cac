// Values as people type or pick them, and their standard forms.

import Foundation

enum FieldValues {
    private static let numberForm = #"^([+-]?)([0-9]*)(?:[.,]([0-9]*))?([eE][+-]?[0-9]{1,3})?$"#
    /// What is sure to fit in 64 bits.
    private static let integerForm = #"^(?:-[0-9]{1,18}|[0-9]{1,19})$"#
    private static let thousandsForm = #"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"#
    private static let emailForm = #"^[^\s@,]+@[^\s@,.]+(?:\.[^\s@,.]+)*$"#
    private static let uriForm = #"^([A-Za-z][A-Za-z0-9+.\-]*)(:/*[^\s/]\S*)$"#
    private static let dateForm = #"^([0-9]{4})-([0-9]{2})-([0-9]{2})$"#
    private static let dateTimeForm =
        #"^([0-9\-]{10})[Tt ]((?:[01][0-9]|2[0-3]):[0-5][0-9])(:[0-5][0-9](?:\.[0-9]+)?)?"#
        + #"([Zz]|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])$"#
    /// The zeros of Arabic, Persian, Devanagari and full-width number pads.
    private static let zeros: [UInt32] = [0x660, 0x6F0, 0x966, 0xFF10]

    /// Nil if `words` are no value of that kind.
    static func inStandardForm(_ words: String, as kind: Field.Kind) -> String? {
        switch kind {
        case .choice, .text: return words
        case .integer: return number(words).flatMap { parts(integerForm, of: $0)?[0] }
        case .number: return number(words)
        case .email: return parts(emailForm, of: words)?[0]
        case .uri: return parts(uriForm, of: words).map { $0[1].lowercased() + $0[2] }
        case .date: return isDate(words) ? words : nil
        case .dateTime:
            guard let found = parts(dateTimeForm, of: words), isDate(found[1]) else { return nil }
            let seconds = found[3].isEmpty ? ":00" : found[3]
            return "\(found[1])T\(found[2])\(seconds)\(found[4].uppercased())"
        }
    }

    /// "1,250" is a little over one to some people, and over a thousand to others.
    static func hasAmbiguousComma(_ words: String) -> Bool {
        parts(thousandsForm, of: inASCII(words)) != nil
    }

    /// What a picker shows for a text in the standard form.
    static func date(from text: String, as kind: Field.Kind, in zone: TimeZone) -> Date? {
        let found = parts(dateTimeForm, of: text)
        let toTheMinute = found.map { "\($0[1])T\($0[2]):00\($0[4])" }
        return formatter(for: kind, in: zone).date(from: toTheMinute ?? text)
    }

    static func text(for date: Date, as kind: Field.Kind, in zone: TimeZone) -> String {
        formatter(for: kind, in: zone).string(from: date)
    }

    private static func formatter(for kind: Field.Kind, in zone: TimeZone) -> DateFormatter {
        let formatter = DateFormatter()
        // Otherwise the person's own calendar and digits would be sent.
        formatter.locale = Locale(identifier: "en_US_POSIX")
        formatter.timeZone = zone
        formatter.dateFormat = kind == .date ? "yyyy-MM-dd" : "yyyy-MM-dd'T'HH:mm':00'XXXXX"
        return formatter
    }

    /// As JSON writes it.
    private static func number(_ words: String) -> String? {
        guard let found = parts(numberForm, of: inASCII(words)) else { return nil }
        let (sign, whole, decimals, exponent) = (found[1], found[2], found[3], found[4])
        if whole.isEmpty, decimals.isEmpty { return nil }
        let digits = String(whole.drop { $0 == "0" })
        let start = (sign == "-" ? sign : "") + (digits.isEmpty ? "0" : digits)
        return start + (decimals.isEmpty ? "" : ".\(decimals)") + exponent
    }

    private static func inASCII(_ number: String) -> String {
        number.unicodeScalars.map { scalar -> String in
            if scalar == "\u{2212}" { return "-" }
            if scalar == "\u{66B}" { return "." }
            let zero = zeros.first { ($0...$0 + 9).contains(scalar.value) }
            return zero.map { String(scalar.value - $0) } ?? String(scalar)
        }.joined()
    }

    private static func isDate(_ text: String) -> Bool {
        guard let found = parts(dateForm, of: text), let year = Int(found[1]),
            let month = Int(found[2]), let day = Int(found[3]), (1...12).contains(month)
        else { return false }
        let isLeapYear = year.isMultiple(of: year.isMultiple(of: 100) ? 400 : 4)
        let lengths = [31, isLeapYear ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
        return (1...lengths[month - 1]).contains(day)
    }

    private static func parts(_ form: String, of text: String) -> [String]? {
        (try? NSRegularExpression(pattern: form))?.groups(in: text)
    }
}

extension NSRegularExpression {
    /// The first match, and then each of its groups. One that is left out is empty.
    func groups(in text: String) -> [String]? {
        let whole = NSRange(location: 0, length: text.utf16.count)
        guard let found = firstMatch(in: text, range: whole) else { return nil }
        return (0..<found.numberOfRanges).map { group in
            Range(found.range(at: group), in: text).map { String(text[$0]) } ?? ""
        }
    }
}
