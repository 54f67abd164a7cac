// The first row of the first screen, which answers "does anything need me?" in two short lines.

import Foundation

public struct Glance: Equatable, Sendable {
    public enum Verdict: Equatable, Sendable {
        /// So many sessions wait for the person, or have failed.
        case needed(Int)
        case checking
        /// A relay is out of reach, or a computer has revoked this device.
        case cannotTell
        /// No card waits, and some sessions are in no known state.
        case noneKnown
        case allClear
    }

    public let verdict: Verdict
    /// "Sessions: 3 working, 1 idle".
    public let detail: String

    public var headline: String {
        switch verdict {
        case .needed(let count): count == 1 ? "1 needs you" : "\(count) need you"
        case .checking: "Checking…"
        case .cannotTell: "Can’t tell"
        case .noneKnown: "No card is waiting"
        case .allClear: "Nothing needs you"
        }
    }
}

extension AppModel {
    /// Nil until a computer is paired.
    public var glance: Glance? {
        guard !pairings.isEmpty else { return nil }
        let sessions = sessions
        var counts = Session.State.allCases.map { state in
            (sessions.count { $0.state == state && !$0.isBeingChecked }, state.rawValue)
        }
        counts.append((sessions.count(where: \.isBeingChecked), "being checked"))
        let words = counts.filter { $0.0 > 0 }.map { "\($0.0) \($0.1)" }.joined(separator: ", ")
        return Glance(
            verdict: verdict(on: sessions),
            detail: words.isEmpty ? "Sessions" : "Sessions: \(words)")
    }

    var entriesThatNeedThePerson: [InboxEntry] {
        waiting + notices.filter { $0.isPending && [.waiting, .failed].contains($0.card?.topic) }
    }

    private func verdict(on sessions: [ListedSession]) -> Glance.Verdict {
        // A session counts once, whether its cards say so, its report, or both.
        let needy = Set(entriesThatNeedThePerson.map(\.asker)).union(
            sessions.filter(\.needsThePerson).map {
                InboxEntry.HostScoped(host: $0.id.host, key: $0.key)
            })
        guard needy.isEmpty else { return .needed(needy.count) }
        let connections = pairings.map { sessionWatch.connections[$0.relay] }
        if emptyInbox == nil || connections.contains(.failed) { return .cannotTell }
        if emptyInbox == .loading || connections.contains(nil) { return .checking }
        if sessions.contains(where: \.isBeingChecked) { return .checking }
        return sessions.allSatisfy(\.isCurrent) ? .allClear : .noneKnown
    }
}
