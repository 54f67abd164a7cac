// What the wrist feels of an outcome.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct HapticTests {
    let relay: PretendRelay
    let phone: Gadget
    var model: AppModel { phone.model }

    init() throws { (relay, phone) = try pairedPhone() }

    private func allowOnCard(_ request: Asked) async throws {
        let form = try await phone.openForm(request)
        form.choose(form.card.choices[0])
        await model.outbox.waitUntilReported(request.key)
    }

    @Test func afterABannersButtonAConfirmationBuzzesOnceAndDoesNotPileUp() async throws {
        for command in ["make", "npm test"] {
            await phone.press(.allow, on: try await phone.banner(for: relay.ask(command)))
        }
        #expect(phone.screen.showing.value.values.map(\.subtitle) == ["npm test"])
        #expect(phone.buzzes(id: AnswerReports.confirmationID) == 1)
        model.setInFront(true)
        try await until { phone.titles.isEmpty }
    }

    @Test(arguments: [
        "Not sent yet", "Not confirmed", "Your answer didn’t count", "Nothing was sent",
    ])
    func afterABannersButtonAnythingElseBuzzesTwice(outcome: String) async throws {
        let request = try relay.ask()
        var banner = try await phone.banner(for: request)
        switch outcome {
        case "Not sent yet": phone.network.isUp.value = false
        case "Not confirmed": relay.hostIsAwake = false
        case "Nothing was sent": banner.age = 0.1
        default: relay.withdraw(request)
        }
        await phone.press(.allow, on: banner)
        #expect(phone.titles == [outcome] && phone.buzzes(id: request.key.description) == 2)
    }

    @Test func anAnswerThatWasOnlyHandedOverIsNotFeltWhileItMayStillBeConfirmed() async throws {
        let (relay, phone) = try pairedPhone(.endless)
        relay.hostIsAwake = false
        let request = try relay.ask()
        let banner = try await phone.banner(for: request)
        let press = Task { await phone.press(.deny, on: banner) }
        try await until { relay[request.key].answer != nil }
        try relay.revise(request.key, to: 1, .sent, "Sent to Claude Code")
        await press.value
        #expect(phone.titles == ["Sent to Claude Code"])
        #expect(phone.buzzes(id: request.key.description) == 0)
        try relay.revise(request.key, to: 2, .delivered, "Denied")
        try await until { phone.titles == ["Denied"] }
    }

    @Test func inFrontTheAppPlaysTheHapticAndPostsNothing() async throws {
        model.setInFront(true)
        try await allowOnCard(relay.ask())
        #expect(model.haptic?.isConfirmation == true)
        relay.hostIsAwake = false
        try await allowOnCard(relay.ask())
        #expect(model.haptic?.isConfirmation == false && phone.titles.isEmpty)
    }

    @Test func aCardsOutcomeReachesALoweredWristWithoutTheCardsText() async throws {
        relay.hostIsAwake = false
        let request = try relay.ask("login --password hunter22x")
        try await allowOnCard(request)
        #expect(model.haptic == nil && phone.buzzes(id: request.key.description) == 2)
        #expect(phone.report(on: request)?.subtitle == "Run a command")
    }

    @Test(arguments: [Receipt.Outcome.delivered, .rejected])
    func aMessagesOutcomeIsFeltToo(outcome: Receipt.Outcome) async throws {
        let scene = try SessionScene()
        try await scene.open()
        scene.send("Go on", to: try await scene.show(.idle))
        try await scene.answerLastOrder(outcome)
        #expect(scene.model.haptic == Haptic(isConfirmation: outcome == .delivered, number: 1))
    }
}
