// What most tests start from.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

extension Timing {
    /// Gives up at once, where a test wants to see what follows giving up. No try counts as stalled,
    /// however slow the machine.
    static let none: Timing = {
        var timing = Timing()
        (timing.giveUp, timing.receipt) = (.zero, .zero)
        timing.replyReceipt = .zero
        (timing.firstPause, timing.longestPause) = (.milliseconds(5), .milliseconds(20))
        (timing.stall, timing.drop) = (.seconds(600), .seconds(600))
        return timing
    }()

    /// Retries at once, and in effect never gives up.
    static let endless: Timing = {
        var timing = Timing.none
        (timing.giveUp, timing.receipt) = (.seconds(600), .seconds(600))
        timing.replyReceipt = .seconds(600)
        return timing
    }()

    /// As `endless`, but a silent try soon counts as stalled.
    static let quickToStall: Timing = {
        var timing = Timing.endless
        timing.stall = .milliseconds(50)
        return timing
    }()
}

let upgradeTheRelay = "The relay is too old for this app. Upgrade the relay."

/// What a half-open connection does. It ends only when its task is cancelled.
func staySilent() async throws { try await Task.sleep(for: .seconds(3600)) }

@MainActor
func pairedPhone(_ timing: Timing = .none) throws -> (PretendRelay, Gadget) {
    let relay = try PretendRelay()
    let phone = Gadget(.phone, transport: relay, timing: timing)
    try relay.pair(phone)
    return (relay, phone)
}

extension Gadget {
    /// Receives a request's push, and returns the banner on the screen.
    func banner(for request: Asked, id: String = "tag") async throws -> ShownBanner {
        await receive(request.push, id: id)
        return try #require(screen.delivered().first { $0.id == id })
    }

    /// The local notification about a tap.
    func report(on request: Asked) -> Presentation? {
        screen.showing.value[request.key.description]
    }

    /// The title of every notification on the screen.
    var titles: [String] { screen.showing.value.values.map(\.title).sorted() }

    /// How often the notification with this id buzzes, now and within a few seconds.
    func buzzes(id: String) -> Int {
        let soon = screen.delays.value[id].map { $0 < 5 } == true ? screen.scheduled.value[id] : nil
        return [screen.showing.value[id], soon].count(where: { $0 != nil && $0?.urgency != .quiet })
    }

    func openForm(_ request: Asked) async throws -> CardForm {
        await model.catchUp()
        guard case .card(let verified) = model.entry(request.key)?.content else {
            throw UserError("The card is not in the inbox.")
        }
        return model.form(for: verified)
    }
}

func cardJSON(_ fields: [String: Any] = [:]) throws -> Data {
    let now = Int64(Date.now.timeIntervalSince1970 * 1000)
    let card: [String: Any] = [
        "kind": "permission", "host": "laptop", "project": "shop", "title": "Run a command",
        "body": [Any](), "risk": "routine", "created_at": now, "expires_at": now + 3_600_000,
        "choices": [["id": "allow", "label": "Allow"], ["id": "deny", "label": "Deny"]],
    ]
    return try JSONSerialization.data(withJSONObject: card.merging(fields) { $1 })
}

@MainActor
func until(sourceLocation: SourceLocation = #_sourceLocation, _ holds: () throws -> Bool)
    async throws
{
    let deadline = ContinuousClock.now + .seconds(60)
    while try !holds() {
        try #require(ContinuousClock.now < deadline, sourceLocation: sourceLocation)
        try await Task.sleep(for: .milliseconds(5))
    }
}
