// A card's details: what helps a person decide, beyond the request itself. Reading them never fails.
// A field that can't be read counts as absent, and the card still shows the whole request.

import Foundation

struct Details: Equatable, Sendable {
    struct Danger: Decodable, Equatable, Sendable {
        let reason: String
        /// The part of the request that causes it.
        let cause: String?
    }

    /// A mock-up or a snippet for one option of one question, both counted from 0.
    struct Preview: Decodable, Equatable, Sendable {
        let question: Int
        let option: Int
        let text: String
    }

    struct Quote: Decodable, Equatable, Sendable {
        /// Who said it.
        let label: String
        let text: String
    }

    /// One block of a laid-out body. Parts never nest: `indent` and `quoted` say where one stands.
    struct Part: Decodable, Equatable, Sendable {
        /// Closed on purpose: a body with an unknown part can't be drawn whole, so it is not read.
        enum Kind: String, Decodable {
            case paragraph, heading, code, table, rule, diff
        }

        let type: Kind
        let label: String?
        let indent: UInt8?
        let marker: String?
        let quoted: Bool?
        let level: UInt8?
        /// Whether it is code that is a picture, none of whose lines may wrap.
        let drawing: Bool?
        var spans: [TextSpan]?
        /// A table's rows, each a list of cells. The first is the header.
        var rows: [[[TextSpan]]]?
        var lines: [DiffLine]?
    }

    struct DiffLine: Decodable, Equatable, Sendable {
        /// Closed, as a part's kind is.
        enum Kind: String, Decodable {
            case added, removed, same, note
        }

        let type: Kind
        let number: Int?
        var spans: [TextSpan]?
    }

    var repository: String?
    var session: String?
    var task: String?
    var sessionKey: String?
    var topic: Card.Topic?
    var takesReply = false
    var takesNote = false
    /// The refusals whose reason would reach no one.
    var withoutReason: [ChoiceID] = []
    var fields: [Field] = []
    var dangers: [Danger] = []
    /// Empty if the card's own body is to be drawn.
    var body: [Part] = []
    /// What a long request has in place of `body`. A `VerifiedCard` has it unfolded into that.
    var outline: Outline?
    var previews: [Preview] = []
    var context: [Quote] = []
}

extension Details: Decodable {
    private enum CodingKeys: CodingKey {
        case repository, session, task, sessionKey, topic, takesReply, takesNote
        case withoutReason, fields, dangers, body, outline, previews, context
    }

    init(from decoder: any Decoder) {
        guard let fields = try? decoder.container(keyedBy: CodingKeys.self) else { return }
        repository = try? fields.decode(String.self, forKey: .repository)
        session = try? fields.decode(String.self, forKey: .session)
        task = try? fields.decode(String.self, forKey: .task)
        sessionKey = try? fields.decode(String.self, forKey: .sessionKey)
        topic = try? fields.decode(Card.Topic.self, forKey: .topic)
        takesReply = (try? fields.decode(Bool.self, forKey: .takesReply)) ?? false
        takesNote = (try? fields.decode(Bool.self, forKey: .takesNote)) ?? false
        withoutReason = (try? fields.decode([ChoiceID].self, forKey: .withoutReason)) ?? []
        self.fields = (try? fields.decode([Field].self, forKey: .fields)) ?? []
        dangers = (try? fields.decode([Danger].self, forKey: .dangers)) ?? []
        context = (try? fields.decode([Quote].self, forKey: .context)) ?? []
        // Only with its previews is a laid-out body the whole request.
        guard
            let previews = fields.contains(.previews)
                ? try? fields.decode([Preview].self, forKey: .previews) : []
        else { return }
        self.previews = previews
        body = (try? fields.decode([Part].self, forKey: .body)) ?? []
        outline = try? fields.decode(Outline.self, forKey: .outline)
    }
}

/// A stretch of text in one style. The text is never markup.
public struct TextSpan: Equatable, Sendable {
    public enum Style: String, OpenEnum {
        case strong, emphasis, code, struck, plain
        /// What Markdown would hide, such as a link's target. Also line numbers and cells' headers.
        case aside
        /// The changed words of a diff's line, or the dangerous part of a command.
        case marked
        public static let fallback = plain
    }

    public internal(set) var text: String
    public let styles: [Style]

    init(_ text: String, _ styles: [Style] = []) {
        self.text = text
        self.styles = styles
    }
}

extension TextSpan: Decodable {
    private enum CodingKeys: CodingKey {
        case text, styles
    }

    public init(from decoder: any Decoder) throws {
        let fields = try decoder.container(keyedBy: CodingKeys.self)
        self.init(
            try fields.decode(String.self, forKey: .text),
            try fields.decodeIfPresent([Style].self, forKey: .styles) ?? [])
    }
}
