// Tells the person what became of an answer, even if the system ends the app. In front, the app plays
// a haptic. Otherwise a notification buzzes once for a confirmed answer and twice for any other, since
// all notifications have the same haptic. So no buzz at all means that the tap was lost.

import Foundation

@MainActor
final class AnswerReports {
    /// When a scheduled report shows, should the app not live to replace it.
    private static let fallbackDelay: TimeInterval = 30
    /// Confirmations share one id, so that they don't pile up.
    static let confirmationID = "confirmed"

    private let notifications: any Notifications
    private let haptics: Haptics
    private var lastChange: Task<Void, Never>?
    /// The answers that the agent has been handed, and of which the person has felt nothing yet.
    private var awaited: Set<RequestKey> = []

    init(notifications: any Notifications, haptics: Haptics) {
        self.notifications = notifications
        self.haptics = haptics
    }

    /// `previous` is the status that was last reported for the same request.
    func update(for tap: Tap, from previous: TapStatus?) {
        let key = tap.subject.key
        awaited.remove(key)
        if previous?.isConfirmed == true {
            if tap.status.isConfirmed { return }
            removeConfirmation()
        }
        if tap.status.isBrief {
            // Scheduling a report leaves a delivered one on the screen, where it is no longer true.
            if previous?.isBrief == false || !needsNotification(tap) { remove(key) }
            if needsNotification(tap) { scheduleFallback(for: tap) }
        } else if tap.status.isHandedOver {
            awaited.insert(key)
            guard needsNotification(tap) else { return remove(key) }
            let report = Presentation(reportOn: tap, urgency: .quiet)
            enqueue { await $0.post(report, id: key.description, after: nil) }
        } else {
            announce(tap)
        }
    }

    /// The host has had its time to see an answer take effect, and has not said that it did.
    func stopAwaiting(_ tap: Tap) {
        if awaited.remove(tap.subject.key) != nil { announce(tap) }
    }

    func remove(_ key: RequestKey) {
        enqueue { $0.remove([key.description]) }
    }

    func removeConfirmation() {
        enqueue { [id = Self.confirmationID] in $0.remove([id]) }
    }

    /// Returns once the system has every change made so far.
    func finish() async { await lastChange?.value }

    /// Only a card that is in front shows its own outcome. News of a reply can take minutes to come,
    /// and by then the person has left its card.
    private func needsNotification(_ tap: Tap) -> Bool {
        !haptics.canPlay || tap.via == .banner || (tap.isReply && tap.status.didNotCount)
    }

    private func announce(_ tap: Tap) {
        let (key, isConfirmed) = (tap.subject.key, tap.status.isConfirmed)
        let report = Presentation(reportOn: tap, urgency: .timeSensitive)
        haptics.play(isConfirmation: isConfirmed)
        if isConfirmed {
            remove(key)
            guard !haptics.canPlay else { return }
            enqueue { [id = Self.confirmationID] in await $0.post(report, id: id, after: nil) }
        } else if !needsNotification(tap) {
            remove(key)
        } else if haptics.canPlay {
            enqueue { await $0.post(report, id: key.description, after: nil) }
        } else {
            enqueue { await $0.postTwice(report, id: key.description) }
        }
    }

    private func scheduleFallback(for tap: Tap) {
        let report = Presentation(reportOn: tap, urgency: .timeSensitive)
        let delay = max(Self.fallbackDelay, tap.receiptDueAt?.timeIntervalSinceNow ?? 0)
        enqueue { await $0.post(report, id: tap.subject.key.description, after: delay) }
    }

    /// One change at a time, so that an older report never replaces a newer one.
    private func enqueue(_ change: @escaping @Sendable (any Notifications) async -> Void) {
        lastChange = Task { [lastChange, notifications] in
            await lastChange?.value
            await change(notifications)
        }
    }
}

extension Presentation {
    /// It says what is known if the app is ended now.
    fileprivate init(reportOn tap: Tap, urgency: Urgency) {
        let status = tap.status.ifInterrupted
        let outcome = tap.outcome(at: status)
        // A title is cut short, and the end of the host's words is what matters.
        self.init(
            title: outcome.headline, subtitle: tap.name, body: outcome.detail ?? outcome.headline,
            buttons: status.offersWithdrawal ? .notSent : nil, urgency: urgency,
            host: tap.subject.key.host)
    }
}
