// Notifications as plain values, and the buttons on them.

import Foundation

/// The system's notification centre.
public protocol Notifications: Sendable {
    /// Asks the person the first time. Afterwards it only reports what they said.
    func authorize() async -> Bool
    func delivered() async -> [ShownBanner]
    /// Replaces any notification with this id, delivered or scheduled.
    func post(_ presentation: Presentation, id: String, after delay: TimeInterval?) async
    /// Removes delivered notifications, and calls scheduled ones off.
    func remove(_ ids: [String])
}

extension Notifications {
    /// Buzzes twice, which a wrist can tell from a confirmation's once. The system alerts again for a
    /// notification that replaces a delivered one.
    func postTwice(_ presentation: Presentation, id: String) async {
        await post(presentation, id: id, after: nil)
        await post(presentation, id: id, after: 2)
    }
}

/// A notification as it was on the screen. Any of it may be the relay's invention.
public struct ShownBanner: Equatable, Sendable {
    public let id: String
    public let title: String
    public let subtitle: String
    public let body: String
    public let push: Push?
    /// For one that was tapped: the time from its delivery until the app heard of the tap.
    var age: TimeInterval?

    public init(
        id: String, title: String, subtitle: String, body: String, push: Push?,
        age: TimeInterval? = nil
    ) {
        self.id = id
        self.title = title
        self.subtitle = subtitle
        self.body = body
        self.push = push
        self.age = age
    }

    /// A notification replaces an older one in its place, perhaps under a finger. The age is negative
    /// if the clock was set back meanwhile.
    var hasJustAppeared: Bool { age.map { .seconds(abs($0)) < TapGuard.settlingTime } ?? false }

    /// The request that it is about. A local report on a tap has that as its id.
    var key: RequestKey? { push?.key ?? RequestKey(id) }
}

/// A notification to show. It replaces all that the relay wrote.
public struct Presentation: Equatable, Sendable {
    public enum Urgency: String, Sendable {
        /// No sound, and the screen stays dark.
        case quiet
        case normal
        /// Passes Focus: someone is waiting.
        case timeSensitive
    }

    /// For a push that can't be verified, and for an extension that runs out of time.
    public static let unverified = Presentation(
        title: "Wristpass", body: "Something may be waiting. Open Wristpass to see.")

    public var title: String
    public var subtitle = ""
    public var body: String
    public var buttons: BannerButtons?
    public var urgency = Urgency.normal
    /// Kept with the notification, for the action handler and for sweeps.
    public var push: Push?
    /// The paired computer that it is about, by which the system groups it.
    public var host: HostID?

    /// A banner that a Watch could not verify is left to the system's own look.
    public var category: String? {
        push?.opened == nil ? buttons?.rawValue : buttons?.categoryWithLongLook
    }
}

/// A set of buttons: a notification category.
public enum BannerButtons: String, CaseIterable, Sendable {
    case quick = "wristpass.quick"
    case review = "wristpass.review"
    /// The same two, where a reason would reach no one.
    case quickWithoutReason = "wristpass.quickWithoutReason"
    case reviewWithoutReason = "wristpass.reviewWithoutReason"
    case reply = "wristpass.reply"
    /// On the report that an answer is not sent yet, or is on its way to the phone.
    case notSent = "wristpass.notSent"

    public var categoryWithLongLook: String { rawValue + ".longLook" }

    /// Double Tap fires the first action that is not destructive, so Review always leads. A Watch
    /// without the app is reported to hide Review, so the action after it grants nothing either.
    public var actions: [BannerAction] {
        switch self {
        case .quick: [.review, .deny, .allow, .denyWithReason]
        case .review: [.review, .deny, .denyWithReason]
        case .quickWithoutReason: [.review, .deny, .allow]
        case .reviewWithoutReason: [.review, .deny]
        case .reply: [.review, .later, .reply]
        case .notSent: [.review, .withdraw]
        }
    }
}

public enum BannerAction: String, Sendable {
    case review, later, allow, deny, denyWithReason, withdraw, reply

    public var title: String {
        switch self {
        case .review: "Review"
        case .later: "Later"
        case .allow: "Allow"
        case .deny: "Deny"
        case .denyWithReason: "Deny with a reason"
        case .withdraw: "Withdraw"
        case .reply: "Reply"
        }
    }

    public var opensApp: Bool { self == .review }
    /// Deny is not marked so, or Double Tap would pass over it and press Allow.
    public var isDestructive: Bool { self == .withdraw }
    public var takesText: Bool { self == .denyWithReason || self == .reply }

    /// A reason or a reply instructs the agent, so it too is kept from whoever finds a locked phone.
    public var needsUnlock: Bool { ![.later, .deny, .withdraw].contains(self) }

    var choice: ChoiceID? {
        switch self {
        case .review, .later, .withdraw: nil
        case .allow: .allow
        case .deny, .denyWithReason: .deny
        case .reply: .reply
        }
    }
}
