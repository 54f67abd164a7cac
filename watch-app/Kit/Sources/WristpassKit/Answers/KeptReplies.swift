// The text of every reply to a notice, from the tap on Send until a receipt confirms it, the person
// discards it or sends it again, or a month has passed. How far a reply has come is `Outbox`'s to know.
// Words that could no longer be sent where they were written are kept here too, to go as a reply.

import Foundation
import Observation

struct KeptReply: Codable, Identifiable {
    let id: UndeliveredReply.ID
    let date: Date
    /// Who the reply was for. Nil if the notification could not be verified.
    let origin: String?
    /// Nil for a reply from a notification, until its card has been fetched.
    var sessionKey: String?
    /// Why the app itself refused to send it.
    var refusal: String?
}

@MainActor @Observable
final class KeptReplies {
    private static let lifetime: TimeInterval = 30 * 24 * 3600

    private(set) var replies: [UndeliveredReply.ID: KeptReply] = [:]
    private let files: JSONFolder<KeptReply>

    init(device: Device) {
        files = JSONFolder(folder: device.folder.appendingPathComponent("replies"))
    }

    func load() {
        for reply in files.all() where replies[reply.id] == nil { replies[reply.id] = reply }
        for reply in replies.values where reply.date + Self.lifetime < .now { remove(reply.id) }
    }

    /// For a reply that is about to be sent. It takes the place of earlier ones to the same notice.
    func keepText(of tap: Tap) throws {
        guard let id = tap.replyID else { return }
        let subject = tap.subject
        try put(
            KeptReply(id: id, date: .now, origin: subject.origin, sessionKey: subject.sessionKey))
        for other in replies.keys where other.request == id.request && other != id { remove(other) }
    }

    /// For words that were never signed, and whose field is gone.
    func keep(
        _ text: String, for key: RequestKey, origin: String?, sessionKey: String? = nil,
        refusal: String
    ) {
        let reply = KeptReply(
            id: .init(request: key, text: text), date: .now, origin: origin, sessionKey: sessionKey,
            refusal: refusal)
        replies[reply.id] = reply
        try? put(reply)
    }

    func learnSession(from verified: VerifiedCard) {
        for var reply in replies.values
        where reply.id.request == verified.key && reply.sessionKey == nil {
            reply.sessionKey = verified.card.details?.sessionKey
            try? put(reply)
        }
    }

    func hasText(of tap: Tap) -> Bool { tap.replyID.flatMap { replies[$0] } != nil }

    func hasText(for key: RequestKey) -> Bool { replies.keys.contains { $0.request == key } }

    func removeText(of tap: Tap) {
        if let id = tap.replyID { remove(id) }
    }

    func remove(_ id: UndeliveredReply.ID) {
        replies[id] = nil
        try? files.remove(fileName(for: id))
    }

    func forget(_ host: HostID) {
        for id in replies.keys where id.request.host == host { remove(id) }
    }

    private func put(_ reply: KeptReply) throws {
        try files.put(reply, as: fileName(for: reply.id))
        replies[reply.id] = reply
    }

    private func fileName(for id: UndeliveredReply.ID) -> String {
        "\(id.request)-\(Data(id.text.utf8).sha256.prefix(8).hex)"
    }
}

extension Tap {
    /// Nil unless it is a reply to a notice.
    var replyID: UndeliveredReply.ID? {
        guard isReply, let text = response.text else { return nil }
        return UndeliveredReply.ID(request: subject.key, text: text)
    }
}
