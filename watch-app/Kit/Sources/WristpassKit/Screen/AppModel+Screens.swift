// What the screens show, decided here so that it can be tested. Every state that is not the happy
// one says what to do.

import Foundation

/// Something that keeps requests from arriving.
public struct Warning: Hashable, Identifiable, Sendable {
    public let title: String
    public let remedy: String

    public var id: Self { self }
}

/// What stands in for the list of waiting requests when it has none.
public enum EmptyInbox: Sendable {
    case unpaired
    case loading
    case allClear
}

/// An answer of this device's that the relay is not known to have. It names its request, whose card
/// may never have been fetched.
public struct PendingAnswer: Identifiable, Sendable {
    public let id: RequestKey
    /// "Allow: Run a command".
    public let title: String
    public let origin: String?
    public let preview: String?
    public let status: TapStatus
    public let canWithdraw: Bool
    public let canDenyInstead: Bool
}

extension AppModel {
    /// Nil if there are requests, or if a warning explains why none can be seen.
    public var emptyInbox: EmptyInbox? {
        guard waiting.isEmpty, storageProblem == nil else { return nil }
        guard !pairings.isEmpty else { return .unpaired }
        let connections = pairings.map { inbox.connections[$0.relay] }
        if connections.contains(nil) { return .loading }
        return connections.allSatisfy { $0 == .online } && inbox.revoked.isEmpty ? .allClear : nil
    }

    public var warnings: [Warning] {
        var warnings: [Warning] = []
        func warn(_ title: String, _ remedy: String?) {
            guard let warning = remedy.map({ Warning(title: title, remedy: $0) }),
                !warnings.contains(warning)
            else { return }
            warnings.append(warning)
        }
        warn("Can’t read this device’s keys", storageProblem)
        for pairing in pairings {
            warn("Offline", whyOffline(pairing.id))
            if inbox.tooOld.contains(pairing.relay) {
                warn("\(pairing.relay.name) needs an upgrade", RelayError.tooOld.errorDescription)
            }
            if hasRevokedThisDevice(pairing.id) {
                warn(
                    "\(name(of: pairing)) has revoked this device",
                    "Run “wristpass pair” there to pair again, or unpair it under Computers.")
            }
            warn("\(pairing.relay.name) can’t notify this device", pushes.refusals[pairing.relay])
            warn(
                "Apple gave this device no push token",
                tokenProblem.map { "Requests show only while the app is open. (\($0))" })
        }
        if canLeaveNotificationsOff {
            let place = device.kind == .phone ? "Settings" : "the iPhone’s Watch app"
            warn("Notifications are off", "Allow them for Wristpass in \(place).")
        }
        return warnings
    }

    /// Whether the last of the warnings is that they are off.
    public var canLeaveNotificationsOff: Bool { !pairings.isEmpty && permission.needsWarning }

    public func hasRevokedThisDevice(_ host: HostID) -> Bool { inbox.revoked.contains(host) }

    public var overdueUnpairings: [OverdueUnpairing] {
        unpairings.overdue.values.sorted { ($0.hostName, $0.id) < ($1.hostName, $1.id) }
    }

    /// What unpairing would delete from this device before the computer is known to have it.
    public func lossByUnpairing(_ host: HostID) -> String? {
        let hasAnswer = outbox.taps.values.contains {
            $0.subject.key.host == host && $0.status.needsSending
        }
        let hasReply = keptReplies.replies.keys.contains { $0.request.host == host }
        let hasMessage = orders.newestFirst.contains {
            $0.session.host == host && $0.text != nil && !$0.status.isDelivered
        }
        let hasDraft = drafts.hasWords(for: host) || unsentMessages.contains { $0.id.host == host }
        var losses: [String] = []
        if hasAnswer { losses.append("An answer that is still to be sent will be dropped.") }
        if hasReply || hasMessage || hasDraft {
            losses.append("Words of yours that are not known to have arrived will be deleted.")
        }
        return losses.joined(separator: " ").unlessBlank
    }

