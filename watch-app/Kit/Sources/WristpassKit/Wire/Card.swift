// The card, which is all that a device shows of a request, and the banner, its short form.
// Whatever this version doesn't know is read in the most cautious way.

import Foundation

public struct Card: Decodable, Equatable, Sendable {
    public enum Kind: String, OpenEnum {
        case permission, question, plan, notice, unknown
        public static let fallback = unknown
    }

    public enum Risk: String, OpenEnum {
        case routine, caution, danger
        public static let fallback = danger
    }

    /// What a notice is about.
    public enum Topic: String, OpenEnum {
        case finished, failed, other
        /// A dialog is open that only the terminal can answer.
        case waiting
        public static let fallback = other
    }

    public struct Block: Decodable, Equatable, Sendable {
        public enum Style: String, OpenEnum {
            case text, code, diff
            public static let fallback = code
        }

        public let type: Style
        public let label: String?
        let text: String
    }

    public struct Choice: Decodable, Hashable, Identifiable, Sendable {
        public let id: ChoiceID
        public let label: String
        /// Exactly what the choice grants. It must be shown wherever the choice is.
        public let detail: String?
    }

    public struct Question: Decodable, Equatable, Sendable {
        public struct Option: Decodable, Equatable, Sendable {
            public let label: String
            public let description: String?
        }

        public let header: String?
        public let text: String
        public let options: [Option]
        public let multiple: Bool
    }

    public let kind: Kind
    public let host: String
    public let project: String
    public let branch: String?
    public let agent: String?
    public let title: String
    public let body: [Block]
    public let risk: Risk
    public let riskReason: String?
    public let choices: [Choice]
    public let questions: [Question]?
    public let createdAt: Date
    public let expiresAt: Date
    /// It stays the same when the host asks again.
    let nonce: String?
    fileprivate(set) var details: Details?

    /// Nil unless this is a notice.
    public var topic: Topic? { kind == .notice ? details?.topic ?? .other : nil }

    public var takesReply: Bool { kind == .notice && details?.takesReply == true }

    public var takesNote: Bool { details?.takesNote == true }

    /// Whether a reason that comes with this choice is passed on.
    public func takesReason(_ choice: Choice) -> Bool {
        choice.id.refuses && details?.withoutReason.contains(choice.id) != true
    }

    /// The rules for a question, if it is a form's.
    public func field(_ question: Int) -> Field? {
        details?.fields.count == questions?.count ? details?.fields[question] : nil
    }
}

public struct ChoiceID: RawRepresentable, Codable, Hashable, Sendable {
    public static let allow = Self(rawValue: "allow")
    public static let always = Self(rawValue: "always")
    public static let acceptEdits = Self(rawValue: "accept-edits")
    public static let auto = Self(rawValue: "auto")
    public static let bypass = Self(rawValue: "bypass")
    public static let deny = Self(rawValue: "deny")
    public static let stop = Self(rawValue: "stop")
    public static let terminal = Self(rawValue: "terminal")
    public static let answer = Self(rawValue: "answer")
    /// For a notice that takes a reply. No card lists it among its choices.
    public static let reply = Self(rawValue: "reply")

    public let rawValue: String

    public init(rawValue: String) { self.rawValue = rawValue }

    /// Whether it turns the request down, and so may carry a reason.
    public var refuses: Bool { self == .deny || self == .stop }

    /// Whether it lets the call run, and so may carry a note.
    var allows: Bool { [.allow, .always, .acceptEdits, .auto, .bypass].contains(self) }

    /// What to call it where its card, which has the host's label, is not at hand.
    var name: String {
        switch self {
        case .always: "Always allow"
        case .acceptEdits: "Accept edits"
        case .auto: "Approve in auto mode"
        case .bypass: "Approve and bypass permissions"
        case .terminal: "Leave to the terminal"
        default: rawValue.capitalized
        }
    }

    var isKnown: Bool {
        [.allow, .always, .acceptEdits, .auto, .bypass, .deny, .stop, .terminal, .answer, .reply]
            .contains(self)
    }
}

/// A card as it is signed: JSON inside a string, so that every device hashes the same bytes.
struct CardText: WireMessage, Codable {
    static let type = "wristpass-card"

    let card: String
}

/// A card whose signature has been checked.
public struct VerifiedCard: Equatable, Sendable {
    public let key: RequestKey
    public let card: Card
    let digest: String

    init(_ text: CardText, for key: RequestKey) throws {
        let bytes = Data(text.card.utf8)
        self.key = key
        var card: Card = try JSON.decode(from: bytes)
        if let parts = card.details?.outline?.parts(of: card.body) { card.details?.body = parts }
        self.card = card
        digest = bytes.sha256.hex
    }
}

struct Banner: WireMessage, Codable, Equatable {
    static let type = "wristpass-banner"

    var kind: Card.Kind
    var risk: Card.Risk
    var title: String
    var subtitle: String
    var body: String
    var quick: Bool
    var digest: String
    var expiresAt: Date
    var takesReply: Bool?
    /// A reason for a deny would reach no one.
    var withoutReason: Bool?

    var offersReply: Bool { kind == .notice && takesReply == true }

    var offersDeny: Bool { [.permission, .question, .plan].contains(kind) }

    /// Apple documents that printf-style escapes are stripped from a notification's body before it
    /// is shown. With a `%` in it, the screen may not hold the whole request.
    var offersAllow: Bool {
        quick && kind == .permission && risk != .danger && !body.utf8.contains(UInt8(ascii: "%"))
    }

    func offers(_ choice: ChoiceID) -> Bool {
        switch choice {
        case .allow: offersAllow
        case .deny: offersDeny
        case .reply: offersReply
        default: false
        }
    }
}
