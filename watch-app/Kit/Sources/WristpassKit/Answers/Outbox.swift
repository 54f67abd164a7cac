// This device's answers, one for each request. An answer is on disk as `sending` or `queued` before
// any of it leaves, so the next launch never takes one that may have left for one that has not.

import Foundation
import Observation

@MainActor @Observable
final class Outbox {
    private static let keptAfterExpiry: TimeInterval = 24 * 3600
    private static let mayHaveLeft = UserError(
        "Your answer may have reached the computer, so it can’t be withdrawn or changed.")

    /// The host's time, if the session that a request came from is current.
    @ObservationIgnored var hostTime: @MainActor (RequestKey) -> Date? = { _ in nil }

    private(set) var taps: [RequestKey: Tap] = [:]
    private var deliveries: [RequestKey: Task<Void, Never>] = [:]
    private var waiters: [RequestKey: [CheckedContinuation<Void, Never>]] = [:]

    private let device: Device
    private let access: RelayAccess
    private let background: any BackgroundTime
    private let files: JSONFolder<Tap>
    private let reports: AnswerReports
    private let phoneQueue: PhoneQueue
    private let keptReplies: KeptReplies
    private let history: History

    init(
        device: Device, access: RelayAccess, companion: any Companion,
        background: any BackgroundTime, keptReplies: KeptReplies, history: History,
        haptics: Haptics
    ) {
        self.device = device
        self.access = access
        self.background = background
        self.keptReplies = keptReplies
        self.history = history
        files = JSONFolder(folder: device.folder.appendingPathComponent("taps"))
        reports = AnswerReports(notifications: device.notifications, haptics: haptics)
        phoneQueue = PhoneQueue(device: device, companion: companion)
        load()
    }

    /// Signs, saves and starts to send. It takes the place of an earlier answer only if that can
    /// still be withdrawn.
    func submit(_ response: Response, to subject: Tap.Subject, via: Answer.Via) throws {
        load()
        let earlier = taps[subject.key]
        if earlier?.status == .queued, earlier?.response == response { return }
        if let earlier, !earlier.status.offersChange {
            guard earlier.response == response else { throw Self.mayHaveLeft }
            return
        }
        let channel = try device.channel(to: subject.key.host)
        var tap = try Tap(
            response, to: subject, via: via, over: channel, hostTime: hostTime(subject.key))
        if let earlier {
            tap.withdrawnDigests = try cancelTransfer(of: earlier)
            // The relay was out of reach, and a try now could only end the chance to withdraw.
            tap.status = .notSent
        }
        if tap.isReply { try keptReplies.keepText(of: tap) }
        try files.put(tap, as: subject.key.description)
        show(tap)
        start(tap, over: channel) { await $0.run() }
    }

    func withdraw(_ key: RequestKey) throws {
        load()
        guard var tap = taps[key] else { return }
        guard tap.status.offersChange else { throw Self.mayHaveLeft }
        tap.withdrawnDigests = try cancelTransfer(of: tap)
        guard tap.withdrawnDigests != nil else {
            try files.remove(key.description)
            return drop(key)
        }
        // It is kept, so that the person hears of it if it counts after all.
        tap.status = .withdrawn
        try files.put(tap, as: key.description)
        deliveries.removeValue(forKey: key)?.cancel()
        show(tap)
    }

    /// Goes on with what earlier runs of the app left unsent, and drops answers that are old.
    func resume() {
        load()
        for (key, tap) in taps where deliveries[key] == nil {
            guard let channel = try? device.channel(to: key.host) else { continue }
            let now = access.clock.now(at: channel.pairing.relay)
            let addsToHistory = tap.status.restsOnReceipt || tap.note != nil || tap.reason != nil
            let isListed = keptReplies.hasText(of: tap) || (addsToHistory && history.has(key))
            if tap.subject.expiresAt + Self.keptAfterExpiry < now, !isListed {
                drop(key)
            } else if tap.status.needsSending || tap.status == .accepted {
                start(tap, over: channel) { await $0.run() }
            }
        }
    }

    /// A receipt decides what is said of its answer, however late it comes.
    func note(_ receipt: Receipt, for key: RequestKey) {
        guard let tap = taps[key], tap.isNews(receipt) else { return }
        deliveries.removeValue(forKey: key)?.cancel()
        let status = tap.status(given: receipt)
        guard status != .withdrawn else { return drop(key) }
        record(status, revision: receipt.revision, for: key)
        if status.isHandedOver, let channel = try? device.channel(to: key.host) {
            start(tap, over: channel) { [self] delivery in
                await delivery.waitUntilSettled()
                if !Task.isCancelled, let tap = taps[key] { reports.stopAwaiting(tap) }
            }
        }
    }

    /// On the Watch: the phone says what became of an answer that was queued for it.
    func note(_ result: QueuedAnswer.Result) {
        load()
        let key = result.key
        guard let tap = taps[key] else { return }
        if let item = result.verdict?.item, item.key == key,
            let receipt = try? device.channel(to: key.host).receipt(in: item)
        {
            return note(receipt, for: key)
        }
        guard !tap.status.restsOnReceipt, let status = result.status(of: tap) else { return }
        deliveries.removeValue(forKey: key)?.cancel()
        record(status, for: key)
        if status == .accepted { resume() }
    }

