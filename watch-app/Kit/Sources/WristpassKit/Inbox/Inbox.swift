// Mirrors the inbox of every relay, which is the truth about what is pending. While a relay can't
// be reached its cards stay: a blocked agent that nobody sees is worse than a stale card. Ended
// requests that the relay no longer lists come from `History`.

import Foundation
import Observation

@MainActor @Observable
final class Inbox {
    enum Connection: Equatable {
        case online
        case failed(String)
    }

    private(set) var entries: [InboxEntry] = []
    /// A relay is missing until its first reply or failure.
    private(set) var connections: [RelayURL: Connection] = [:]
    /// Hosts that no longer list this device, by their relay's word.
    private(set) var revoked: Set<HostID> = []
    /// Relays that a poll has shown to be too old, until another shows that they were upgraded.
    private(set) var tooOld: Set<RelayURL> = []

    private let device: Device
    private let access: RelayAccess
    private let outbox: Outbox
    private let history: History
    private let drafts: Drafts
    private let keptReplies: KeptReplies
    private let downloads = CardDownloads()
    /// Relays are followed only while the app is on the screen.
    @ObservationIgnored private var followedRelays = 0

    init(
        device: Device, access: RelayAccess, outbox: Outbox, history: History, drafts: Drafts,
        keptReplies: KeptReplies
    ) {
        self.device = device
        self.access = access
        self.outbox = outbox
        self.history = history
        self.drafts = drafts
        self.keptReplies = keptReplies
    }

    /// Polls the relay that `channels` share, until cancelled.
    func follow(_ channels: [HostChannel], onListing: @MainActor () -> Void) async {
        guard let client = channels.first?.client(over: access) else { return }
        let relay = client.relay
        let endless = client.trying { [weak self] setback in
            // One lost connection is mended before anyone could read about it.
            if setback.number > 1, !Task.isCancelled {
                self?.connections[relay] = .failed(setback.error.localizedDescription)
            }
            return true
        }
        followedRelays += 1
        defer { followedRelays -= 1 }
        var version: String?
        var failures = 0
        // What was true when the app left the screen says nothing of a request that came since.
        connections[relay] = nil
        restoreHistory(channels)
        var oldCards = Task { await fetchEndedCards(channels) }
        defer { oldCards.cancel() }
        while !Task.isCancelled {
            let began = ContinuousClock.now
            let latest = await refresh(channels, with: endless, after: version) {
                // A large card must not hold up the news of the next prompt.
                let started = $0.filter { !self.downloads.has($0) }.map { self.fetch($0, channels) }
                try await CardDownloads.wait(for: started, atMost: self.access.timing.longestPause)
            }
            if latest != nil {
                for entry in entries where entry.relay == relay && entry.isPending && entry.isNotice
                {
                    history.markSeen(entry.id)
                }
                onListing()
            }
            failures = latest == nil ? failures + 1 : 0
            if latest == nil {
                _ = await access.timing.paused(times: min(failures, 3))
            } else if latest == version {
                // A proxy that cuts polls short would make this spin.
                try? await Task.sleep(until: began + access.timing.longestPause)
            } else {
                oldCards.cancel()
                oldCards = Task { await fetchEndedCards(channels) }
            }
            version = latest
        }
    }

    /// Fetches the list and its pending cards, once.
    func refresh(_ channels: [HostChannel]) async {
        guard let client = channels.first?.client(over: access) else { return }
        restoreHistory(channels)
        _ = await refresh(channels, with: client, after: nil) {
            try await CardDownloads.wait(for: $0.map { self.fetch($0, channels) })
        }
    }

    func stop() { downloads.cancelAll() }

    /// Returns the inbox's version, or nil after a failure or if the relay knows no host of ours.
    private func refresh(
        _ channels: [HostChannel], with client: RelayClient, after version: String?,
        fetchPending: @MainActor ([RequestKey]) async throws -> Void
    ) async -> String? {
        let hosts = Set(channels.map(\.pairing.id))
        // A banner that comes during the poll may be newer than its reply, so it isn't judged by it.
        let shownBefore = Set(await device.notifications.delivered().compactMap(\.key))
        do {
            let listing = try await list(client, after: version)
            try Task.checkCancellation()
            connections[client.relay] = .online
            let before = entries
            if let listing {
                revoked.subtract(hosts)
                revoked.formUnion(hosts.subtracting(listing.hosts))
                show(listing.items, from: client.relay, channels)
                outbox.lookForReceipts(from: channels, except: listing.items.map(\.key))
                for host in hosts { Sweeper(device: device).learn(from: listing.items, of: host) }
            }
            let stale = shownBefore.subtracting(entries.filter { $0.ending == nil }.map(\.id))
            await Sweeper(device: device).sweep { hosts.contains($0.host) && stale.contains($0) }

            try await fetchPending(missingCards(channels) { $0.isPending })
            guard let listing else { return version }
            if mayLeaveNewsOut(listing.items, given: before),
                let items = try? await channels.first?.client(over: access).allEndings()
            {
                try Task.checkCancellation()
                show(items, from: client.relay, channels)
            }
            return listing.hosts.isEmpty ? nil : listing.version
        } catch {
            if !Task.isCancelled { connections[client.relay] = .failed(error.localizedDescription) }
            return nil
        }
    }

    func entry(_ key: RequestKey) -> InboxEntry? { entries.first { $0.id == key } }

    func forget(_ host: HostID) {
        entries.removeAll { $0.id.host == host }
        revoked.remove(host)
    }

    private func list(_ client: RelayClient, after version: String?) async throws
        -> RelayClient.Listing?
    {
        do {
            let listing = try await client.inbox(after: version)
            if listing == nil { tooOld.remove(client.relay) }
            return listing
        } catch RelayError.tooOld where version != nil {
            // As a failed connection, the warning would come and go with every poll.
            tooOld.insert(client.relay)
            return nil
        }
    }

