import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct DraftTests {
    let relay: PretendRelay
    let phone: Gadget
    var model: AppModel { phone.model }

    init() throws { (relay, phone) = try pairedPhone() }

    private func ask(_ question: String = "Which store?") throws -> Asked {
        let options = [["label": "SQLite"], ["label": "DynamoDB"]]
        let questions: [[String: Any]] = [
            ["text": question, "options": options, "multiple": false],
            ["text": "Port?", "options": [Any](), "multiple": false],
        ]
        let choices = ["answer", "deny"].map { ["id": $0, "label": $0] }
        return try relay.ask(card: ["kind": "question", "questions": questions, "choices": choices])
    }

    @discardableResult
    private func fillIn(_ request: Asked) async throws -> CardForm {
        let form = try await phone.openForm(request)
        form.toggle(0, of: 0)
        form[ownWords: 1] = "eighty"
        return form
    }

    private func isFilledIn(_ form: CardForm) -> Bool {
        form.isPicked(0, of: 0) && form[ownWords: 1] == "eighty"
    }

    @Test func picksWordsAndAReasonSurviveARelaunch() async throws {
        let request = try ask()
        try await fillIn(request).reason = "Ask Kim"
        phone.relaunch()
        let form = try await phone.openForm(request)
        #expect(isFilledIn(form) && form.reason == "Ask Kim")
    }

    @Test(arguments: ["replaced", "host_gone"])
    func aDraftPassesToTheSameCardIssuedAgainAndToNoOther(reason: String) async throws {
        let first = try ask()
        try await fillIn(first)
        let twin = try ask()
        #expect(try await !isFilledIn(phone.openForm(twin)), "the first is still pending")
        relay.withdraw(first, reason: reason)
        #expect(try await !isFilledIn(phone.openForm(ask("Which cache?"))))
        #expect(try await isFilledIn(phone.openForm(ask())))
    }

    @Test func aDraftGoesWhenItsRequestIsOverAndItsWordsAreKept() async throws {
        let first = try ask()
        try await fillIn(first)
        relay.withdraw(first)
        #expect(try await !isFilledIn(phone.openForm(ask())))
        phone.relaunch()
        #expect(model.drafts.draft(for: first.key) == nil)
        #expect(model.undeliveredReplies.map(\.text) == ["eighty"])
    }

    @Test(arguments: ["replaced", "cleared", "dismissed"])
    func aHalfWrittenReplyOutlastsItsNoticeUntilItIsDelivered(ending: String) async throws {
        let first = try relay.notify()
        try await phone.openForm(first).replyText = "Yes, but"
        if ending == "dismissed" { await model.dismissAllNotices() }
        relay.withdraw(first, reason: ending)
        await model.catchUp()
        phone.relaunch()
        #expect(model.undeliveredReplies.map(\.text) == ["Yes, but"])

        let (stranger, next) = (try relay.notify(session: "two"), try relay.notify("Done."))
        let form = try await phone.openForm(next)
        #expect(model.repliesToReuse(on: stranger.key).isEmpty)
        form.reuse(try #require(model.repliesToReuse(on: next.key).first))
        form.sendReply()
        try await until { model.status(of: next.key)?.isConfirmed == true }
        await model.catchUp()
        #expect(try relay.heard(next.key)?.text == "Yes, but" && model.undeliveredReplies.isEmpty)
        #expect(model.answer(on: next.key) == "Yes, but")
    }

    @Test func aReasonThatWasTypedIsAskedAboutAndOnlyWhatWasNotSentIsKept() async throws {
        let request = try relay.ask(card: ["details": ["takes_note": true]])
        let form = try await phone.openForm(request)
        let deny = form.card.choices[1]
        (form.reason, form.note) = ("Add tests first", "Only the fast ones")
        form.choose(deny)
        #expect(form.step == .explain(deny) && model.status(of: request.key) == nil)
        form.explain(form.reason)
        try await until { model.status(of: request.key)?.isConfirmed == true }
        await model.catchUp()
        #expect(try relay.heard(request.key)?.text == "Add tests first")
        #expect(model.undeliveredReplies.map(\.text) == ["Only the fast ones"])
    }

    @Test func decliningAsksBeforeItLeavesOutATypedAnswerAndKeepsThat() async throws {
        let request = try ask()
        let form = try await fillIn(request)
        let (answer, deny) = (form.card.choices[0], form.card.choices[1])
        #expect(form.wordsLeftOut(by: answer) == nil && form.wordsLeftOut(by: deny) == "eighty")
        form.choose(deny)
        #expect(form.step == .leaveOut(deny) && model.status(of: request.key) == nil)
        form.confirm()
        try await until { model.status(of: request.key)?.isConfirmed == true }
        await model.catchUp()
        #expect(try relay.heard(request.key)?.choice == .deny)
        #expect(model.undeliveredReplies.map(\.text) == ["eighty"])
    }

    @Test func allowingAsksBeforeItLeavesOutATypedReason() async throws {
        let request = try relay.ask()
        let form = try await phone.openForm(request)
        let allow = form.card.choices[0]
        form.reason = "Add tests first"
        form.choose(allow)
        #expect(form.step == .leaveOut(allow) && model.status(of: request.key) == nil)
    }

    @Test func unpairingWarnsOfTypedWordsAndOfAnUnsentAnswer() async throws {
        let (question, permission) = (try ask(), try relay.ask())
        let form = try await phone.openForm(permission)
        #expect(model.lossByUnpairing(relay.hostID) == nil)
        try await fillIn(question)
        #expect(model.lossByUnpairing(relay.hostID)?.hasPrefix("Words of yours") == true)
        phone.network.isUp.value = false
        form.choose(form.card.choices[0])
        #expect(model.lossByUnpairing(relay.hostID)?.hasPrefix("An answer") == true)
        try await model.unpair(relay.hostID, withWatch: false)
        #expect(model.lossByUnpairing(relay.hostID) == nil)
    }

    @Test func aMessageThatWasNotSentIsListedAfterItsSessionHasEnded() async throws {
        let scene = try SessionScene()
        try await scene.open()
        let id = try await scene.show(.idle)
        scene.form(for: id, at: .message).text = "Now the docs"
        scene.phone.relaunch()
        let unsent = try #require(scene.model.unsentMessages.first)
        #expect(scene.model.session(id) == nil && unsent.text == "Now the docs")
        #expect(unsent.origin == "shop\nlaptop · Claude Code")
        #expect(scene.model.lossByUnpairing(id.host) != nil)
        scene.model.discard(unsent)
        scene.phone.relaunch()
        #expect(scene.model.unsentMessages.isEmpty)
    }

    @Test func aRejectedAnswerComesBackWithTheHostsReason() async throws {
        relay.hostIsAwake = false
        let first = try ask()
        let form = try await fillIn(first)
        form.choose(form.card.choices[0])
        try await until { try relay.heard(first.key) != nil }
        try relay.sendReceipt(for: first.key, .rejected)
        let (second, unrelated) = (try ask(), try ask("Which cache?"))
        #expect(try await isFilledIn(phone.openForm(second)))
        #expect(model.outcome(of: first.key)?.detail == "Host’s word")
        #expect(model.nextWaiting(after: first.key)?.id == second.key)
        let reasons = [second, unrelated].map { model.entry($0.key).flatMap(model.whyAskedAgain) }
        #expect(reasons == ["Host’s word", nil])
    }

    @Test(arguments: [false, true])
    func ownPicksDoNotShowAboveAnotherDevicesAnswer(wereSent: Bool) async throws {
        let request = try ask()
        let form = try await fillIn(request)
        let receipt = Receipt(
            outcome: .delivered, message: "Answered on iPad", winner: .init(answer: "another"))
        relay[request.key].item.state = "answered"
        relay[request.key].item.receipt = try relay.seal(receipt, about: request.key)
        if wereSent { form.choose(form.card.choices[0]) }
        await model.catchUp()
        #expect(!form.isPicked(0, of: 0) && form[ownWords: 1].isEmpty)
        #expect(model.answer(on: request.key) == nil)
        #expect(model.undeliveredReplies.map(\.text) == ["eighty"])
    }

    @Test func thePicksThatCountedStillShow() async throws {
        let request = try ask()
        let form = try await fillIn(request)
        form.choose(form.card.choices[0])
        try await until { model.status(of: request.key)?.isSettled == true }
        #expect(try await isFilledIn(phone.openForm(request)))
        #expect(model.answer(on: request.key) == "SQLite · eighty")
        #expect(model.drafts.draft(for: request.key) == nil && model.undeliveredReplies.isEmpty)
    }
}
