// Registers the banners' buttons, and passes taps on them to the model.

import Foundation
import UserNotifications
import WristpassKit

final class NotificationDelegate: NSObject, UNUserNotificationCenterDelegate {
    private let model: AppModel

    init(model: AppModel) {
        self.model = model
        super.init()
    }

    func userNotificationCenter(
        _ center: UNUserNotificationCenter, didReceive response: UNNotificationResponse,
        withCompletionHandler completionHandler: @escaping () -> Void
    ) {
        let notification = response.notification
        let banner = ShownBanner(notification.request, age: -notification.date.timeIntervalSinceNow)
        let action = response.actionIdentifier
        let text = (response as? UNTextInputNotificationResponse)?.userText
        let done = Callback(call: completionHandler)
        Task { @MainActor [model] in
            #if os(watchOS)
            await SessionCompanion.waitForActivation()
            #endif
            await model.handle(action: action, text: text, on: banner)
            done.call()
        }
    }

    /// Without this, the app would swallow every notification while it is frontmost.
    func userNotificationCenter(
        _ center: UNUserNotificationCenter, willPresent notification: UNNotification,
        withCompletionHandler completionHandler: @escaping (UNNotificationPresentationOptions) ->
            Void
    ) {
        let isQuiet = notification.request.content.interruptionLevel == .passive
        completionHandler(isQuiet ? [.list] : [.banner, .list, .sound])
    }
}

extension BannerButtons {
    var categories: [UNNotificationCategory] {
        [rawValue, categoryWithLongLook].map {
            UNNotificationCategory(
                identifier: $0, actions: actions.map(\.action), intentIdentifiers: [], options: [])
        }
    }
}

extension BannerAction {
    var action: UNNotificationAction {
        var options: UNNotificationActionOptions = []
        if opensApp { options.insert(.foreground) }
        if isDestructive { options.insert(.destructive) }
        if needsUnlock { options.insert(.authenticationRequired) }
        guard takesText else {
            return UNNotificationAction(identifier: rawValue, title: title, options: options)
        }
        let (button, placeholder) =
            self == .reply ? ("Send", "Your reply") : ("Deny", "What should happen instead?")
        return UNTextInputNotificationAction(
            identifier: rawValue, title: title, options: options, textInputButtonTitle: button,
            textInputPlaceholder: placeholder)
    }
}
