// An answer that has certainly not left can be seen, withdrawn and changed. No other can.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct WithdrawalTests {
    let relay: PretendRelay
    let phone: Gadget
    var model: AppModel { phone.model }

    init() throws { (relay, phone) = try pairedPhone() }

    private func allowOffline(_ text: String = "npm test") async throws -> Asked {
        let request = try relay.ask(text)
        phone.network.isUp.value = false
        await phone.press(.allow, on: try await phone.banner(for: request))
        return request
    }

    /// The relay takes every answer, but no reply comes back.
    private func allowWithTheReplyLost() async throws -> Asked {
        let request = try relay.ask()
        await model.catchUp()
        relay.interfere = { [relay] call in
            if call.path.hasSuffix("/answer") { try relay.serve(call) }
            throw UserError("The connection was lost.")
        }
        await phone.press(.allow, on: try await phone.banner(for: request))
        return request
    }

    private func report(on request: Asked) throws -> ShownBanner {
        try #require(phone.screen.delivered().first { $0.id == request.key.description })
    }

    private func goOnlineUntilAllIsSent() async throws {
        phone.network.isUp.value = true
        await model.catchUp()
        try await until { phone.background.open.value == 0 }
    }

    @Test func answersTappedOnBannersOfflineAreListedByName() async throws {
        let requests = [try await allowOffline("make"), try await allowOffline("npm test")]
        #expect(requests.map { phone.report(on: $0)?.subtitle } == ["make", "npm test"])
        phone.relaunch()
        #expect(Set(model.answersWithoutCard.map(\.preview)) == ["make", "npm test"])
        for answer in model.answersWithoutCard {
            #expect(answer.title == "Allow: Run a command" && answer.origin == "laptop · shop")
            #expect(answer.status == .notSent && answer.canWithdraw)
        }

        try model.withdrawAnswer(to: requests[0].key)
        phone.relaunch()
        try await goOnlineUntilAllIsSent()
        #expect(try requests.map { try relay.heard($0.key)?.choice } == [nil, .allow])
        #expect(phone.titles == ["Host’s word"] && model.answersWithoutCard.isEmpty)
        #expect(model.canAnswer(try #require(model.entry(requests[0].key))))
    }

    @Test func anUnsentAnswerGoesOutWhenTheNetworkReturnsWithTheAppOffScreen() async throws {
        let request = try await allowOffline()
        #expect(phone.report(on: request)?.title == "Not sent yet")
        phone.network.isUp.value = true
        try await until { model.status(of: request.key) == .confirmed("Host’s word") }
        try await until {
            phone.titles == ["Host’s word"] && phone.screen.scheduled.value.isEmpty
        }
    }

    @Test func withdrawOnTheReportWorksEvenIfItLaunchesTheAppBackOnline() async throws {
        let request = try await allowOffline()
        #expect(phone.report(on: request)?.buttons?.actions == [.review, .withdraw])
        phone.relaunch()
        phone.network.isUp.value = true
        await phone.press(.withdraw, on: try report(on: request))
        try await goOnlineUntilAllIsSent()
        #expect(relay.answerCalls.isEmpty && model.status(of: request.key) == nil)
    }

    @Test func withdrawOnAnOutdatedReportSaysThatTheAnswerStands() async throws {
        let request = try await allowOffline()
        let outdated = try report(on: request)
        try await goOnlineUntilAllIsSent()
        await phone.press(.withdraw, on: outdated)
        #expect(phone.titles == ["Host’s word", "Your earlier answer stands"])
    }

    @Test func anUnsentAllowIsChangedOnItsCard() async throws {
        let request = try relay.ask()
        let form = try await phone.openForm(request)
        model.setInFront(true)
        phone.network.isUp.value = false
        for choice in form.card.choices {
            #expect(model.canAnswer(try #require(model.entry(request.key))))
            form.choose(choice)
            try await until { model.status(of: request.key) == .notSent }
        }
        #expect(phone.screen.showing.value.isEmpty, "a tap on a card is reported on the card")
        try await goOnlineUntilAllIsSent()
        #expect(try relay.heard(request.key)?.choice == .deny && relay.answerCalls.count == 1)
    }

    @Test func anUnsentAllowBecomesADenialWithoutItsCard() async throws {
        let request = try await allowOffline()
        #expect(model.pendingAnswer(to: request.key)?.canDenyInstead == true)
        try model.denyInstead(request.key)
        try await goOnlineUntilAllIsSent()
        #expect(try relay.heard(request.key)?.choice == .deny && relay.answerCalls.count == 1)
    }

    @Test func aNetworkThatSwallowsLaterTriesLeavesTheAnswerWithdrawable() async throws {
        let request = try await allowOffline()
        relay.interfere = { _ in RelayResponse(status: 200, body: Data("<h1>Sign in</h1>".utf8)) }
        phone.network.isUp.value = true
        try await until { relay.calls.count > 3 }
        try model.withdrawAnswer(to: request.key)
        #expect(relay.answerCalls.isEmpty)
    }

    @Test func anUnsentAnswerToAnEndedRequestIsNeverSent() async throws {
        let request = try await allowOffline()
        relay.withdraw(request)
        try await goOnlineUntilAllIsSent()
        #expect(model.status(of: request.key) == .missed("Settled at the computer"))
        #expect(relay.answerCalls.isEmpty)
    }

    @Test func anAnswerStaysUnsentWhileTheDiskCannotRecordItsLeaving() async throws {
        let request = try await allowOffline()
        let taps = phone.device.folder.appendingPathComponent("taps")
        try FileManager.default.removeItem(at: taps)
        try Data().write(to: taps)
        phone.network.isUp.value = true
        try await until { relay.calls.filter { $0.path.contains("/requests/") }.count > 3 }
        #expect(relay.answerCalls.isEmpty && model.status(of: request.key) == .notSent)
    }

    @Test func anAnswerWhoseReplyWasLostIsNeverCalledNotSent() async throws {
        let request = try await allowWithTheReplyLost()
        #expect(phone.report(on: request)?.title == "May have been sent")
        #expect(!model.canAnswer(try #require(model.entry(request.key))))

        // Nor do later tries that certainly fail make it unsent again.
        phone.network.isUp.value = false
        phone.relaunch()
        await model.catchUp()
        #expect(model.pendingAnswer(to: request.key)?.canWithdraw == false)
        #expect(throws: UserError.self) { try model.withdrawAnswer(to: request.key) }
        #expect(throws: UserError.self) { try model.denyInstead(request.key) }

        relay.interfere = { _ in nil }
        try await goOnlineUntilAllIsSent()
        #expect(model.status(of: request.key) == .confirmed("Host’s word"))
        #expect(Set(relay.answerCalls.map(\.body)).count == 1)
    }

    @Test func anAnswerOnItsWayCannotBeWithdrawnEvenAfterTheAppIsEnded() async throws {
        let request = try await allowOffline()
        relay.interfere = { call in
            if call.path.hasSuffix("/answer") { try await staySilent() }
            return nil
        }
        phone.network.isUp.value = true
        try await until { !relay.answerCalls.isEmpty }
        #expect(phone.report(on: request) == nil, "“Not sent yet” goes before the answer does")
        #expect(throws: UserError.self) { try model.withdrawAnswer(to: request.key) }
        phone.relaunch()
        #expect(model.status(of: request.key) == .maybeSent)
    }

    @Test func anAnswerThatMayHaveCountedIsNotCalledMissedOnceTheRelayHasForgottenIt() async throws
    {
        let request = try await allowWithTheReplyLost()
        relay.interfere = { _ in try .problem(404, "not_found") }
        try await until { model.status(of: request.key) != .maybeSent }
        #expect(model.status(of: request.key)?.headline == "Not confirmed")
    }
}
