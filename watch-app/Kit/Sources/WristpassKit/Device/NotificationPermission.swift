// Whether the system lets the app notify, and whether the person has said that it may stay so.

import Foundation
import Observation

@MainActor @Observable
final class NotificationPermission {
    private static let fileName = "leave-notifications-off"

    /// True if notifications are off, until the person says that they want it so.
    private(set) var needsWarning = false
    private let notifications: any Notifications
    private let choices: JSONFolder<Bool>

    init(device: Device) {
        notifications = device.notifications
        choices = JSONFolder(folder: device.folder.appendingPathComponent("choices"))
    }

    /// Turning them on ends the choice, so that the app warns if they are ever off again.
    func check() async {
        let isAllowed = await notifications.authorize()
        if isAllowed { try? choices.remove(Self.fileName) }
        needsWarning = !isAllowed && choices.value(named: Self.fileName) != true
    }

    func leaveOff() {
        needsWarning = false
        try? choices.put(true, as: Self.fileName)
    }
}
