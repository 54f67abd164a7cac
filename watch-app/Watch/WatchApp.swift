// The Watch app's entry point.

import SwiftUI
import WatchKit
import WristpassKit

@main
struct WatchApp: App {
    @WKApplicationDelegateAdaptor(WatchDelegate.self) private var delegate

    var body: some Scene {
        WindowGroup {
            RootView(model: delegate.services.model)
        }
        longLook(for: .quick)
        longLook(for: .review)
        longLook(for: .quickWithoutReason)
        longLook(for: .reviewWithoutReason)
        longLook(for: .reply)
    }

    private func longLook(for buttons: BannerButtons) -> some Scene {
        WKNotificationScene(
            controller: LongLookController.self, category: buttons.categoryWithLongLook)
    }
}

@MainActor
final class WatchDelegate: NSObject, WKApplicationDelegate {
    let services = AppServices()

    func applicationDidFinishLaunching() {
        services.launch()
        WKApplication.shared().registerForRemoteNotifications()
    }

    /// The system wakes the app for what the phone has queued, such as the receipt for an answer.
    func handle(_ backgroundTasks: Set<WKRefreshBackgroundTask>) {
        Task {
            await SessionCompanion.waitForQueuedMessages()
            for task in backgroundTasks { task.setTaskCompletedWithSnapshot(false) }
        }
    }

    func didRegisterForRemoteNotifications(withDeviceToken deviceToken: Data) {
        services.received(pushToken: deviceToken)
    }

    func didFailToRegisterForRemoteNotificationsWithError(_ error: any Error) {
        services.model.failedToGetPushToken(error)
    }
}
