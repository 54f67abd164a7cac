import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct BannerTests {
    let relay: PretendRelay
    let phone: Gadget

    init() throws { (relay, phone) = try pairedPhone() }

    @Test func aQuickBannerShowsTheSealedWordsWithAllow() async throws {
        let shown = await phone.receive(try relay.ask().push, id: "tag")
        #expect(
            [shown.title, shown.subtitle, shown.body] == [
                "Run a command", "laptop · shop", "npm test",
            ])
        #expect(shown.buttons?.actions == [.review, .deny, .allow, .denyWithReason])
        #expect(shown.urgency == .timeSensitive)
        #expect(relay.calls.isEmpty)
    }

    @Test(arguments: [true, false])
    func aBannerAsksForNoReasonThatTheHostWouldDrop(isQuick: Bool) async throws {
        let request = try relay.ask { ($0.quick, $0.withoutReason) = (isQuick, true) }
        let expected: [BannerAction] = isQuick ? [.review, .deny, .allow] : [.review, .deny]
        #expect(await phone.receive(request.push, id: "tag").buttons?.actions == expected)
    }

    @Test func noOtherBannerHasAllow() async throws {
        let cases: [(BannerButtons?, (inout Banner) -> Void)] = [
            (.review, { $0.quick = false }),
            (.review, { $0.risk = .danger }),
            (.review, { $0.kind = .plan }),
            (.review, { $0.kind = .question }),
            (.review, { $0.body = "date +%s" }),
            (nil, { $0.kind = .notice }),
            (nil, { $0.kind = .unknown }),
            (nil, { $0.expiresAt = .now - 1 }),
        ]
        for (buttons, change) in cases {
            #expect(
                await phone.receive(try relay.ask("ls", change).push, id: "tag").buttons == buttons)
        }
        #expect(!BannerButtons.review.actions.contains(.allow))
    }

    /// A Watch without the app is reported to hide the actions that would open it.
    @Test(arguments: BannerButtons.allCases)
    func doubleTapGrantsNothingWithOrWithoutReview(buttons: BannerButtons) {
        let pressable = buttons.actions.filter { !$0.isDestructive }
        #expect(pressable.first == .review)
        let withoutReview = pressable.first { !$0.opensApp }
        #expect(withoutReview?.choice == nil || withoutReview == .deny)
    }

    @Test func whateverGrantsOrInstructsNeedsAnUnlockedDevice() {
        let actions = BannerButtons.allCases.flatMap(\.actions)
        let powerful = actions.filter { $0.takesText || $0.choice?.refuses == false }
        #expect(Set(powerful) == [.allow, .denyWithReason, .reply])
        #expect(powerful.allSatisfy { $0.needsUnlock })
    }

    @Test func aPushThatCantBeVerifiedHasNoButtons() async throws {
        let (genuine, other) = (try relay.ask(), try relay.ask())
        let stranger = try PretendRelay()
        let banner: Banner = try phone.device.channel(to: relay.hostID)
            .open(#require(genuine.push.banner), about: genuine.key.request)
        let forged = try relay.seal(banner, about: genuine.key, by: stranger.host)
        let changes: [(inout Push) -> Void] = [
            { $0.banner = forged }, { $0.banner = other.push.banner }, { $0.banner = "AAAA" },
            { $0.banner = nil }, { $0.host = stranger.hostID }, { $0.type = "novelty" },
        ]
        for change in changes {
            var push = genuine.push
            change(&push)
            let shown = await phone.receive(push, id: "tag")
            #expect(shown.buttons == nil && shown.body == Presentation.unverified.body)
        }
        #expect(await phone.receive(nil, id: "tag") == .unverified)
        phone.vault.isLocked.value = true
        #expect(await phone.receive(genuine.push, id: "tag").buttons == nil)
    }

    @Test func onlyWhatAPairedComputerSignedOrEndedIsGroupedUnderIt() async throws {
        var request = try relay.ask()
        #expect(await phone.receive(request.push, id: "tag").host == relay.hostID)
        request.push.banner = "AAAA"
        #expect(await phone.receive(request.push, id: "tag").host == nil)
        #expect(await phone.receive(relay.withdraw(request), id: "tag").host == relay.hostID)
    }

    @Test func aPayloadOfTheWrongShapeIsNoPush() {
        let payloads: [Any] = [
            "text", ["v": 2, "type": "test"], ["v": 1, "type": "request", "host": "../../etc"],
        ]
        for payload in payloads { #expect(Push(userInfo: ["wristpass": payload]) == nil) }
        #expect(
            Push(userInfo: ["wristpass": ["v": 1, "type": "test", "new": true]])?.type == "test")
    }

    @Test func aRepeatedRequestAndAnEndingMakeNoSound() async throws {
        var request = try relay.ask()
        request.push.quiet = true
        #expect(await phone.receive(request.push, id: "tag").urgency == .quiet)
        let settled = await phone.receive(relay.withdraw(request), id: "tag")
        #expect(settled.urgency == .quiet && settled.buttons == nil)
        #expect(settled.body == "Settled at the computer")
    }

    @Test func everyPushSweepsStaleBannersAndKeepsLiveOnes() async throws {
        let (stale, live) = (try relay.ask(), try relay.ask())
        await phone.receive(stale.push, id: "stale")
        await phone.receive(live.push, id: "live")
        relay.withdraw(stale)
        await phone.receive(try relay.ask().push, id: "new")
        #expect(Set(phone.screen.showing.value.keys) == ["live", "new"])
    }

    @Test func theExtensionLivesUntilASweptBannerIsGone() async throws {
        let stale = try relay.ask()
        await phone.receive(stale.push, id: "stale")
        relay.withdraw(stale)
        phone.screen.removalLag.value = 3
        await phone.receive(try relay.ask().push, id: "new")
        #expect(Array(phone.screen.showing.value.keys) == ["new"])
    }

    @Test func aLaunchAndAnActionSweepByTheInbox() async throws {
        let (first, second, third) = (try relay.ask(), try relay.ask(), try relay.ask())
        await phone.receive(first.push, id: "first")
        await phone.receive(second.push, id: "second")
        let banner = try await phone.banner(for: third)
        relay.withdraw(first)
        await phone.model.catchUp()
        #expect(Set(phone.screen.showing.value.keys) == ["second", "tag"])

        // So old that the inbox no longer lists it at all.
        relay.asked.removeAll { $0.key == second.key }
        await phone.press(.deny, on: banner)
        try await until { phone.titles == ["Host’s word"] }
    }

    @Test func aBannerNewerThanTheInboxIsNotSweptByIt() async throws {
        relay.interfere = { [relay, phone] _ in
            await phone.receive(try relay.ask().push, id: "tag")
            return try .ok(RelayClient.Listing(version: "1", hosts: [relay.hostID], items: []))
        }
        await phone.model.catchUp()
        #expect(phone.screen.showing.value["tag"]?.buttons == .quick)
    }

    @Test func aPushOutOfOrderRevivesNothing() async throws {
        let request = try relay.ask()
        await phone.receive(relay.withdraw(request), id: "tag")
        for _ in 0..<2 {
            let late = await phone.receive(request.push, id: "tag")
            #expect(late.buttons == nil && late.urgency == .quiet && late.body != "npm test")
        }
    }

    @Test func aLatePushDoesNotDisplaceItsSuccessor() async throws {
        let old = try relay.ask("old")
        let settled = relay.withdraw(old, reason: "replaced")
        let new = try relay.ask("new")
        await phone.receive(new.push, id: "tag")
        for late in [old.push, settled] {
            let shown = await phone.receive(late, id: "tag")
            #expect(shown.body == "new" && shown.buttons == .quick && shown.urgency == .quiet)
            #expect(shown.push?.key == new.key)
        }
    }

    @Test func oneHostCannotSweepAnother() async throws {
        let other = try PretendRelay(url: "https://other.example.com")
        try other.pair(phone)
        await phone.receive(try relay.ask().push, id: "first")
        await phone.receive(other.withdraw(try other.ask()), id: "second")
        #expect(phone.screen.showing.value["first"]?.buttons == .quick)
    }
}
