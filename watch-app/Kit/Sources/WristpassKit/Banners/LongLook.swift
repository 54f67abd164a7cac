// What a Watch shows of a notification above its buttons. Every word of a request comes from a banner
// whose signature this Watch has checked, for the very request that the buttons answer.

import Foundation

public struct LongLook: Sendable {
    public struct Request: Identifiable, Sendable {
        public let id: RequestKey
        public let title: String
        /// Nil for a notice, which asks for nothing.
        public let risk: Card.Risk?
        public let rows: [CardRow]
        /// Who asks.
        public let origin: String
    }

    public private(set) var requests: [Request] = []
    private var hasUnverified = false

    public init() {}

    /// Why Review is to be the only button. Nil if the others may show.
    public var whyOnlyReview: String? {
        if hasUnverified || requests.isEmpty {
            return "This Watch could not verify a notification. Open Wristpass to see."
        }
        // Nothing says which of them a button would answer.
        return requests.count > 1 ? "Several have come at once. Answer them in Wristpass." : nil
    }

    /// The system adds a notification to the long look that is showing, if both are of one group.
    public mutating func add(_ push: Push?, on device: Device) {
        guard let key = push?.key, let opened = push?.opened,
            let banner = try? device.channel(to: key.host).verify(opened, about: key.request)
        else {
            hasUnverified = true
            return
        }
        requests.removeAll { $0.id == key }
        requests.append(
            Request(
                id: key, title: banner.title, risk: banner.kind == .notice ? nil : banner.risk,
                rows: [CardRow](banner.body, look: banner.kind == .permission ? .code : .prose),
                origin: banner.subtitle))
    }
}
