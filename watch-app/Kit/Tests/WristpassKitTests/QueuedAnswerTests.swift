// A Watch in the background, which reaches neither the relay nor its phone, but can use the queue.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct QueuedAnswerTests {
    let relay: PretendRelay
    let phone: Gadget
    let watch: Gadget
    var queuedCount: Int { watch.radio.queued.value.count }

    init() throws {
        (relay, phone) = try pairedPhone()
        watch = Gadget(.watch, transport: relay, timing: .none)
        try relay.pair(watch)
        phone.link(with: watch)
        watch.network.isUp.value = false
        watch.radio.inRange.value = false
        phone.radio.inRange.value = false
    }

    private func allow(_ change: (inout Banner) -> Void = { _ in }) async throws -> Asked {
        let request = try relay.ask("npm test", change)
        await watch.press(.allow, on: try await watch.banner(for: request))
        return request
    }

    @Test func aQueuedReplyIsStoredUnderTheNameThatEarlierVersionsUsed() throws {
        let answer = QueuedAnswer(
            relay: relay.url, token: try watch.device.candidate(for: relay.url).token,
            key: try relay.notify().key, sealed: "", digest: "", expiresAt: .now, isReply: true)
        let stored = String(decoding: try JSONEncoder().encode(answer), as: UTF8.self)
        #expect(stored.contains(#""isReplyToNotice":true"#))
    }

    /// Waits until the phone has finished, and takes its result to the Watch.
    private func bringResultBack() async throws {
        try await until { phone.background.open.value == 0 && !phone.radio.queued.value.isEmpty }
        await phone.deliverQueued()
    }

    @Test func allowReachesTheRelayAndItsReceiptComesBackWithBothAppsEnded() async throws {
        let request = try await allow()
        #expect(watch.report(on: request)?.title == "On its way to the iPhone")
        #expect(relay.calls.isEmpty)
        watch.relaunch()
        phone.relaunch()
        #expect(watch.model.status(of: request.key) == .queued)

        await watch.deliverQueued()
        try await bringResultBack()
        #expect(try relay.heard(request.key)?.choice == .allow)
        let watchToken = try watch.device.account()?.tokens[relay.url]
        #expect(relay.answerCalls.map(\.token) == [watchToken])
        #expect(watch.model.status(of: request.key) == .confirmed("Host’s word"))
        #expect(watch.titles == ["Host’s word"] && watch.screen.scheduled.value.isEmpty)
        #expect(try phone.device.account()?.watchAnswers == [])
    }

    @Test func thePhoneBringsBackThatAnAnswerWasOnlySentAndThenItsCorrection() async throws {
        relay.hostIsAwake = false
        let request = try await allow()
        await watch.deliverQueued()
        try await bringResultBack()
        for (revision, outcome) in [(1, Receipt.Outcome.sent), (2, .delivered), (3, .tooLate)] {
            try relay.revise(request.key, to: Int64(revision), outcome, "Word \(revision)")
            let verdict = RelayClient.Verdict(accepted: true, item: relay[request.key].item)
            let result = QueuedAnswer.Result(key: request.key, digest: "", verdict: verdict)
            _ = await watch.model.received(
                fromCompanion: try CompanionCoding.encode(CompanionMessage.delivered(result)))
            let said = try #require(watch.model.outcome(of: request.key))
            #expect([said.headline, said.detail].contains("Word \(revision)"))
        }
        #expect(watch.report(on: request)?.title == "Too late")
    }

    @Test func aRelayThatStaysSilentToTheWatchIsReachedThroughTheQueue() async throws {
        let blackHole = try PretendRelay()
        blackHole.interfere = { _ in
            try await staySilent()
            return nil
        }
        let watch = Gadget(.watch, transport: blackHole, timing: .quickToStall)
        try relay.pair(watch)
        phone.link(with: watch)
        watch.radio.inRange.value = false
        let request = try relay.ask()
        let banner = try await watch.banner(for: request)
        let pressing = Task { await watch.press(.allow, on: banner) }
        try await until { watch.radio.queued.value.count == 1 }
        #expect(throws: UserError.self) { try watch.model.withdrawAnswer(to: request.key) }
        await watch.deliverQueued()
        try await bringResultBack()
        await pressing.value
        #expect(watch.model.status(of: request.key) == .confirmed("Host’s word"))
    }

    @Test func anUnsentAnswerIsQueuedOnceThePhoneGoesOutOfReach() async throws {
        watch.radio.inRange.value = true
        phone.network.isUp.value = false
        let request = try await allow()
        #expect(watch.model.status(of: request.key) == .notSent && queuedCount == 0)
        watch.radio.inRange.value = false
        try await until { watch.model.status(of: request.key) == .queued }
        #expect(queuedCount == 1)
    }

    @Test func withdrawCancelsTheTransfer() async throws {
        let request = try await allow()
        watch.relaunch()
        let report = try #require(watch.screen.delivered().first)
        #expect(watch.report(on: request)?.buttons?.actions == [.review, .withdraw])
        await watch.press(.withdraw, on: report)
        #expect(queuedCount == 0 && watch.report(on: request)?.title == "Withdrawn")

        watch.network.isUp.value = true
        try await until { watch.background.open.value == 0 }
        let form = try await watch.openForm(request)
        #expect(watch.model.canAnswer(try #require(watch.model.entry(request.key))))
        #expect(relay.answerCalls.isEmpty)
        form.choose(form.card.choices[1])
        try await until { watch.model.status(of: request.key) == .confirmed("Host’s word") }
        #expect(try relay.heard(request.key)?.choice == .deny)
    }

    @Test func aChangedAnswerTakesThePlaceOfTheQueuedOne() async throws {
        let request = try await allow()
        try watch.model.denyInstead(request.key)
        #expect(queuedCount == 0)
        try await until { queuedCount == 1 }
        await watch.deliverQueued()
        try await bringResultBack()
        #expect(try relay.heard(request.key)?.choice == .deny && relay.answerCalls.count == 1)
        #expect(watch.model.status(of: request.key) == .confirmed("Host’s word"))
    }

    @Test func anAnswerThatThePhoneHasCannotBeWithdrawnOrChanged() async throws {
        let request = try await allow()
        phone.network.isUp.value = false
        await watch.deliverQueued()
        #expect(throws: UserError.self) { try watch.model.denyInstead(request.key) }
        #expect(throws: UserError.self) { try watch.model.withdrawAnswer(to: request.key) }
        #expect(watch.model.status(of: request.key) == .maybeSent)
    }

    @Test(arguments: [false, true])
    func anAnswerThatArrivedJustBeforeItWasTakenBackIsReported(changed: Bool) async throws {
        let request = try await allow()
        await watch.deliverQueued(acknowledged: false)
        try changed
            ? watch.model.denyInstead(request.key) : watch.model.withdrawAnswer(to: request.key)
        watch.relaunch()
        try await bringResultBack()
        #expect(try relay.heard(request.key)?.choice == .allow)
        let report = try #require(watch.report(on: request))
        #expect(report.title == "Too late" && report.body.contains("had already left"))
        #expect(queuedCount == 0)
    }

    @Test func aWithdrawnAnswerIsForgottenOnceSomethingElseEndsTheRequest() async throws {
        let request = try await allow()
        try watch.model.withdrawAnswer(to: request.key)
        relay.withdraw(request)
        try relay.sendTooLate(for: request.key)
        watch.network.isUp.value = true
        watch.model.setOnScreen(true)
        try await until { watch.model.status(of: request.key) == nil }
        try await until { watch.screen.showing.value.isEmpty }
    }

    @Test func aPhoneThatIsOfflineKeepsTheAnswerAcrossARelaunch() async throws {
        let request = try await allow()
        phone.network.isUp.value = false
        await watch.deliverQueued()
        phone.relaunch()
        phone.network.isUp.value = true
        await phone.model.catchUp()
        try await bringResultBack()
        #expect(watch.model.status(of: request.key) == .confirmed("Host’s word"))
    }

    @Test func aWatchThatSendsTheAnswerItselfCancelsTheTransfer() async throws {
        let request = try await allow()
        watch.network.isUp.value = true
        try await until { watch.model.status(of: request.key) == .confirmed("Host’s word") }
        #expect(queuedCount == 0)
    }

    @Test func aWatchThatMissedTheResultLearnsThatItsAnswerCounted() async throws {
        relay.hostIsAwake = false
        let request = try await allow()
        await watch.deliverQueued()
        try await until { try relay.heard(request.key) != nil }
        watch.network.isUp.value = true
        try await until { watch.model.status(of: request.key) == .unconfirmed }
    }

    @Test func onlyTheHostsReceiptConfirms() async throws {
        relay.hostIsAwake = false
        let request = try await allow()
        relay[request.key].item.receipt = "not from the host"
        await watch.deliverQueued()
        try await bringResultBack()
        #expect(watch.model.status(of: request.key) == .unconfirmed)
    }

    @Test func anAnswerThatReachesThePhoneTooLateSaysWhy() async throws {
        let request = try await allow()
        relay.withdraw(request)
        await watch.deliverQueued()
        try await bringResultBack()
        #expect(watch.model.status(of: request.key) == .missed("Settled at the computer"))
    }

    @Test func aPhoneThatIsOfflineGivesUpWhenTheRequestExpires() async throws {
        let request = try await allow { $0.expiresAt = .now - 1 }
        phone.network.isUp.value = false
        await watch.deliverQueued()
        try await bringResultBack()
        #expect(watch.report(on: request)?.body.hasPrefix("On the iPhone: Can’t reach") == true)
        #expect(try phone.device.account()?.watchAnswers == [])
    }

    @Test func thePhoneSendsNothingToARelayThatItDoesNotKnow() async throws {
        let request = try await allow()
        try phone.device.changeAccount { $0.tokens = [:] }
        await watch.deliverQueued()
        try await bringResultBack()
        #expect(relay.calls.isEmpty)
        #expect(watch.report(on: request)?.body.contains("Pair again") == true)
    }

    @Test func unpairingCancelsTheTransfer() async throws {
        _ = try await allow()
        #expect(queuedCount == 1)
        try await watch.model.unpair(relay.hostID, withWatch: false)
        #expect(queuedCount == 0)
    }
}
