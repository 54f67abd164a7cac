// What the person has written to a session and not yet sent. It outlasts the screen and the app.

import Foundation
import Observation

struct MessageDraft: Codable, Equatable, Sendable {
    var text = ""
    /// The undelivered messages that `text` was taken from.
    var reused: Set<RequestID> = []
}

/// A draft as the inbox lists it, where it can still be reached once its session has ended.
public struct UnsentMessage: Codable, Equatable, Identifiable, Sendable {
    public let id: SessionID
    /// Who it is for.
    public let origin: String?
    let date: Date
    let draft: MessageDraft

    public var text: String { draft.text }
}

@MainActor @Observable
final class MessageDrafts {
    private static let lifetime: TimeInterval = 30 * 24 * 3600

    private var messages: [SessionID: UnsentMessage] = [:]
    private let files: JSONFolder<UnsentMessage>

    init(device: Device) {
        files = JSONFolder(folder: device.folder.appendingPathComponent("message-drafts"))
    }

    var newestFirst: [UnsentMessage] { messages.values.sorted { $0.date > $1.date } }

    func load() {
        for message in files.all() where messages[message.id] == nil {
            messages[message.id] = message
        }
        for message in messages.values where message.date + Self.lifetime < .now {
            remove(message.id)
        }
    }

    func draft(for session: SessionID) -> MessageDraft {
        messages[session]?.draft ?? MessageDraft()
    }

    /// If the disk is full, the draft lasts as long as the app runs.
    func save(_ draft: MessageDraft, for session: SessionID, origin: String?) {
        guard draft.text.unlessBlank != nil else { return remove(session) }
        let message = UnsentMessage(
            id: session, origin: origin ?? messages[session]?.origin, date: .now, draft: draft)
        messages[session] = message
        try? files.put(message, as: session.description)
    }

    func remove(_ session: SessionID) {
        if messages.removeValue(forKey: session) != nil { try? files.remove(session.description) }
    }

    func forget(_ host: HostID) {
        for session in messages.keys where session.host == host { remove(session) }
    }
}
