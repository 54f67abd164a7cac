// A relay and its host in one, in memory, which a test can make slow, broken or dishonest. The real
// ones are in the end-to-end tests.

import Doubles
import Foundation
import Testing

@testable import WristpassKit

/// An answer as a host reads it.
struct HeardAnswer: WireMessage, Decodable, Equatable {
    static let type = Answer.type

    let device: DeviceID
    let digest: String
    let via: Answer.Via
    let choice: ChoiceID
    let text: String?
    let picks: [Response.Pick]?
    let sentAt: Int64?
}

struct Asked {
    var item: Item
    var card: String
    var push: Push
    var answer: String?

    var key: RequestKey { item.key }
}

@MainActor
final class PretendRelay: Transport {
    let url: RelayURL
    let host: Identity
    var asked: [Asked] = []
    var calls: [RelayRequest] = []
    /// Whether the host answers a tap with a receipt at once.
    var hostIsAwake = true
    /// How far its clock, and its host's, are ahead of the device's.
    var clockDifference: TimeInterval = 0
    var pushStatus = RelayClient.PushStatus(registered: true)
    /// Runs first, and may answer in the relay's place.
    var interfere: @MainActor (RelayRequest) async throws -> RelayResponse? = { _ in nil }
    private var device: Candidate?

    init(
        url: String = "https://relay.example.com",
        hostKeys: KeyPairs = SoftwareKeyEngine().generate()
    ) throws {
        host = Identity(keys: hostKeys, engine: SoftwareKeyEngine())
        self.url = try #require(RelayURL(url))
    }

    var now: Date { .now + clockDifference }
    var hostID: HostID { host.keys.publicKeys.fingerprint }
    var answerCalls: [RelayRequest] { calls.filter { $0.path.hasSuffix("/answer") } }
    var registrations: [RelayRequest] {
        calls.filter { $0.method == "PUT" && $0.path == "/v1/device/push" }
    }

    /// From now on, the host seals to this device and expects its signature.
    func recognise(_ gadget: Gadget) throws { device = try gadget.device.candidate(for: url) }

    /// Pairs without the ceremony.
    func pair(_ gadget: Gadget, hostName: String = "laptop") throws {
        try recognise(gadget)
        let pairing = Pairing(
            id: hostID, hostName: hostName, relay: url, deviceName: "iPhone",
            hostKeys: host.keys.publicKeys)
        try gadget.device.changeAccount { $0.pairings.append(pairing) }
        gadget.relaunch()
    }

    @discardableResult
    func ask(
        _ text: String = "npm test", card fields: [String: Any] = [:],
        _ change: (inout Banner) -> Void = { _ in }
    ) throws
        -> Asked
    {
        let key = RequestKey(host: hostID, request: RequestID(truncating: .random(count: 16)))
        let expiry = now + 300
        let card = try cardJSON(
            [
                "body": [["type": "code", "text": text]],
                // In the order of asking, even within a millisecond.
                "created_at": Int64(now.timeIntervalSince1970 * 1000) + Int64(asked.count),
                "expires_at": Int64(expiry.timeIntervalSince1970 * 1000),
            ].merging(fields) { $1 })
        var banner = Banner(
            kind: .permission, risk: .routine, title: "Run a command", subtitle: "laptop · shop",
            body: String(text.prefix(200)), quick: true, digest: card.sha256.hex,
            expiresAt: expiry)
        change(&banner)
        // Past 32 bits, as real ones may be.
        let seq = 5_000_000_000 + Int64(asked.count)
        let push = Push(
            type: "request", host: hostID, request: key.request, seq: seq,
            sweep: Sweep(
                through: seq, live: asked.map(\.item).filter(\.isPending).map(\.seq) + [seq]),
            banner: try seal(banner, about: key))
        let item = Item(host: hostID, request: key.request, seq: seq, state: "pending")
        let sealed = try seal(CardText(card: String(decoding: card, as: UTF8.self)), about: key)
        asked.append(Asked(item: item, card: sealed, push: push))
        return asked[asked.count - 1]
    }

    /// A notice that a session's turn has ended.
    @discardableResult
    func notify(
        _ text: String = "Shall I open a PR?", session: String = "one", topic: String = "finished",
        takesReply: Bool = true, _ change: (inout Banner) -> Void = { _ in }
    ) throws -> Asked {
        let details: [String: Any] = [
            "session_key": session, "topic": topic, "takes_reply": takesReply,
        ]
        return try ask(text, card: ["kind": "notice", "choices": [Any](), "details": details]) {
            ($0.kind, $0.quick, $0.takesReply) = (.notice, false, takesReply ? true : nil)
            change(&$0)
        }
    }

