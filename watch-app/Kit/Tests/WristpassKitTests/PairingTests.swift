import Doubles
import Foundation
import Testing

@testable import WristpassKit

@MainActor
struct PairingTests {
    let scene: PairingScene
    var relay: PretendRelay { scene.relay }
    var phone: Gadget { scene.phone }
    var watch: Gadget { scene.watch }

    init() throws { scene = try PairingScene() }

    @Test func aLinkSurvivesBeingPastedAndABrokenOneIsNamed() throws {
        let (text, link) = (scene.text, scene.link)
        for pasted in [
            "\u{feff} <\(text)>\r\n", "(“\(text)”).", "**«\(text)»**!", "W\(text.dropFirst())",
            "\(text.prefix(30))\r\n  \(text.dropFirst(30))",
        ] {
            #expect(try PairingLink(pasted: pasted) == link)
        }
        let relays = [
            "ftp%3A%2F%2Fa.example", "https%3A%2F%2Fme%40a.example", "https%3A%2F%2F", "%",
        ]
        let start = String(text.prefix(83))
        let broken =
            relays.map { start + $0 } + [
                String(text.prefix(60)), text + " thanks", "", "https://example.com",
            ]
        for text in broken { #expect(throws: UserError.self) { try PairingLink(pasted: text) } }
    }

    @Test func nothingIsJoinedBeforeTheNameIsConfirmed() async throws {
        let flow = try await scene.check()
        #expect(flow.stage == .confirming(host: "laptop", relay: "https://relay.example.com"))
        #expect(scene.joins.isEmpty && phone.model.emptyInbox == .unpaired)
        await flow.join()
        #expect(phone.model.pairings.map(\.deviceName) == ["iPhone 2"])
    }

    @Test func aLinkWithoutItsSchemeIsNamedAsSuch() throws {
        let link = "relay.example.com:8787/#pair/\(relay.hostID)/\(Data.random(count: 16).hex)"
        #expect { try PairingLink(pasted: link) } throws: {
            $0.localizedDescription.contains("lacks its start")
        }
        #expect(try PairingLink(pasted: "Http://\(link).").host == relay.hostID)
    }

    @Test func aUsedLinkIsRefusedBeforeAnythingIsConfirmed() async throws {
        try scene.serve(offer: scene.offer(by: relay.host), singleUse: true)
        try await scene.check().join()
        #expect(try await "\(scene.check().stage)".contains("is paired with laptop"))

        let other = Gadget(.phone, transport: relay, timing: .none)
        other.model.beginPairing(link: scene.text)
        await other.model.pairingFlow?.check()
        let used = "This link has been used. Run “wristpass pair” for a new one."
        #expect(other.model.pairingFlow?.stage == .failed(used, canRetry: false))
        #expect(scene.joins.count == 1)
    }

    @Test func aRevokedPhoneThatOpensItsOldLinkIsToldSo() async throws {
        try scene.serve(offer: scene.offer(by: relay.host), singleUse: true)
        try await scene.check().join()
        let pairingRoutes = relay.interfere
        relay.interfere = {
            $0.path.hasSuffix("/inbox")
                ? try .problem(401, "unauthorized") : try await pairingRoutes($0)
        }
        #expect(try await "\(scene.check().stage)".contains("laptop has revoked this device"))
    }

    @Test func openingALinkAgainDoesNotUndoItsJoin() async throws {
        let flow = try await scene.check()
        phone.network.isUp.value = false
        let joining = Task { await flow.join() }
        try await until { flow.stage == .joining }
        phone.model.beginPairing(link: scene.text + ".")
        phone.network.isUp.value = true
        await joining.value
        #expect(phone.model.pairings.count == 1 && phone.model.pairingFlow === flow)
    }

    @Test func notificationsMayBeLeftOffUntilTheyHaveBeenOnAgain() async throws {
        try relay.pair(phone)
        func warnings(whenAllowed isAllowed: Bool) async -> [String] {
            phone.screen.isAllowed.value = isAllowed
            phone.relaunch()
            await phone.model.permission.check()
            return phone.model.warnings.map(\.title)
        }
        #expect(await warnings(whenAllowed: false) == ["Notifications are off"])
        phone.model.leaveNotificationsOff()
        #expect(phone.model.warnings.isEmpty)
        #expect(await warnings(whenAllowed: false).isEmpty)
        #expect(await warnings(whenAllowed: true).isEmpty)
        #expect(await warnings(whenAllowed: false) == ["Notifications are off"])
    }

    @Test func beingOfflineIsSaidWhileTheCheckStillTries() async throws {
        let patient = Gadget(.phone, transport: relay, timing: .endless)
        patient.network.isUp.value = false
        patient.model.beginPairing(link: scene.text)
        let flow = try #require(patient.model.pairingFlow)
        let checking = Task { await flow.check() }
        try await until { flow.connectionProblem?.contains("The network is down.") == true }
        patient.network.isUp.value = true
        await checking.value
        #expect("\(flow.stage)".hasPrefix("confirming") && flow.connectionProblem == nil)
    }

    @Test func twoComputersWithOneNameAreToldApart() async throws {
        let name = "My ❤️ laptop"
        try relay.pair(phone, hostName: name)
        #expect(phone.model.pairings.map(phone.model.name) == [name])
        let request = try relay.ask()
        try PretendRelay().pair(phone, hostName: name)
        let names = phone.model.pairings.map(phone.model.name)
        #expect(Set(names).count == 2 && names.allSatisfy { $0.hasPrefix(name) })
        #expect(try await phone.openForm(request).origin == "\(names[0]) · shop")
    }

