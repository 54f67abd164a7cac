// Translates between the package's plain values and UserNotifications.

import Foundation
import UserNotifications
import WristpassKit

struct SystemNotifications: Notifications {
    private var center: UNUserNotificationCenter { .current() }

    func authorize() async -> Bool {
        (try? await center.requestAuthorization(options: [.alert, .sound])) ?? false
    }

    func delivered() async -> [ShownBanner] {
        await center.deliveredNotifications().map { ShownBanner($0.request) }
    }

    func post(_ presentation: Presentation, id: String, after delay: TimeInterval?) async {
        center.removePendingNotificationRequests(withIdentifiers: [id])
        let trigger = delay.map {
            UNTimeIntervalNotificationTrigger(timeInterval: $0, repeats: false)
        }
        try? await center.add(
            UNNotificationRequest(identifier: id, content: presentation.content, trigger: trigger))
    }

    func remove(_ ids: [String]) {
        center.removePendingNotificationRequests(withIdentifiers: ids)
        center.removeDeliveredNotifications(withIdentifiers: ids)
    }
}

extension ShownBanner {
    init(_ request: UNNotificationRequest, age: TimeInterval? = nil) {
        let content = request.content
        self.init(
            id: request.identifier, title: content.title, subtitle: content.subtitle,
            body: content.body, push: Push(userInfo: content.userInfo), age: age)
    }
}

extension Presentation {
    /// Made afresh, so that no category, sound or text of the relay's survives.
    var content: UNNotificationContent {
        let content = UNMutableNotificationContent()
        content.title = title
        content.subtitle = subtitle
        content.body = body
        content.categoryIdentifier = category ?? ""
        content.threadIdentifier = host?.description ?? ""
        content.userInfo = push?.userInfo ?? [:]
        content.sound = urgency == .quiet ? nil : UNNotificationSound.default
        switch urgency {
        case .quiet: content.interruptionLevel = .passive
        case .normal: content.interruptionLevel = .active
        case .timeSensitive: content.interruptionLevel = .timeSensitive
        }
        return content
    }
}