    /// Returns the push that says so.
    @discardableResult
    func withdraw(_ request: Asked, reason: String = "terminal", at endedAt: Date? = nil) -> Push {
        self[request.key].item.state = "withdrawn"
        self[request.key].item.reason = reason
        self[request.key].item.endedAt = endedAt
        let items = asked.map(\.item)
        var push = request.push
        (push.type, push.banner, push.state, push.reason) = ("settled", nil, "withdrawn", reason)
        push.sweep = Sweep(
            through: items[items.count - 1].seq, live: items.filter(\.isPending).map(\.seq))
        return push
    }

    func sendReceipt(
        for key: RequestKey, _ outcome: Receipt.Outcome = .delivered,
        message: String = "Host’s word"
    ) throws {
        let digest = try Signed(unsealing: #require(self[key].answer), as: host).digest
        let receipt = Receipt(
            outcome: outcome, message: message, winner: .init(answer: digest))
        self[key].item.receipt = try seal(receipt, about: key)
    }

    /// The first receipt that settles a request stays, and any other is its update.
    func revise(
        _ key: RequestKey, to revision: Int64, _ outcome: Receipt.Outcome, _ message: String,
        result: CallResult? = nil
    ) throws {
        var receipt = Receipt(outcome: outcome, message: message, winner: nil, revision: revision)
        if outcome != .tooLate, let answer = self[key].answer {
            let winner = Receipt.Winner(
                answer: try Signed(unsealing: answer, as: host).digest,
                choice: try heard(key)?.choice)
            receipt = Receipt(
                outcome: outcome, message: message, winner: winner, revision: revision)
        }
        receipt.result = result
        let sealed = try seal(receipt, about: key)
        if self[key].item.receipt == nil, outcome != .sent {
            self[key].item.receipt = sealed
        } else {
            self[key].item.update = sealed
        }
    }

    /// As a host does that gave up before any answer came.
    func sendTooLate(for key: RequestKey) throws {
        let receipt = Receipt(outcome: .tooLate, message: "The hook gave up", winner: nil)
        self[key].item.receipt = try seal(receipt, about: key)
    }

    func heard(_ key: RequestKey) throws -> HeardAnswer? {
        try self[key].answer.map { try open($0, about: key) }
    }

    func open<Message: WireMessage & Decodable>(_ sealed: String, about key: RequestKey) throws
        -> Message
    {
        let keys = try #require(device).joiner.keys
        return try Signed(unsealing: sealed, as: host).verified(
            at: Address(toHostOf: key), from: keys)
    }

    func seal(
        _ message: some WireMessage & Encodable, about key: RequestKey, by author: Identity? = nil
    )
        throws -> String
    {
        let reader = try #require(device).joiner
        return try Signed(message, to: Address(key, to: reader.id), by: author ?? host)
            .sealed(to: reader.keys)
    }

    subscript(key: RequestKey) -> Asked {
        get { asked.filter { $0.key == key }[0] }
        set { asked = asked.map { $0.key == key ? newValue : $0 } }
    }

    func send(_ request: RelayRequest, onProgress: @escaping ProgressHandler) async throws
        -> RelayResponse
    {
        calls.append(request)
        if let response = try await interfere(request) { return response }
        var response = try serve(request)
        response.date = now
        return response
    }

    /// What an honest relay does.
    @discardableResult
    func serve(_ request: RelayRequest) throws -> RelayResponse {
        let path = request.path.components(separatedBy: "/").dropFirst(3).map { $0 }
        if path == ["inbox"] {
            let all = asked.map(\.item)
            if request.query["brief"] == "true", request.query["version"] == "\(all)" {
                return RelayResponse(status: 204, body: Data())
            }
            let ended = all.filter { !$0.isPending }.suffix(Int(request.query["ended"] ?? "") ?? 20)
            let items = all.filter { $0.isPending || ended.contains($0) }
            return try .ok(RelayClient.Listing(version: "\(all)", hosts: [hostID], items: items))
        }
        if path == ["push"], request.method == "GET" { return try .ok(pushStatus) }
        guard path.first == "requests" else { return try .ok([String: String]()) }
        let key = try #require(RequestKey("\(path[1])-\(path[2])"))
        if path.last == "content" { return try .ok(["card": self[key].card]) }
        guard path.last == "answer" else { return try .ok(self[key].item) }

        let answer = try JSON.decode([String: String].self, from: #require(request.body))["answer"]
        if self[key].item.isPending {
            self[key].item.state = "answered"
            self[key].answer = answer
            if hostIsAwake { try sendReceipt(for: key) }
        }
        return try .ok(
            RelayClient.Verdict(accepted: self[key].answer == answer, item: self[key].item))
    }
}

extension RelayResponse {
    static func ok(_ body: some Encodable) throws -> RelayResponse {
        RelayResponse(status: 200, body: try JSON.encode(body))
    }

    static func problem(_ status: Int, _ code: String) throws -> RelayResponse {
        RelayResponse(status: status, body: try JSON.encode(["code": code, "message": "Do this."]))
    }
}