    @Test func aRelayCannotSwapTheHost() async throws {
        let stranger = try PretendRelay().host
        let genuine = try scene.offer(by: relay.host)
        let offers = [try scene.offer(by: stranger), Vouched(message: genuine.message, mac: "00")]
        for offer in offers {
            try scene.serve(offer: offer)
            let flow = try await scene.check()
            await flow.join()
            #expect("\(flow.stage)".contains("doesn’t match this link") && scene.joins.isEmpty)
        }
        try scene.serve(offer: genuine, welcomeBy: stranger)
        try await scene.check().join()
        #expect(phone.model.pairings.isEmpty)
    }

    @Test func aJoinCutOffIsRetriedWithTheSameBytes() async throws {
        let flow = try await scene.check()
        let honest = relay.interfere
        relay.interfere = { _ in throw UserError("Timed out.") }
        let joining = Task { await flow.join() }
        try await until { flow.connectionProblem != nil }
        relay.interfere = honest
        await joining.value
        #expect(phone.model.pairings.count == 1)
        #expect(scene.joins.count > 1 && Set(scene.joins.map(\.body)).count == 1)
    }

    @Test func aPromptPostedAgainAfterARevokeAndANewPairingShows() async throws {
        try relay.pair(phone)
        try relay.ask()
        phone.model.setOnScreen(true)
        try await until { phone.model.waiting.count == 1 }
        let honest = relay.interfere
        relay.interfere = { _ in try .problem(401, "unauthorized") }
        try await until { phone.model.waiting.isEmpty }

        relay.asked = []
        relay.interfere = honest
        try await scene.check().join()
        let again = try relay.ask()
        try await until { phone.model.entry(again.key).map(phone.model.canAnswer) == true }
        #expect(phone.model.warnings.isEmpty)
        #expect(await phone.receive(again.push, id: "tag").buttons == .quick)
    }

    @Test func pairingAgainKeepsTheKeysUnlessTheyHaveStoppedWorking() async throws {
        try await scene.check().join()
        let first = try scene.joiners()
        try await scene.check().join()
        #expect(try scene.joiners() == first && phone.model.pairings.count == 1)

        let keys = try phone.device.identity().keys
        let saved = String(decoding: try #require(try phone.vault.read()), as: UTF8.self)
        let key = String(decoding: try JSONEncoder().encode(keys.sign), as: UTF8.self)
        phone.vault.write(Data(saved.replacingOccurrences(of: key, with: "\"AAAA\"").utf8))
        try await scene.check().join()
        #expect(try scene.joiners()[0].keys != first[0].keys && phone.model.pairings.count == 1)
        try await until {
            relay.calls.contains { $0.method == "DELETE" && $0.token?.device == first[0].id }
        }
    }

    @Test func theWatchJoinsWithKeysAndATokenOfItsOwn() async throws {
        try await scene.pairBoth()
        let joiners = try scene.joiners()
        #expect(joiners.map(\.kind.rawValue) == ["iphone", "watch"])
        #expect(joiners[0].keys != joiners[1].keys && joiners[0].id != joiners[1].id)
        #expect(try joiners[1].keys == watch.device.identity().keys.publicKeys)
        #expect(watch.model.pairings.map(\.deviceName) == ["Apple Watch 2"])
        #expect(phone.model.pairings.map(\.includesWatch) == [true])
    }

    @Test func aWatchThatDozedOffFinishesWhenItWakes() async throws {
        phone.link(with: watch)
        phone.radio.inRange.value = false
        let flow = try await scene.check()
        let search = Task { await flow.findWatch() }
        try await until { flow.watch == .waiting }
        phone.radio.inRange.value = true
        await search.value
        phone.radio.inRange.value = false
        await flow.join()
        #expect(
            "\(flow.stage)".contains("Open Wristpass on your Watch") && watch.model.pairings.isEmpty
        )
        await phone.deliverQueued()
        #expect(watch.model.pairings.count == 1)
    }

    @Test func aPairingEndsWithATestPushOnceThereIsAToken() async throws {
        try await scene.check().join()
        await phone.model.received(pushToken: Data([0x0a, 0xff]), environment: .production)
        try await until { relay.calls.last?.path == "/v1/device/push/test" }
        let registration = try #require(relay.registrations.first?.body)
        #expect(
            try JSON.decode([String: String].self, from: registration) == [
                "provider": "apns", "token": "0aff", "environment": "production", "platform": "ios",
            ])
    }

    @Test func theTokenIsRegisteredAtEachLaunchEvenIfThatStartsOffline() async throws {
        try relay.pair(watch)
        for launch in 1...2 {
            watch.relaunch()
            watch.network.isUp.value = false
            await watch.model.received(pushToken: Data([1]), environment: .sandbox)
            watch.network.isUp.value = true
            watch.model.setOnScreen(true)
            try await until { relay.registrations.count == launch }
        }
        watch.model.setOnScreen(false)
        #expect(!relay.calls.contains { $0.path == "/v1/device/push/test" })
    }

    @Test func theEnvironmentComesFromTheSigningProfile() throws {
        for (value, expected) in [
            ("development", PushEnvironment.sandbox), ("production", .production),
        ] {
            let list = try PropertyListSerialization.data(
                fromPropertyList: ["Entitlements": ["aps-environment": value]], format: .xml,
                options: 0)
            #expect(
                PushEnvironment(profile: Data([0x30, 0x82, 0xff]) + list + Data([0xa0])) == expected
            )
        }
        #expect(PushEnvironment(profile: nil) == .production)
    }
}
