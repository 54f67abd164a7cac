// Starts the model and connects the system's callbacks to it. Each app's delegate owns one.

import Foundation
import UserNotifications
import WatchConnectivity
import WristpassKit

@MainActor
final class AppServices {
    let model: AppModel
    // The system holds its delegates weakly.
    private let notificationDelegate: NotificationDelegate
    private let sessionDelegate: SessionDelegate

    init() {
        let model = AppModel(
            device: .current(), companion: SessionCompanion(), background: ExpiringActivity())
        self.model = model
        notificationDelegate = NotificationDelegate(model: model)
        sessionDelegate = SessionDelegate(model: model)
    }

    /// Must run before the launch ends, or the tap that caused the launch is lost.
    func launch() {
        let center = UNUserNotificationCenter.current()
        center.delegate = notificationDelegate
        center.setNotificationCategories(Set(BannerButtons.allCases.flatMap(\.categories)))
        if WCSession.isSupported() {
            WCSession.default.delegate = sessionDelegate
            WCSession.default.activate()
        }
    }

    func received(pushToken: Data) {
        let profile = Bundle.main.url(forResource: "embedded", withExtension: "mobileprovision")
            .flatMap { try? Data(contentsOf: $0) }
        let environment = isSimulator ? .sandbox : PushEnvironment(profile: profile)
        Task { await model.received(pushToken: pushToken, environment: environment) }
    }
}

/// Carries one of the system's completion handlers, which predate `Sendable`, to the main actor.
struct Callback<Function>: @unchecked Sendable {
    let call: Function
}

/// The one way to ask for background time that iOS and watchOS share.
struct ExpiringActivity: BackgroundTime {
    func begin() -> @Sendable () -> Void {
        let finished = DispatchSemaphore(value: 0)
        // The time lasts as long as the block does. If it runs out, the block is called again.
        ProcessInfo.processInfo.performExpiringActivity(withReason: "Talking to the relay") {
            expired in
            if expired { finished.signal() } else { finished.wait() }
        }
        return { finished.signal() }
    }
}
