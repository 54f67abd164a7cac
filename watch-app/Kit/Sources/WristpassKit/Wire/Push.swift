// What the relay says about requests, in its inbox and in pushes. None of it is signed: it can make
// a card go away, but only the sealed parts can put words or buttons on the screen.

import Foundation

/// A request as the relay lists it.
struct Item: Codable, Equatable, Sendable {
    let host: HostID
    let request: RequestID
    /// 64 bits on purpose: `Int` has 32 on most Watches.
    let seq: Int64
    var state: String
    var reason: String?
    /// The first receipt that settled the request. It never changes.
    var receipt: String?
    /// Another receipt, which may change. It counts if its revision is higher.
    var update: String?
    /// A relay of version 0.2.0 doesn't say.
    var endedAt: Date?

    var key: RequestKey { RequestKey(host: host, request: request) }
    var isPending: Bool { state == "pending" }
    var sealedReceipts: [String] { [receipt, update].compactMap { $0 } }
    var ending: String { describeEnding(state: state, reason: reason) }

    /// False while the host may yet ask the same again under a new id.
    func isOverForGood(by receipt: Receipt?) -> Bool {
        receipt?.outcome == .delivered || receipt?.outcome == .sent
            || ["terminal", "interrupted", "handed_back", "cleared"].contains(reason)
    }
}

func describeEnding(state: String?, reason: String?) -> String {
    switch (state, reason) {
    case ("answered", _): "Already answered"
    case ("expired", _), (_, "expired"): "Expired"
    case (_, "terminal"): "Settled at the computer"
    case (_, "interrupted"): "Cancelled at the terminal"
    case (_, "handed_back"): "Handed back to the terminal"
    case (_, "host_gone"): "The computer went offline"
    case (_, "replaced"): "Replaced by a newer card"
    default: "No longer needed"
    }
}

/// "Of this host's requests up to `through`, only those in `live` are pending."
struct Sweep: Codable, Equatable, Sendable {
    let through: Int64
    let live: [Int64]

    func hasEnded(_ seq: Int64) -> Bool { seq <= through && !live.contains(seq) }

    func isOlder(than other: Sweep) -> Bool {
        (through, other.live.count) < (other.through, live.count)
    }
}

/// The object under `wristpass` in a notification's payload.
public struct Push: Codable, Equatable, Sendable {
    private static let payloadKey = "wristpass"

    var v = 1
    var type: String
    var host: HostID?
    var request: RequestID?
    var seq: Int64?
    var sweep: Sweep?
    var banner: String?
    var quiet: Bool?
    var state: String?
    var reason: String?
    /// Added by the extension, for the Watch's long look.
    var opened: OpenedBanner?

    var key: RequestKey? {
        guard let host, let request else { return nil }
        return RequestKey(host: host, request: request)
    }
}

extension Push {
    public init?(userInfo: [AnyHashable: Any]) {
        guard let object = userInfo[Self.payloadKey], JSONSerialization.isValidJSONObject(object),
            let json = try? JSONSerialization.data(withJSONObject: object),
            let push = try? JSON.decode(Push.self, from: json), push.v == 1
        else { return nil }
        self = push
    }

    public var userInfo: [AnyHashable: Any] {
        let object = try? JSONSerialization.jsonObject(with: JSON.encode(self))
        return object.map { [Self.payloadKey: $0] } ?? [:]
    }
}
