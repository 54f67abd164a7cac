// What the person feels of an outcome while the app is in front: one haptic if the computer has
// confirmed it, and another for anything else. The system plays none for an app that is not in front,
// so `AnswerReports` then uses notifications.

import Observation

public struct Haptic: Equatable, Sendable {
    public let isConfirmation: Bool
    /// Makes it differ from the one before, which is what a view plays it for.
    let number: Int
}

@MainActor @Observable
final class Haptics {
    @ObservationIgnored var canPlay = false
    private(set) var latest: Haptic?

    func play(isConfirmation: Bool) {
        guard canPlay else { return }
        latest = Haptic(isConfirmation: isConfirmation, number: (latest?.number ?? 0) + 1)
    }
}

extension AppModel {
    public var haptic: Haptic? { haptics.latest }
}
