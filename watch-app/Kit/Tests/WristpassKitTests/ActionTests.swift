import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct ActionTests {
    let relay: PretendRelay
    let phone: Gadget

    init() throws { (relay, phone) = try pairedPhone() }

    @Test func allowIsSignedFromTheBannerAndConfirmed() async throws {
        let request = try relay.ask()
        await phone.press(.allow, on: try await phone.banner(for: request))
        let heard = try #require(try relay.heard(request.key))
        #expect(heard.choice == .allow && heard.via == .banner)
        #expect(phone.model.status(of: request.key) == .confirmed("Host’s word"))
        #expect(phone.titles == ["Host’s word"] && phone.screen.scheduled.value.isEmpty)
        try await until { phone.background.open.value == 0 }
    }

    @Test func aReasonGoesWithADenialUnlessItIsBlank() async throws {
        for (typed, sent) in [(" Use “pnpm”.\n", "Use “pnpm”."), (" ", nil)] {
            let request = try relay.ask { $0.quick = false }
            await phone.press(
                .denyWithReason, on: try await phone.banner(for: request), text: typed)
            #expect(try relay.heard(request.key)?.choice == .deny)
            #expect(try relay.heard(request.key)?.text == sent)
        }
    }

    @Test func aReasonThatCouldNotBeSentIsKept() async throws {
        var banner = try await phone.banner(for: relay.ask())
        banner.age = 0.15
        await phone.press(.denyWithReason, on: banner, text: "Use pnpm")
        #expect(phone.model.undeliveredReplies.map(\.text) == ["Use pnpm"])
    }

    @Test func anythingButAnAnswerOnlyOpensTheCard() async throws {
        let request = try relay.ask()
        let banner = try await phone.banner(for: request)
        for action in ["review", "com.apple.UNNotificationDefaultActionIdentifier", "ALLOW"] {
            phone.model.path = []
            await phone.model.handle(action: action, text: nil, on: banner)
            #expect(phone.model.path == [.card(request.key)])
        }
        #expect(relay.answerCalls.isEmpty)
    }

    @Test func laterSendsNothingAndLeavesTheNoticeInTheInbox() async throws {
        let notice = try relay.notify()
        await phone.press(.later, on: try await phone.banner(for: notice))
        await phone.model.catchUp()
        #expect(phone.model.path.isEmpty && relay.answerCalls.isEmpty)
        #expect(phone.model.notices.map(\.id) == [notice.key])
    }

    @Test func otherWordsOverARequestAreNeverSigned() async throws {
        let request = try relay.ask("cat caf\u{e9}")
        let real = try await phone.banner(for: request)
        let swaps = [
            ["Read a file", real.subtitle, real.body], [real.title, "desktop", real.body],
            [real.title, real.subtitle, "ls"], [real.title, real.subtitle, "cat cafe\u{301}"],
        ]
        for words in swaps {
            for action in [BannerAction.allow, .deny] {
                let shown = ShownBanner(
                    id: "tag", title: words[0], subtitle: words[1], body: words[2], push: real.push)
                await phone.press(action, on: shown)
                #expect(phone.report(on: request)?.title == "Nothing was sent")
            }
        }
        #expect(relay.answerCalls.isEmpty)
    }

    @Test func anAllowButtonThatTheRelayAddedIsNeverSigned() async throws {
        let changes: [(inout Banner) -> Void] = [
            { $0.quick = false }, { $0.risk = .danger }, { $0.kind = .plan },
            { $0.body = "echo %s" }, { $0.expiresAt = .now - 1 },
        ]
        for change in changes {
            var body = ""
            let request = try relay.ask {
                change(&$0)
                body = $0.body
            }
            let shown = ShownBanner(
                id: "tag", title: "Run a command", subtitle: "laptop · shop", body: body,
                push: request.push)
            await phone.press(.allow, on: shown)
            #expect(phone.report(on: request)?.title == "Nothing was sent")
        }
        await phone.press(
            .allow, on: ShownBanner(id: "x", title: "", subtitle: "", body: "", push: nil))
        #expect(phone.screen.showing.value["refused"]?.title == "Nothing was sent")
        #expect(relay.answerCalls.isEmpty)
    }

    @Test func aLateTapIsToldWhatHappened() async throws {
        let request = try relay.ask()
        let banner = try await phone.banner(for: request)
        relay.withdraw(request)
        await phone.press(.allow, on: banner)
        await phone.model.catchUp()
        #expect(phone.report(on: request)?.title == "Your answer didn’t count")
        #expect(phone.report(on: request)?.body == "Settled at the computer")
    }
}
