// A banner that is sealed to the iPhone, as the system forwards it to the Watch.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct LongLookTests {
    let relay: PretendRelay
    let phone: Gadget
    let watch: Gadget

    init() async throws {
        let scene = try PairingScene()
        (relay, phone, watch) = (scene.relay, scene.phone, scene.watch)
        try await scene.pairBoth()
        relay.interfere = { _ in nil }
        try relay.recognise(phone)
    }

    private func look(at pushes: Push?...) -> LongLook {
        var look = LongLook()
        for push in pushes { look.add(push, on: watch.device) }
        return look
    }

    private func forwarded(_ request: Asked) async -> Push? {
        await phone.receive(request.push, id: "tag").push
    }

    @Test func itShowsTheCommandInMonospaceWithItsRiskAndWhoAsks() async throws {
        let shown = await phone.receive(
            try relay.ask("rm a") { $0.risk = .caution }.push, id: "tag")
        #expect(shown.category == BannerButtons.quick.categoryWithLongLook)
        let look = look(at: shown.push)
        let request = try #require(look.requests.first)
        #expect([request.title, request.origin] == ["Run a command", "laptop · shop"])
        #expect(request.rows == [CardRow]("rm a", look: .code) && request.risk == .caution)
        #expect(look.whyOnlyReview == nil)
    }

    @Test func theWatchsOwnNoticeIsProseWithoutARisk() async throws {
        try relay.recognise(watch)
        let shown = await watch.receive(try relay.notify("Done.").push, id: "tag")
        let notice = try #require(look(at: shown.push).requests.first)
        #expect(notice.rows == [CardRow]("Done.", look: .prose) && notice.risk == nil)
    }

    @Test func whatTheComputerDidNotSignForThisRequestIsNotDrawnAndHasOnlyReview() async throws {
        let (request, harmless) = (try relay.ask("rm a"), try relay.ask("ls"))
        let channel = try phone.device.channel(to: relay.hostID)
        let banner = try channel.verify(
            channel.unsealBanner(#require(request.push.banner)), about: request.key.request)
        let forged = try relay.seal(banner, about: request.key, by: PretendRelay().host)
        for opened in [nil, try channel.unsealBanner(forged), await forwarded(harmless)?.opened] {
            var push = request.push
            push.opened = opened
            let look = look(at: push)
            #expect(look.requests.isEmpty && look.whyOnlyReview != nil)
        }
    }

    @Test func aSecondRequestInTheSameLookLeavesOnlyReviewButAReminderDoesNot() async throws {
        let (first, second) = (await forwarded(try relay.ask()), await forwarded(try relay.ask()))
        #expect(look(at: first, first).whyOnlyReview == nil)
        #expect(look(at: first, second).requests.count == 2)
        #expect(look(at: first, second).whyOnlyReview != nil)
        #expect(look(at: first, nil).whyOnlyReview != nil)
    }

    @Test func aPhoneThatWasPairedAloneLeavesTheLookToTheSystem() async throws {
        let (relay, phone) = try pairedPhone()
        let shown = await phone.receive(try relay.ask().push, id: "tag")
        #expect(shown.category == BannerButtons.quick.rawValue)
    }

    @Test func ifThePhoneNeverHearsOfAllowTheReminderAlertsAndReviewStillAnswers() async throws {
        let request = try relay.ask()
        let banner = try await phone.banner(for: request)
        phone.screen.remove([banner.id])
        let reminder = await phone.receive(request.push, id: banner.id)
        #expect(reminder.buttons == .quick && reminder.urgency == .timeSensitive)

        // The Watch has a card of its own, and needs nothing of the phone.
        phone.radio.inRange.value = false
        watch.radio.inRange.value = false
        let text: CardText = try phone.device.channel(to: relay.hostID)
            .open(request.card, about: request.key.request)
        try relay.recognise(watch)
        relay[request.key].card = try relay.seal(text, about: request.key)
        await watch.press(.review, on: banner)
        #expect(BannerAction.review.opensApp && watch.model.path == [.card(request.key)])
        let form = try await watch.openForm(request)
        form.choose(form.card.choices[0])
        try await until { try relay.heard(request.key)?.choice == .allow }
    }
}
