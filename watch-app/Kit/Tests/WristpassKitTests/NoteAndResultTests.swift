// What goes with an Allow, and what is said of the call afterwards.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

private let note = "Skip the slow ones"

@MainActor
struct NoteAndResultTests {
    let scene: SessionScene
    var relay: PretendRelay { scene.relay }
    var model: AppModel { scene.model }

    init() throws { scene = try SessionScene() }

    private func ask(takesNote: Bool = true, risk: String = "routine") throws -> Asked {
        let details: [String: Any] = ["takes_note": takesNote, "session_key": "one"]
        return try relay.ask(card: ["details": details, "risk": risk])
    }

    private func heard(_ request: Asked) async throws -> HeardAnswer? {
        try await until { model.status(of: request.key)?.isSettled == true }
        return try relay.heard(request.key)
    }

    private func allow() async throws -> RequestKey {
        let request = try ask()
        let form = try await scene.phone.openForm(request)
        form.choose(form.card.choices[0])
        _ = try await heard(request)
        return request.key
    }

    @Test func aNoteOutlastsARelaunchPassesTheSecondStepAndStaysInTheHistory() async throws {
        let request = try ask(risk: "danger")
        try await scene.phone.openForm(request).note = note
        scene.phone.relaunch()
        let form = try await scene.phone.openForm(request)
        #expect(form.card.choices.map(form.label) == ["Allow, with your note", "Deny"])
        form.choose(form.card.choices[0])
        #expect(model.status(of: request.key) == nil)
        form.acknowledged = true
        form.confirm()
        #expect(try await heard(request)?.text == note)

        await model.catchUp()
        scene.phone.relaunch()
        await model.catchUp()
        #expect(model.note(on: request.key) == note)
    }

    @Test(arguments: [(true, 1), (false, 0)])
    func aNoteGoesOnlyWithAnAllowOnACardThatTakesOne(takesNote: Bool, choice: Int) async throws {
        let request = try ask(takesNote: takesNote)
        let form = try await scene.phone.openForm(request)
        form.note = note
        form.choose(form.card.choices[choice])
        #expect((form.step != nil) == takesNote, "only a note that was left out is asked about")
        form.confirm()
        let answer = try await heard(request)
        #expect(answer?.choice == form.card.choices[choice].id && answer?.text == nil)
        #expect(model.note(on: request.key) == nil)
    }

    @Test func aCallIsRunningOnlyWhileACurrentSessionListsIt() async throws {
        let key = try await allow()
        try relay.revise(key, to: 1, .delivered, "Allowed", result: CallResult(state: .running))
        try await scene.open()
        try await until {
            model.result(of: key)?.headline == "Started, and not known to have ended"
        }
        try await scene.show(.working) { ($0.key, $0.running) = ("one", [scene.newSession().id]) }
        #expect(model.result(of: key)?.state == .unknown)
        let id = try await scene.show(.working) { $0.running = [key.request] }
        #expect(model.result(of: key)?.headline == "Running")
        let onAnotherHost = RequestKey(host: try PretendRelay().hostID, request: key.request)
        #expect(model.session(id)?.runsCall(of: onAnotherHost) == false)
        try await scene.show(.working, of: id)
        #expect(model.result(of: key)?.state == .unknown)
        try await scene.show(.working, of: id) { $0.running = [key.request] }
        scene.pass(seconds: 45)
        #expect(model.result(of: key)?.state == .unknown)
    }

    @Test func everyStateHasItsWordsAndAnUnknownOneIsNoSuccess() throws {
        let words = try ["done", "failed", "stopped", "background", "exploded"].map {
            let result: CallResult = try JSON.decode(from: Data(#"{"state": "\#($0)"}"#.utf8))
            return ShownResult(result, stillRuns: true).headline
        }
        #expect(
            words == [
                "Done", "Failed", "Stopped", "Went on in the background", "The result is not known",
            ])
    }

    @Test func aFailureStaysInTheHistoryWithItsLastLinesSealed() async throws {
        let key = try await allow()
        let lines = "  planted output\n1 failing"
        try relay.revise(key, to: 1, .delivered, "Allowed", result: CallResult(state: .running))
        let running = relay[key].item.update
        let failure = CallResult(state: .failed, exitCode: 3, lastLines: lines)
        try relay.revise(key, to: 2, .delivered, "Allowed", result: failure)
        await model.catchUp()
        relay[key].item.update = running
        await model.catchUp()
        #expect(model.result(of: key)?.headline == "Failed, with exit code 3")

        let folder = scene.phone.device.folder
        let files = try FileManager.default.subpathsOfDirectory(atPath: folder.path)
        let stored = files.compactMap { try? Data(contentsOf: folder.appendingPathComponent($0)) }
            .map { String(decoding: $0, as: UTF8.self) }.joined()
        #expect(stored.contains("exitCode") && !stored.contains("planted output"))

        scene.phone.network.isUp.value = false
        scene.phone.relaunch()
        model.setOnScreen(true)
        try await until { model.result(of: key)?.lastLines == lines }
    }

    @Test func aResultBringsNoNotification() async throws {
        relay.hostIsAwake = false
        let request = try ask()
        let banner = try await scene.phone.banner(for: request)
        let press = Task { await scene.phone.press(.deny, on: banner) }
        try await until { relay[request.key].answer != nil }
        try relay.revise(request.key, to: 1, .tooLate, "Allowed at the computer")
        await press.value
        #expect(scene.phone.report(on: request)?.title == "Too late")
        scene.phone.screen.remove([request.key.description])

        let done = CallResult(state: .done)
        try relay.revise(request.key, to: 2, .tooLate, "Allowed at the computer", result: done)
        await model.catchUp()
        await model.outbox.finishReports()
        #expect(model.result(of: request.key)?.state == .done)
        #expect(scene.phone.screen.showing.value.isEmpty)
    }
}
