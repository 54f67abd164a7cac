import Doubles
import Foundation
import Testing

@testable import WristpassKit

/// The guard's clock moves only when a test lets time pass.
@MainActor
struct TapGuardTests {
    let relay: PretendRelay
    let phone: Gadget
    private let time: Locked<ContinuousClock.Instant>
    private let button = TapGuard.Control()
    var model: AppModel { phone.model }

    init() throws {
        (relay, phone) = try pairedPhone()
        // It starts after the launch, which the guard has timed by the real clock.
        time = Locked(.now)
        model.tapGuard.now = { [time] in time.value }
    }

    /// The guard looks at the model in a task of its own, which runs before the one made here.
    private func pass(milliseconds: Int) async {
        await Task { @MainActor in }.value
        time.change { $0 += .milliseconds(milliseconds) }
    }

    private func takesATap(_ control: TapGuard.Control? = nil) -> Bool {
        var wasTaken = false
        model.tapGuard.tap(on: control ?? button) { wasTaken = true }
        return wasTaken
    }

    /// A tap counts before the change, and after a pause, but not 150 ms after it.
    private func expectGuarded(
        sourceLocation: SourceLocation = #_sourceLocation, _ change: () async throws -> Void
    ) async rethrows {
        await pass(milliseconds: 500)
        #expect(takesATap(), "before", sourceLocation: sourceLocation)
        try await change()
        await pass(milliseconds: 150)
        #expect(!takesATap(), "just after", sourceLocation: sourceLocation)
        await pass(milliseconds: 500)
        #expect(takesATap(), "after a pause", sourceLocation: sourceLocation)
    }

    private func open(_ request: Asked) async throws -> CardForm {
        model.path = [.card(request.key)]
        return try await phone.openForm(request)
    }

    @Test func aDoubleTapOnCancelDoesNotPressTheAllowBeneathIt() async throws {
        let request = try relay.ask()
        let form = try await open(request)
        let (cancel, allow) = (TapGuard.Control(), TapGuard.Control())
        form.step = .explain(form.card.choices[1])
        await pass(milliseconds: 2000)

        model.tapGuard.tap(on: cancel) { form.step = nil }
        await pass(milliseconds: 150)
        model.tapGuard.tap(on: allow) { form.choose(form.card.choices[0]) }
        #expect(form.step == nil && model.status(of: request.key) == nil)

        await pass(milliseconds: 500)
        model.tapGuard.tap(on: allow) { form.choose(form.card.choices[0]) }
        try await until { try relay.heard(request.key)?.choice == .allow }
    }

    @Test func sendTakesNoTapAsANoticeOpens() async throws {
        let notice = try relay.notify()
        let form = try await open(notice)
        form.replyText = "Yes"
        await pass(milliseconds: 150)
        model.tapGuard.tap(on: button, form.sendReply)
        #expect(model.status(of: notice.key) == nil)
        await pass(milliseconds: 500)
        model.tapGuard.tap(on: button, form.sendReply)
        try await until { try relay.heard(notice.key)?.text == "Yes" }
    }

    @Test func theInboxTakesNoTapAsANoticeComesOrIsDismissed() async throws {
        let notice = try relay.notify()
        await expectGuarded { await model.catchUp() }
        await expectGuarded { await model.dismissNotice(notice.key) }
    }

    @Test func theSecondStepTakesNoTapAsItOpens() async throws {
        let form = try await open(relay.ask())
        await expectGuarded { form.step = .confirm(form.card.choices[0]) }
    }

    @Test func aScreenTakesNoTapAsItOpensOrIsUncovered() async throws {
        let request = try relay.ask()
        await model.catchUp()
        await expectGuarded { model.path = [.card(request.key)] }
        await expectGuarded { model.path = [] }
        await expectGuarded { model.path = [.computers, .computer(relay.hostID)] }
        await expectGuarded { model.path.append(.unpair(relay.hostID)) }
        await expectGuarded { model.beginPairing(link: "not a link") }
        await expectGuarded { await model.pairingFlow?.check() }
        await expectGuarded { model.pairingFlow = nil }
    }