    private func restoreHistory(_ channels: [HostChannel]) {
        for channel in channels {
            let missing = history.entries(from: channel.pairing).filter { entry($0.id) == nil }
            if !missing.isEmpty { entries += missing }
        }
    }

    private func show(_ items: [Item], from relay: RelayURL, _ channels: [HostChannel]) {
        var fresh: [InboxEntry] = []
        for item in items where !fresh.contains(where: { $0.id == item.key }) {
            guard let channel = channels.first(where: { $0.pairing.id == item.host }) else {
                continue
            }
            fresh.append(InboxEntry(item, from: channel, knownAs: entry(item.key)))
        }
        for entry in fresh { history.keep(entry) }
        let listed = Set(fresh.map(\.id))
        entries =
            entries.filter { $0.relay != relay || (!listed.contains($0.id) && history.has($0.id)) }
            + fresh
        for entry in fresh {
            if let receipt = entry.receipt { outbox.note(receipt, for: entry.id) }
        }
        // After the receipts, which say whether a draft's words have arrived.
        for item in items where !item.isPending && listed.contains(item.key) {
            let isForGood = item.isOverForGood(by: entry(item.key)?.receipt)
            drafts.noteEnding(of: item.key, isForGood: isForGood)
        }
    }

    /// Whether a list is full, and has no ending that was known `before` and has not changed. The relay
    /// lists a revised request as the last to have ended, so any other list has all that is new.
    private func mayLeaveNewsOut(_ listed: [Item], given before: [InboxEntry]) -> Bool {
        let ended = listed.filter { !$0.isPending }.map(\.key)
        return ended.count >= RelayClient.usualEndings
            && !before.contains { known in
                !known.isPending && ended.contains(known.id)
                    && entry(known.id)?.ending == known.ending
                    && entry(known.id)?.receipt?.revision == known.receipt?.revision
            }
    }

    private func hideRepeatedNotices() {
        let notices = entries.filter(\.isNotice)
        let repeated = notices.filter {
            !history.isHidden($0.id) && notices.contains(where: $0.isRepeated)
        }
        if !repeated.isEmpty { history.hide(Set(repeated.map(\.id))) }
    }

    /// Runs beside the poll: on a slow link, old cards would hold up the news of a live one.
    private func fetchEndedCards(_ channels: [HostChannel]) async {
        // The stored ones first, since they need no network.
        try? await fetchCards(channels) { history.hasCard($0.id) }
        let isWanted = { (entry: InboxEntry) in
            !entry.isPending
                && (!self.history.isHidden(entry.id) || self.keptReplies.hasText(for: entry.id))
        }
        while (try? await fetchCards(channels, where: isWanted)) == nil,
            await access.timing.paused(times: 8)
        {}
    }

    /// One at a time, so that a day's worth leaves the link free.
    private func fetchCards(_ channels: [HostChannel], where isWanted: (InboxEntry) -> Bool)
        async throws
    {
        for key in missingCards(channels, where: isWanted) {
            try await CardDownloads.wait(for: [fetch(key, channels)])
        }
    }

    private func missingCards(_ channels: [HostChannel], where isWanted: (InboxEntry) -> Bool)
        -> [RequestKey]
    {
        let hosts = Set(channels.map(\.pairing.id))
        return entries.filter {
            $0.content == .loading && hosts.contains($0.id.host) && isWanted($0)
        }
        .map(\.id)
    }

    private func fetch(_ key: RequestKey, _ channels: [HostChannel]) -> CardDownloads.Download {
        downloads.join(key) { [self] in
            guard entry(key)?.content == .loading,
                let channel = channels.first(where: { $0.pairing.id == key.host })
            else { return }
            let sealed = try await sealedCard(key, from: channel)
            let content = await Self.open(sealed, as: key, from: channel)
            let stored = await Self.openReceipt(entry(key)?.sealedResult, of: key, from: channel)
            guard let index = entries.firstIndex(where: { $0.id == key }) else { return }
            if let stored, stored.revision == entries[index].receipt?.revision {
                entries[index].receipt?.result = stored.result
            }
            if case .card(let verified) = content {
                keptReplies.learnSession(from: verified)
                if entries[index].isPending {
                    drafts.passOn(to: verified) { self.entry($0)?.isPending != true }
                    if verified.card.kind == .notice, followedRelays > 0 { history.markSeen(key) }
                }
            }
            (entries[index].content, entries[index].sealedCard) = (content, sealed)
            history.keep(entries[index])
            hideRepeatedNotices()
        }
    }

    /// Nil if the relay no longer has it.
    private func sealedCard(_ key: RequestKey, from channel: HostChannel) async throws -> String? {
        if let stored = history.sealedCard(key) { return stored }
        do {
            return try await channel.client(over: access).sealedCard(key)
        } catch  where error.refusal != nil {
            return nil
        }
    }

    private nonisolated static func openReceipt(
        _ sealed: String?, of key: RequestKey, from channel: HostChannel
    ) async -> Receipt? {
        sealed.flatMap { try? channel.open($0, about: key.request) }
    }

    private nonisolated static func open(
        _ sealed: String?, as key: RequestKey, from channel: HostChannel
    ) async -> InboxEntry.Content {
        guard let sealed else { return .unavailable("The relay no longer has this card.") }
        guard let card = try? VerifiedCard(channel.open(sealed, about: key.request), for: key)
        else {
            return .unavailable(
                "This card could not be verified. Answer at the terminal, and pair again if it "
                    + "keeps happening.")
        }
        return .card(card)
    }
}
