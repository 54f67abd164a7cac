// The host revises a receipt when it learns more, which can be hours later.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

private let sent = "Sent to Claude Code: Deny, from iPhone"
private let lost = "Too late: it was already allowed at the computer"

@MainActor
struct CorrectionTests {
    let relay: PretendRelay
    let phone: Gadget
    var model: AppModel { phone.model }

    init() throws {
        (relay, phone) = try pairedPhone()
        relay.hostIsAwake = false
    }

    private func headline(_ request: Asked) async -> String? {
        await model.catchUp()
        return model.outcome(of: request.key)?.headline
    }

    private func denyOnBanner() async throws -> Asked {
        let request = try relay.ask()
        await phone.press(.deny, on: try await phone.banner(for: request))
        try await until { phone.background.open.value == 0 }
        return request
    }

    @Test func anAnswerThatWasOnlySentIsNoSuccessUntilTheHostSaysSo() async throws {
        let request = try await denyOnBanner()
        try relay.revise(request.key, to: 1, .sent, sent)
        #expect(await headline(request) == sent)
        let status = try #require(model.status(of: request.key))
        #expect(status != .confirmed(sent) && !status.didNotCount)
        try await until { phone.buzzes(id: request.key.description) == 2 }
        #expect(phone.report(on: request)?.title == sent)

        try relay.revise(request.key, to: 2, .delivered, "Denied on iPhone")
        #expect(await headline(request) == "Denied on iPhone")
        await model.outbox.finishReports()
        #expect(phone.report(on: request) == nil)
    }

    @Test func aSuccessIsCorrectedAfterARelaunchAndNeverComesBack() async throws {
        let request = try await denyOnBanner()
        try relay.revise(request.key, to: 1, .delivered, "Denied on iPhone")
        #expect(await headline(request) == "Denied on iPhone")
        phone.relaunch()
        try relay.revise(request.key, to: 2, .tooLate, lost)
        #expect(await headline(request) == lost)
        await model.outbox.finishReports()
        #expect(phone.titles == [lost], "the confirmation is taken back")

        relay[request.key].item.update = nil
        phone.relaunch()
        #expect(await headline(request) == lost)
        #expect(model.entry(request.key)?.ending == lost)
    }

    @Test func anUpdateCountsOnlyIfItVerifiesAndItsRevisionIsHigher() async throws {
        let request = try relay.ask()
        relay.withdraw(request)
        try relay.revise(request.key, to: 1, .tooLate, "Settled at the computer")
        try relay.revise(request.key, to: 1, .tooLate, "A tie")
        #expect(await headline(request) == "Settled at the computer")
        let stranger = Identity(keys: SoftwareKeyEngine().generate(), engine: SoftwareKeyEngine())
        let forged = Receipt(outcome: .tooLate, message: "Forged", winner: nil, revision: 9)
        relay[request.key].item.update = try relay.seal(forged, about: request.key, by: stranger)
        #expect(await headline(request) == "Settled at the computer")
        try relay.revise(request.key, to: 2, .tooLate, "Allowed at the computer")
        #expect(await headline(request) == "Allowed at the computer")
    }

    @Test func aRequestThatTheRelayNoLongerListsIsCorrectedToo() async throws {
        let request = try relay.ask()
        relay.withdraw(request)
        try relay.revise(request.key, to: 0, .tooLate, "Settled at the computer")
        #expect(await headline(request) == "Settled at the computer")
        phone.relaunch()
        try relay.revise(request.key, to: 1, .tooLate, "Allowed at the computer")
        for _ in 0..<12 { relay.withdraw(try relay.ask()) }
        #expect(await headline(request) == "Allowed at the computer")
    }

    @Test(arguments: [ChoiceID.always, .stop, .auto])
    func anAnswerThatWasOnlyHandedOverIsNotNamedAsDone(choice: ChoiceID) async throws {
        let request = try relay.ask()
        relay[request.key].item.state = "answered"
        let receipt = Receipt(
            outcome: .delivered, message: sent, winner: .init(answer: "", choice: choice))
        relay[request.key].item.receipt = try relay.seal(receipt, about: request.key)
        #expect(await headline(request) == sent)
    }
}