    @Test func comingToTheForegroundTakesNoTap() async {
        await expectGuarded { model.setOnScreen(true) }
        // As when Control Center closes.
        await expectGuarded { model.setOnScreen(true) }
    }

    @Test func aCardTakesNoTapAsItArrivesOrIsIssuedAgain() async throws {
        let first = try relay.ask()
        model.path = [.card(first.key)]
        await expectGuarded { await model.catchUp() }
        relay.withdraw(first, reason: "replaced")
        let second = try relay.ask()
        await expectGuarded { await model.catchUp() }
        let banner = try await phone.banner(for: second)
        await expectGuarded { await model.handle(action: "review", text: nil, on: banner) }
    }

    @Test func choicesThatComeBackForAnUnsentAnswerTakeNoTap() async throws {
        let request = try relay.ask()
        let form = try await open(request)
        phone.network.isUp.value = false
        try await expectGuarded {
            form.choose(form.card.choices[1])
            await pass(milliseconds: 0)
            try await until { model.status(of: request.key) == .notSent }
        }
        try await expectGuarded { try model.withdrawAnswer(to: request.key) }
    }

    @Test func aListThatMovesTakesNoTap() async throws {
        let first = try relay.ask()
        try relay.ask()
        await expectGuarded { await model.catchUp() }
        relay.withdraw(first)
        await expectGuarded { await model.catchUp() }
        phone.network.isUp.value = false
        await expectGuarded { await model.catchUp() }
    }

    @Test func aChangeCountsEvenIfTheTapComesBeforeItIsObserved() async {
        await pass(milliseconds: 500)
        model.path = [.computers]
        #expect(!takesATap())
    }

    @Test func aControlThatAppearsOrIsEnabledTakesNoTapButItsNeighbourDoes() async {
        await expectGuarded {
            model.tapGuard.noteChange(of: button)
            #expect(takesATap(TapGuard.Control()))
        }
    }

    @Test func aControlThatMovesTakesNoTapUnlessItOnlyShiftsUnderThePress() async {
        let move = { (y: CGFloat) in model.tapGuard.note(button, isAt: CGPoint(x: 100, y: y)) }
        await expectGuarded { move(300) }
        move(303)
        #expect(takesATap())
        // A slow slide adds up.
        await expectGuarded { for y: CGFloat in [306, 309] { move(y) } }
    }

    @Test func anIgnoredTapIsReportedAndDoesNotExtendTheWait() async {
        model.tapGuard.noteScreenChange()
        for _ in 0..<3 {
            await pass(milliseconds: 150)
            #expect(!model.tapGuard.tap(on: button) {})
        }
        await pass(milliseconds: 50)
        #expect(takesATap())
    }

    @Test func whatHappensOnAnotherScreenCostsNoTap() async throws {
        _ = try await open(relay.ask())
        await pass(milliseconds: 500)
        try relay.ask()
        await model.catchUp()
        #expect(model.waiting.count == 2 && takesATap())
    }

    @Test(arguments: [BannerAction.allow, .deny])
    func aBannerThatHasJustReplacedAnotherTakesNoAnswer(action: BannerAction) async throws {
        let request = try relay.ask()
        var banner = try await phone.banner(for: request)
        banner.age = 0.15
        await phone.press(action, on: banner)
        let report = try #require(phone.report(on: request))
        #expect(report.title == "Nothing was sent" && report.subtitle == "npm test")
        #expect(relay.answerCalls.isEmpty)
        banner.age = 2
        await phone.press(action, on: banner)
        #expect(try relay.heard(request.key)?.choice == action.choice)
    }

    @Test func aReportThatHasJustAppearedWithdrawsNothing() async throws {
        let request = try relay.ask()
        phone.network.isUp.value = false
        await phone.press(.deny, on: try await phone.banner(for: request))
        var report = try #require(phone.screen.delivered().first)
        report.age = 0.15
        await phone.press(.withdraw, on: report)
        #expect(model.status(of: request.key) == .notSent)
        #expect(phone.screen.showing.value.values.map(\.title) == ["Your earlier answer stands"])
    }
}
