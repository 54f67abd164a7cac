// What each released version stored, from `Tests/Released`, opens whole.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct ReleasedTests {
    /// A phone that has just been updated from this version.
    private func update(from version: String) throws -> (PretendRelay, Gadget) {
        let stored = URL(fileURLWithPath: #filePath).deletingLastPathComponent()
            .deletingLastPathComponent().appendingPathComponent("Released/\(version)")
        let read = { try Data(contentsOf: stored.appendingPathComponent($0)) }
        let relay = try PretendRelay(
            hostKeys: JSONDecoder().decode(KeyPairs.self, from: read("host-keys.json")))
        let phone = Gadget(.phone, transport: relay, timing: .none)
        phone.vault.write(try read("keychain.json"))
        try FileManager.default.copyItem(
            at: stored.appendingPathComponent("folder"), to: phone.device.folder)
        phone.relaunch()
        try relay.recognise(phone)
        return (relay, phone)
    }

    private func statuses(on phone: Gadget) -> [String: TapStatus] {
        let taps = phone.model.outbox.taps.values
        return Dictionary(uniqueKeysWithValues: taps.map { ($0.subject.title, $0.status) })
    }

    @Test(arguments: ["0.1.0", "0.2.0"])
    func keysAndPairingsStillWork(version: String) async throws {
        let (relay, phone) = try update(from: version)
        #expect(phone.model.pairings.map(\.includesWatch) == [true])
        let request = try relay.ask()
        #expect(phone.model.pairings.map(\.id) == [relay.hostID])
        let channel = try phone.device.channel(to: relay.hostID)
        let banner: Banner = try channel.open(
            #require(request.push.banner), about: request.key.request)
        #expect(banner.body == "npm test")
        #expect(Sweeper(device: phone.device).hasEnded(request.push), "by the stored sweep")
    }

    @Test func everyAnswerOfTheFirstVersionIsKeptAndNoneCountsAsCertainlyUnsent() throws {
        let (_, phone) = try update(from: "0.1.0")
        #expect(
            statuses(on: phone) == [
                "sending": .maybeSent, "unsent": .maybeSent, "unconfirmed": .unconfirmed,
                "confirmed": .confirmed("Host’s word"),
                "missed": .missed("The relay says: Do this."),
            ])
        #expect(
            Set(phone.model.answersWithoutCard.map(\.title)) == ["Allow: sending", "Allow: unsent"])
    }

    @Test func theAnswersHistoryDraftAndReplyOfTheSecondVersionAreKept() async throws {
        let (_, phone) = try update(from: "0.2.0")
        let model = phone.model
        #expect(
            statuses(on: phone) == [
                "notSent": .notSent, "unconfirmed": .unconfirmed,
                "confirmed": .confirmed("Host’s word"), "tooLate": .tooLate("The hook gave up"),
                "missed": .missed("Answered at the terminal"),
            ])
        #expect(model.undeliveredReplies.map(\.text) == ["A kept reply"])
        let draft = try #require(model.drafts.draft(for: storedKey(in: "drafts", on: phone)))
        #expect(draft.reason == "A drafted reason")
        #expect(draft.picks == [.init(options: [1]), .init(options: [], text: "8080")])
        #expect(model.history.isHidden(try storedKey(in: "history/hidden", on: phone)))

        phone.network.isUp.value = false
        model.setOnScreen(true)
        try await until {
            model.recent.map(\.card?.title) == ["tooLate", "unconfirmed", "missed", "confirmed"]
        }
    }

    /// The request that the only file in a folder is named for.
    private func storedKey(in folder: String, on phone: Gadget) throws -> RequestKey {
        let path = phone.device.folder.appendingPathComponent(folder).path
        let name = try #require(FileManager.default.contentsOfDirectory(atPath: path).first)
        return try #require(RequestKey(String(name.prefix { $0 != "." })))
    }

    @Test(arguments: [("0.1.0", 2), ("0.2.0", 1)])
    func unsentAnswersAreSentAndConfirmed(version: String, count: Int) async throws {
        let (relay, phone) = try update(from: version)
        let keys = phone.model.answersWithoutCard.map(\.id)
        relay.asked = keys.map { key in
            let item = Item(host: key.host, request: key.request, seq: 1, state: "pending")
            return Asked(item: item, card: "", push: Push(type: "request"))
        }
        phone.model.outbox.resume()
        try await until {
            keys.allSatisfy { phone.model.status(of: $0) == .confirmed("Host’s word") }
        }
        #expect(
            try keys.map { try relay.heard($0)?.choice } == Array(repeating: .allow, count: count))
    }
}