    /// The inbox lists only the requests that ended last. This asks about the older ones.
    func lookForReceipts(from channels: [HostChannel], except listed: [RequestKey]) {
        for (key, tap) in taps where deliveries[key] == nil && !listed.contains(key) {
            if !tap.status.isSettled, !tap.status.needsSending,
                let channel = channels.first(where: { $0.pairing.id == key.host })
            {
                start(tap, over: channel) { await $0.lookForReceipt() }
            }
        }
    }

    /// Returns once the answer is confirmed, or the person has been told why it isn't. For a reply
    /// it is enough that the relay has it: the system would not wait as long as the agent may take.
    func waitUntilReported(_ key: RequestKey) async {
        if taps[key]?.holdsUpBannerAction == true {
            await withCheckedContinuation { waiters[key, default: []].append($0) }
        }
        await reports.finish()
    }

    /// Returns once the system has every report so far.
    func finishReports() async { await reports.finish() }

    func removeConfirmation() { reports.removeConfirmation() }

    func forget(_ host: HostID) {
        load()
        removeConfirmation()
        for key in taps.keys where key.host == host { drop(key) }
    }

    /// Drops the answers to these requests, unless something may still come of them.
    func forgetSettled(_ keys: [RequestKey]) {
        for tap in keys.compactMap({ taps[$0] }) where !keptReplies.hasText(of: tap) {
            if tap.status.restsOnReceipt || tap.status.didNotCount { drop(tap.subject.key) }
        }
    }

    func stop() {
        for delivery in deliveries.values { delivery.cancel() }
    }

    /// Takes an answer out of the system's queue, and returns the `withdrawnDigests` that follow.
    /// Throws if the system has already taken it to the phone.
    private func cancelTransfer(of tap: Tap) throws -> [String]? {
        guard tap.status == .queued else { return tap.withdrawnDigests }
        guard phoneQueue.cancel(tap) else {
            record(.maybeSent, for: tap.subject.key)
            throw Self.mayHaveLeft
        }
        return (tap.withdrawnDigests ?? []) + [tap.digest]
    }

    private func start(
        _ tap: Tap, over channel: HostChannel,
        _ work: @escaping @MainActor (AnswerDelivery) async -> Void
    ) {
        let key = tap.subject.key
        // A delivery is cancelled when its answer is withdrawn, changed or settled. From then on it
        // has nothing to say.
        let delivery = AnswerDelivery(
            tap: tap, channel: channel, access: access, phoneQueue: phoneQueue,
            record: { !Task.isCancelled && self.record($0, for: key) },
            noteReceipt: { if !Task.isCancelled { self.note($0, for: key) } },
            finishReports: reports.finish)
        let endBackgroundTime = background.begin()
        let task = Task {
            await work(delivery)
            if !Task.isCancelled { deliveries[key] = nil }
            await reports.finish()
            endBackgroundTime()
        }
        deliveries.updateValue(task, forKey: key)?.cancel()
    }

    @discardableResult
    private func record(_ status: TapStatus, revision: Int64? = nil, for key: RequestKey) -> Bool {
        guard var tap = taps[key] else { return false }
        let revision = revision ?? tap.revision
        guard tap.status != status || tap.revision != revision else { return true }
        let wasNotSent = tap.status == .notSent
        (tap.status, tap.revision) = (status, revision)
        if status == .accepted, tap.isReply {
            tap.receiptDueAt = .now + access.timing.replyReceipt / .seconds(1)
        }
        if status.isConfirmed { keptReplies.removeText(of: tap) }
        do {
            try files.put(tap, as: key.description)
        } catch {
            // The disk must not say `notSent` of an answer that leaves. Any other stale status only
            // makes the next launch ask the relay again.
            if status == .sending || (status == .queued && wasNotSent) { return false }
        }
        if status == .queued { phoneQueue.add(tap) }
        if !status.needsSending { phoneQueue.cancel(tap) }
        show(tap)
        return true
    }

    private func show(_ tap: Tap) {
        let key = tap.subject.key
        let previous = taps.updateValue(tap, forKey: key)
        // A receipt that only brings a call's result must not bring a notification again.
        if previous?.status != tap.status || previous?.digest != tap.digest {
            reports.update(for: tap, from: previous?.status)
        }
        if !tap.holdsUpBannerAction { wakeWaiters(for: key) }
    }

    /// The files can't be read between a restart and the first unlock, so this is done often.
    private func load() {
        for var tap in files.all() where taps[tap.subject.key] == nil {
            let stillWaitsForAgent = tap.isReply && tap.status == .accepted
            if !stillWaitsForAgent { tap.status = tap.status.ifInterrupted }
            taps[tap.subject.key] = tap
        }
    }

    private func drop(_ key: RequestKey) {
        deliveries.removeValue(forKey: key)?.cancel()
        if let tap = taps.removeValue(forKey: key) { phoneQueue.cancel(tap) }
        try? files.remove(key.description)
        reports.remove(key)
        wakeWaiters(for: key)
    }

    private func wakeWaiters(for key: RequestKey) {
        for waiter in waiters.removeValue(forKey: key) ?? [] { waiter.resume() }
    }
}

extension Tap {
    fileprivate var holdsUpBannerAction: Bool {
        isReply ? status == .sending : status.isBrief
    }
}