    public func entry(_ key: RequestKey) -> InboxEntry? { inbox.entry(key) }

    /// Where two computers have one name, each gets the start of its id as well.
    public func name(of pairing: Pairing) -> String {
        pairings.distinctName(of: pairing.id) ?? pairing.hostName
    }

    /// Who asks. Only the computer is known until the card has come.
    public func origin(of entry: InboxEntry) -> String {
        let distinctName = pairings.distinctName(of: entry.id.host)
        return entry.card?.origin(onComputer: distinctName) ?? distinctName ?? entry.hostName
    }

    /// Nil until `checkLastPush(through:)` has returned.
    public func lastPush(through pairing: Pairing) -> PushReport? { pushes.reports[pairing.relay] }

    /// Why a request that a notification led to is not in the inbox. Nil while that is not known.
    public func whyMissing(_ key: RequestKey) -> String? {
        guard let pairing = pairings.first(where: { $0.id == key.host }) else {
            return "This device is not paired with that computer. Answer on another, or pair it."
        }
        let isOnline = inbox.connections[pairing.relay] == .online
        return isOnline ? "This request is no longer waiting." : whyOffline(key.host)
    }

    public func whyOffline(_ host: HostID) -> String? {
        guard let relay = pairings.first(where: { $0.id == host })?.relay,
            case .failed(let remedy) = inbox.connections[relay]
        else { return nil }
        return remedy
    }

    public func status(of key: RequestKey) -> TapStatus? { outbox.taps[key]?.status }

    /// The pending answers that have no card in the inbox to stand for them.
    public var answersWithoutCard: [PendingAnswer] {
        outbox.taps.keys.filter { entry($0)?.card == nil }
            .sorted { $0.description < $1.description }.compactMap { pendingAnswer(to: $0) }
    }

    public func pendingAnswer(to key: RequestKey) -> PendingAnswer? {
        guard let tap = outbox.taps[key], tap.status.needsSending else { return nil }
        let canWithdraw = tap.status.offersWithdrawal
        return PendingAnswer(
            id: key, title: "\(tap.response.choice.name): \(tap.subject.title)",
            origin: tap.subject.origin, preview: tap.subject.preview, status: tap.status,
            canWithdraw: canWithdraw,
            canDenyInstead: canWithdraw && tap.response.choice == .allow && entry(key)?.card == nil)
    }

    /// An answer that can be withdrawn can also be changed.
    public func canAnswer(_ entry: InboxEntry) -> Bool {
        entry.card != nil && ending(of: entry) == nil
            && status(of: entry.id)?.offersChange != false
    }

    /// The last word on a request that this device has not answered.
    public func ending(of entry: InboxEntry) -> String? {
        entry.ending
            ?? entry.card.flatMap {
                $0.expiresAt > access.clock.now(at: entry.relay) ? nil : "Expired"
            }
    }

    /// The host's words on why it rejected the answer to the card that this one repeats.
    public func whyAskedAgain(_ entry: InboxEntry) -> String? {
        guard entry.isPending, let card = entry.card else { return nil }
        let earlier = inbox.entries.filter {
            $0.id.host == entry.id.host && !$0.isPending && $0.seq < entry.seq
                && $0.card?.kind == card.kind && $0.card?.session == card.session
        }
        guard let last = earlier.max(by: { $0.seq < $1.seq }), !last.isNotice,
            last.receipt?.outcome == .rejected, last.card?.fingerprint == card.fingerprint
        else { return nil }
        return last.receipt?.message
    }

    /// What to show as picked on a card that takes no answer any more: this device's answer while
    /// that may be the one that counts, or else nothing. A receipt doesn't hold another's picks.
    func finalPicks(on key: RequestKey) -> [Response.Pick]? {
        guard let entry = entry(key), !canAnswer(entry) else { return nil }
        guard let tap = outbox.taps[key], !tap.status.didNotCount, !tap.status.offersChange else {
            return []
        }
        return tap.response.picks ?? []
    }
}
