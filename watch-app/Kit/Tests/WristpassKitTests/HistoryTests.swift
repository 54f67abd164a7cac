import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct HistoryTests {
    let relay: PretendRelay
    let phone: Gadget
    var model: AppModel { phone.model }
    var headlines: [String?] { model.recent.map { model.outcome(of: $0.id)?.headline } }

    init() throws { (relay, phone) = try pairedPhone() }

    private var storedCards: [String] {
        JSONFolder<String>(folder: phone.device.folder.appendingPathComponent("history/cards"))
            .all()
    }

    /// This device allows one request, and another device denies the next.
    private func decideTwo() async throws {
        let (own, others) = (try relay.ask("make"), try relay.ask("ls"))
        let form = try await phone.openForm(own)
        form.choose(form.card.choices[0])
        try await until { model.status(of: own.key)?.isSettled == true }
        let receipt = Receipt(
            outcome: .delivered, message: "Denied on iPad", winner: .init(answer: "another"))
        relay[others.key].item.state = "answered"
        relay[others.key].item.receipt = try relay.seal(receipt, about: others.key)
        await model.catchUp()
    }

    private func reopen(untilRecentHas count: Int) async throws {
        phone.relaunch()
        model.setOnScreen(true)
        defer { model.setOnScreen(false) }
        try await until { model.recent.count == count && model.inbox.connections[relay.url] != nil }
    }

    @Test func verifiedOutcomesOutliveTheRelaysReceiptsItsListAndTheNetwork() async throws {
        try await decideTwo()
        let expected = ["Denied on iPad", "Host’s word"]
        for index in relay.asked.indices { relay.asked[index].item.receipt = nil }
        relay.clockDifference = 2 * 24 * 3600
        try await reopen(untilRecentHas: 2)
        #expect(headlines == expected)

        relay.asked = []
        try await reopen(untilRecentHas: 2)
        #expect(headlines == expected)
        phone.network.isUp.value = false
        try await reopen(untilRecentHas: 2)
        #expect(headlines == expected && model.recent.map(\.card?.preview) == ["ls", "make"])
        #expect(model.status(of: model.recent[1].id) == .confirmed("Host’s word"))
    }

    @Test func noticesThatGotNoReplyPushNoDecisionOut() async throws {
        try await decideTwo()
        relay.asked = []
        model.history.mostKept = 3
        for turn in 0...3 { try relay.notify("Turn \(turn)") }
        await model.catchUp()
        for notice in relay.asked { relay.withdraw(notice, reason: "cleared") }
        await model.catchUp()
        #expect(model.recent.filter { !$0.isNotice }.map(\.card?.preview) == ["ls", "make"])
        #expect(storedCards.count == 2 + 3)
    }

    @Test func aNoticeThatEndedUnseenIsKeptAndOneThatWasSeenIsNot() async throws {
        let seen = try relay.notify("Seen", session: "one")
        model.setOnScreen(true)
        try await until { model.notices.count == 1 }
        phone.relaunch()
        let unseen = try relay.notify("Refunds work.", session: "two")
        // A refresh in the background shows nobody anything.
        await model.catchUp()
        for notice in [seen, unseen] {
            relay.withdraw(notice, reason: "cleared")
            try relay.revise(notice.key, to: 0, .tooLate, "The session has ended")
        }
        await model.catchUp()
        try #require(model.recent.map(\.card?.preview) == ["Refunds work."])
        relay.asked = []
        try await reopen(untilRecentHas: 1)
        #expect(headlines == ["The session has ended"] && storedCards.count == 1)
    }

    @Test func aNoticeThatIsPostedAgainHasOneRow() async throws {
        let first = try relay.notify("Refunds work.")
        await model.catchUp()
        relay.withdraw(first, reason: "replaced")
        let second = try relay.notify("Refunds work.")
        await model.catchUp()
        #expect(model.notices.map(\.id) == [second.key] && model.recent.isEmpty)
        relay.withdraw(second, reason: "cleared")
        await model.catchUp()
        #expect(model.recent.map(\.id) == [second.key])
    }

    @Test func whatEndedWhileTheAppWasClosedIsThereWithTheLastDecisionFirst() async throws {
        let requests = try (0..<30).map { try relay.ask("\($0)") }
        let start = Date(timeIntervalSince1970: Date.now.timeIntervalSince1970.rounded())
        let times = (0..<30).map { start - TimeInterval($0) }
        for (request, time) in zip(requests, times) { relay.withdraw(request, at: time) }
        try await reopen(untilRecentHas: 30)
        relay.asked = []
        try await reopen(untilRecentHas: 30)
        #expect(model.recent.map(\.id) == requests.map(\.key))
        #expect(model.recent.map(\.endedAt) == times)
    }

    @Test func aReasonStaysWithItsDenial() async throws {
        let request = try relay.ask()
        await phone.press(.denyWithReason, on: try await phone.banner(for: request), text: "Later")
        try await reopen(untilRecentHas: 1)
        #expect(model.reason(on: request.key) == "Later" && model.undeliveredReplies.isEmpty)
    }

    @Test func aPromptThatIsAskedAgainHasOneRow() async throws {
        let first = try relay.ask(card: ["nonce": "one"])
        await model.catchUp()
        relay.withdraw(first, reason: "replaced")
        let (again, twin) = (
            try relay.ask(card: ["nonce": "one"]), try relay.ask(card: ["nonce": "two"])
        )
        await model.catchUp()
        #expect(model.recent.isEmpty)
        for request in [again, twin] { relay.withdraw(request) }
        await model.catchUp()
        #expect(model.recent.map(\.id) == [twin.key, again.key])
    }

    @Test func onlyTheNewestOfTheLastWeekAreKept() async throws {
        let lastWeek = Int64((Date.now - 8 * 24 * 3600).timeIntervalSince1970 * 1000)
        let old = try relay.ask(card: ["created_at": lastWeek])
        await model.catchUp()
        relay.withdraw(old)
        await model.catchUp()
        #expect(storedCards.isEmpty)

        model.history.mostKept = 3
        for number in 0...3 { try relay.ask("\(number)") }
        await model.catchUp()
        for request in relay.asked { relay.withdraw(request) }
        await model.catchUp()
        relay.asked = []
        await model.catchUp()
        #expect(model.recent.map(\.card?.preview) == ["3", "2", "1"])
        #expect(storedCards.count == 3)
    }

    @Test func aClearedHistoryStaysClearThoughTheRelayStillListsIt() async throws {
        try await decideTwo()
        let pending = try relay.ask()
        await model.catchUp()
        model.clearHistory()
        #expect(model.recent.isEmpty && model.waiting.map(\.id) == [pending.key])
        relay.withdraw(pending)
        try await reopen(untilRecentHas: 1)
        #expect(model.recent.map(\.id) == [pending.key])
        #expect(storedCards.count == 1 && model.outbox.taps.isEmpty)
    }

    @Test func unpairingDeletesAComputersHistoryDraftsAndReplies() async throws {
        try await decideTwo()
        let notice = try relay.notify()
        try await phone.openForm(notice).replyText = "Yes"
        model.keptReplies.keep("No", for: notice.key, origin: nil, refusal: "Too soon")
        try await model.unpair(relay.hostID, withWatch: false)
        phone.relaunch()
        #expect(storedCards.isEmpty && model.undeliveredReplies.isEmpty)
        #expect(model.drafts.draft(for: notice.key) == nil)
    }
}
