// The ended requests that this device has seen, kept after the relay has forgotten them, and the
// requests that the person has put out of sight. Cards and a call's last lines are stored sealed, as
// they came. Notices are many, so one that got no reply is kept only if the app never showed it while
// it held.

import Foundation
import Observation

@MainActor @Observable
final class History {
    private struct Record: Codable, Equatable {
        let key: RequestKey
        let seq: Int64
        let date: Date
        let ending: String
        let receipt: Receipt?
        let wasAnswered: Bool
        var hasCard: Bool
        /// Version 0.2.0 kept no such notice.
        var isUnansweredNotice: Bool?
        let sealedResult: String?
        let endedAt: Date?
    }

    private struct Mark: Codable {
        let key: RequestKey
        let since: Date
    }

    private static let lifetime: TimeInterval = 7 * 24 * 3600
    /// Longer than a request can be pending, or than a relay as a rule lists an ended one.
    private static let markLifetime: TimeInterval = 30 * 24 * 3600

    /// Tests lower it.
    @ObservationIgnored var mostKept = 50
    @ObservationIgnored private var records: [RequestKey: Record] = [:]
    private var hidden: Set<RequestKey> = []
    private var seenNotices: Set<RequestKey> = []
    private let recordFiles: JSONFolder<Record>
    private let cardFiles: JSONFolder<String>
    private let hiddenFiles: JSONFolder<Mark>
    private let seenFiles: JSONFolder<Mark>

    init(device: Device) {
        let folder = device.folder.appendingPathComponent("history")
        recordFiles = JSONFolder(folder: folder.appendingPathComponent("endings"))
        cardFiles = JSONFolder(folder: folder.appendingPathComponent("cards"))
        hiddenFiles = JSONFolder(folder: folder.appendingPathComponent("hidden"))
        seenFiles = JSONFolder(folder: folder.appendingPathComponent("seen"))
    }

    func load() {
        for record in recordFiles.all() where !has(record.key) { records[record.key] = record }
        hidden.formUnion(markedKeys(in: hiddenFiles))
        seenNotices.formUnion(markedKeys(in: seenFiles))
        prune()
    }

    func has(_ key: RequestKey) -> Bool { records[key] != nil }

    func hasCard(_ key: RequestKey) -> Bool { records[key]?.hasCard == true }

    func isHidden(_ key: RequestKey) -> Bool { hidden.contains(key) }

    /// Whether it is a notice that the app showed while it held, and that got no reply.
    func isIgnoredNotice(_ entry: InboxEntry) -> Bool {
        entry.isUnansweredNotice && seenNotices.contains(entry.id)
    }

    func markSeen(_ notice: RequestKey) {
        guard !seenNotices.contains(notice) else { return }
        seenNotices.insert(notice)
        try? seenFiles.put(Mark(key: notice, since: .now), as: notice.description)
    }

    func sealedCard(_ key: RequestKey) -> String? {
        hasCard(key) ? cardFiles.value(named: key.description) : nil
    }

    /// Newest first. Their cards and last lines are still to be opened.
    func entries(from pairing: Pairing) -> [InboxEntry] {
        newestFirst.filter { $0.key.host == pairing.id }.map {
            InboxEntry(
                id: $0.key, hostName: pairing.hostName, content: .loading, ending: $0.ending,
                endedAt: $0.endedAt, relay: pairing.relay, seq: $0.seq, receipt: $0.receipt,
                wasAnswered: $0.wasAnswered,
                sealedResult: $0.sealedResult)
        }
    }

    /// Stores what is known of an entry, if it has ended. A full disk costs only the history.
    func keep(_ entry: InboxEntry) {
        let key = entry.id
        guard let ending = entry.ending, !isHidden(key) else { return }
        if case .unavailable = entry.content, !hasCard(key) { return remove(key) }
        guard !isIgnoredNotice(entry) else { return remove(key) }
        var receipt = entry.receipt
        receipt?.result?.lastLines = nil
        var record = Record(
            key: key, seq: entry.seq, date: entry.card?.createdAt ?? records[key]?.date ?? .now,
            ending: ending, receipt: receipt, wasAnswered: entry.wasAnswered, hasCard: hasCard(key),
            isUnansweredNotice: entry.isUnansweredNotice ? true : records[key]?.isUnansweredNotice,
            sealedResult: entry.sealedResult, endedAt: entry.endedAt)
        if !record.hasCard, let sealed = entry.sealedCard {
            record.hasCard = (try? cardFiles.put(sealed, as: key.description)) != nil
        }
        guard record != records[key] else { return }
        records[key] = record
        try? recordFiles.put(record, as: key.description)
        prune()
    }

    /// Deletes what is stored of these requests, and keeps the relay's list from bringing them back.
    func hide(_ keys: Set<RequestKey>) {
        hidden.formUnion(keys)
        for key in keys {
            try? hiddenFiles.put(Mark(key: key, since: .now), as: key.description)
            remove(key)
        }
    }

    func forget(_ host: HostID) {
        for key in records.keys where key.host == host { remove(key) }
    }

    private var newestFirst: [Record] {
        records.values.sorted { $0.endedAt ?? $0.date > $1.endedAt ?? $1.date }
    }

    /// Deletes the marks that are too old to matter.
    private func markedKeys(in files: JSONFolder<Mark>) -> Set<RequestKey> {
        var keys: Set<RequestKey> = []
        for mark in files.all() {
            if mark.since + Self.markLifetime < .now {
                try? files.remove(mark.key.description)
            } else {
                keys.insert(mark.key)
            }
        }
        return keys
    }

    /// A notice that got no reply displaces only its like. So does a request without its card, which
    /// may turn out to be one.
    private func prune() {
        let groups = Dictionary(grouping: newestFirst) {
            [$0.hasCard, $0.isUnansweredNotice == true]
        }
        for group in groups.values {
            for (place, record) in group.enumerated()
            where place >= (record.hasCard ? mostKept : RelayClient.mostEndings)
                || record.date + Self.lifetime < .now
            {
                remove(record.key)
            }
        }
    }

    private func remove(_ key: RequestKey) {
        guard records.removeValue(forKey: key) != nil else { return }
        try? cardFiles.remove(key.description)
        try? recordFiles.remove(key.description)
    }
}
