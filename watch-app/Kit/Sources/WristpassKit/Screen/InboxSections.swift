// The inbox's lists. Prompts, for which an agent waits, come first and are the only ones counted.
// Notices stand apart, and the history comes last.

import Foundation

/// The prompts of one session, oldest first.
public struct WaitingSession: Identifiable, Sendable {
    public let id: String
    public let entries: [InboxEntry]
}

extension AppModel {
    /// The prompts, oldest first. A request counts as one until its card says that it is a notice.
    public var waiting: [InboxEntry] {
        inbox.entries.filter { $0.isPending && !$0.isNotice && !history.isHidden($0.id) }
            .sorted { $0.createdAt < $1.createdAt }
    }

    /// The session that has waited longest is first.
    public var waitingSessions: [WaitingSession] {
        let waiting = waiting
        var groups = Dictionary(grouping: waiting, by: \.asker)
        return waiting.map(\.asker).compactMap { asker in
            groups.removeValue(forKey: asker).map {
                WaitingSession(id: "\(asker.host) \(asker.key)", entries: $0)
            }
        }
    }

    /// Failed turns first, then dialogs at the terminal, then the rest, each with the newest first.
    /// A notice stays while this device's reply to it is on its way.
    public var notices: [InboxEntry] {
        let rank = { (entry: InboxEntry) -> Int in
            [Card.Topic.failed, .waiting].firstIndex { $0 == entry.card?.topic } ?? 2
        }
        return inbox.entries.filter { isAmongNotices($0) }.sorted {
            (rank($0), $1.createdAt) < (rank($1), $0.createdAt)
        }
    }

    /// Ended prompts, and notices that got a reply or ended unseen. The last to end is first, and a
    /// prompt that was asked again shows only as its last request.
    public var recent: [InboxEntry] {
        let lastRequests = Dictionary(grouping: inbox.entries, by: \.prompt).values
            .compactMap { requests in requests.max { $0.seq < $1.seq } }
        let place = { (entry: InboxEntry) in (entry.endedAt ?? entry.createdAt, entry.seq) }
        return lastRequests.filter {
            !$0.isPending && $0.card != nil && !history.isIgnoredNotice($0) && !isAmongNotices($0)
                && !history.isHidden($0.id)
        }.sorted { place($0) > place($1) }
    }

    /// Once a card needs no more of the person: the prompt to go on to, its own session's first.
    public func nextWaiting(after key: RequestKey) -> InboxEntry? {
        let current = entry(key)
        guard current.map(canAnswer) != true else { return nil }
        let open = waiting.filter { $0.id != key && canAnswer($0) && status(of: $0.id) == nil }
        return open.first { $0.id.host == key.host && $0.card?.session == current?.card?.session }
            ?? open.first
    }

    private func isAmongNotices(_ entry: InboxEntry) -> Bool {
        guard entry.isNotice, !history.isHidden(entry.id) else { return false }
        let status = status(of: entry.id)
        return entry.isPending || status?.needsSending == true || status == .accepted
    }
}
