// The relay's routes for devices. Each is one `RelayCall`. Only this file tells that a relay is too
// old, and only from responses that the app needs anyway.

import Foundation

struct RelayClient: Sendable {
    struct Listing: Codable {
        let version: String
        let hosts: [HostID]
        let items: [Item]
    }

    struct Verdict: Codable {
        let accepted: Bool
        let item: Item
    }

    struct JoinRequest: Codable {
        let join: Vouched
        let tokens: [String]
    }

    struct PushStatus: Codable, Equatable {
        struct LastPush: Codable, Equatable {
            let at: Date
            let ok: Bool
            let message: String
        }

        let registered: Bool
        var lastPush: LastPush?
    }

    struct SessionRow: Codable {
        let host: HostID
        let id: RequestID
        var silentMs: Int64
        var report: String?

        var session: SessionID { SessionID(host: host, id: id) }
    }

    struct SessionListing: Codable {
        let version: String
        let sessions: [SessionRow]
    }

    private struct OrderState: Decodable {
        let receipt: String?
    }

    private struct Done: Decodable {}

    private struct Problem: Decodable {
        let code: String
        let message: String
    }

    /// How many ended requests each listing brings.
    static let usualEndings = 10
    /// How many the app catches up on: as many prompts and notices as its history has room for.
    static let mostEndings = 100
    /// Short, so that a half-open connection shows within a few seconds.
    private static let pollSeconds = 3
    private static let requestsPath = "/v1/device/requests/"

    let relay: RelayURL
    private let token: BearerToken?
    private let access: RelayAccess
    private var keepsTrying: RelayCall.KeepsTrying

    /// Its calls fail after `Timing.giveUp` without progress, or at once if the system refuses the
    /// relay's address.
    init(relay: RelayURL, token: BearerToken?, over access: RelayAccess) {
        self.relay = relay
        self.token = token
        self.access = access
        keepsTrying = {
            !$0.error.isPlainHTTPRefused && $0.timeWithoutProgress < access.timing.giveUp
        }
    }

    /// A client whose calls go on for as long as `keepsTrying` says so after each setback.
    func trying(while keepsTrying: @escaping RelayCall.KeepsTrying) -> RelayClient {
        var client = self
        client.keepsTrying = keepsTrying
        return client
    }

    func offer(_ pairing: RequestID) async throws -> Vouched {
        struct Body: Decodable { let offer: Vouched }
        return try await (call("GET", "/v1/pairings/\(pairing)") as Body).offer
    }

    func join(_ pairing: RequestID, with request: JoinRequest) async throws {
        let _: Done = try await call("PUT", "/v1/pairings/\(pairing)/join", body: request)
    }

    func takeBackJoin(_ pairing: RequestID) async throws {
        let _: Done = try await call("DELETE", "/v1/pairings/\(pairing)/join")
    }

    /// Nil if the host has welcomed no device yet.
    func welcomeSoFar(_ pairing: RequestID, wait: Int = 0) async throws -> String? {
        struct Body: Decodable { let welcome: String? }
        return try await (call("GET", "/v1/pairings/\(pairing)/welcome", wait: wait) as Body)
            .welcome
    }

    /// Waits for as long as the relay keeps the pairing, which is about ten minutes.
    func welcome(_ pairing: RequestID) async throws -> String {
        while true {
            let began = ContinuousClock.now
            if let welcome = try await welcomeSoFar(pairing, wait: Self.pollSeconds) {
                return welcome
            }
            // A proxy that cuts polls short would make this spin.
            try await Task.sleep(until: began + access.timing.longestPause)
        }
    }

    /// With a `version`, waits a little for the inbox to differ from it. Nil if it still doesn't.
    func inbox(after version: String?) async throws -> Listing? {
        do {
            return try await listing(after: version)
        } catch  where error.refusal == "unauthorized" {
            // The relay turns away a device that has no host left.
            return Listing(version: "", hosts: [], items: [])
        }
    }

    private func listing(after version: String?) async throws -> Listing? {
        var request = RelayRequest(
            relay: relay, method: "GET", path: "/v1/device/inbox",
            query: ["ended": "\(Self.usualEndings)"],
            token: token)
        guard let version else { return try await send(request) as Listing }
        request.query.merge(["version": version, "brief": "true"]) { $1 }
        request.wait = Self.pollSeconds
        return try await send(request) { [request] response throws(RelayError) -> Listing? in
            if response.status == 204 { return nil }
            let listing: Listing = try decode(response, to: request)
            // Only a relay that doesn't know `brief` sends an unchanged inbox.
            guard listing.version != version else { throw .tooOld }
            return listing
        }
    }

    /// The inbox, with `mostEndings`.
    func allEndings() async throws -> [Item] {
        let request = RelayRequest(
            relay: relay, method: "GET", path: "/v1/device/inbox",
            query: ["ended": "\(Self.mostEndings)"], token: token)
        return try await (send(request) as Listing).items
    }

    func sealedCard(_ key: RequestKey) async throws -> String {
        struct Body: Decodable { let card: String }
        return try await (call("GET", path(key) + "/content") as Body).card
    }

    func answer(_ key: RequestKey, sealed: String) async throws -> Verdict {
        try await call("PUT", path(key) + "/answer", body: ["answer": sealed])
    }

    func item(_ key: RequestKey) async throws -> Item {
        try await call("GET", path(key))
    }

    /// Waits a little for the item to have a receipt, or with `orUpdate` either that or an update.
    func pollItem(_ key: RequestKey, orUpdate: Bool = false) async throws -> Item {
        var request = RelayRequest(
            relay: relay, method: "GET", path: path(key), wait: Self.pollSeconds, token: token)
        if orUpdate { request.query["updates"] = "true" }
        return try await send(request)
    }

    /// With a `version`, waits a little for the list to differ from it.
    func sessions(after version: String?, challenge: String) async throws -> SessionListing {
        var request = RelayRequest(
            relay: relay, method: "GET", path: "/v1/device/sessions",
            query: ["challenge": challenge], token: token)
        if let version { (request.query["version"], request.wait) = (version, Self.pollSeconds) }
        return try await send(request)
    }

    /// Returns its sealed receipt, if it has one already.
    func give(_ order: SentOrder) async throws -> String? {
        try await (call("PUT", path(order), body: ["order": order.sealed]) as OrderState).receipt
    }

    /// Waits a little for the order to have a receipt.
    func pollReceipt(of order: SentOrder) async throws -> String? {
        try await (call("GET", path(order), wait: Self.pollSeconds) as OrderState).receipt
    }

    func register(_ target: PushTarget) async throws {
        let _: Done = try await call("PUT", "/v1/device/push", body: target)
    }

    func pushStatus() async throws -> PushStatus { try await call("GET", "/v1/device/push") }

    func requestTestPush() async throws {
        let _: Done = try await call("POST", "/v1/device/push/test")
    }

    func unpair(_ host: HostID) async throws {
        let _: Done = try await call("DELETE", "/v1/device/hosts/\(host)")
    }

    private func path(_ key: RequestKey) -> String {
        Self.requestsPath + "\(key.host)/\(key.request)"
    }

    private func path(_ order: SentOrder) -> String {
        "/v1/device/sessions/\(order.session.host)/\(order.session.id)/orders/\(order.id)"
    }

    private func call<Body: Decodable>(
        _ method: String, _ path: String, wait: Int = 0, body: (any Encodable)? = nil
    ) async throws -> Body {
        var request = RelayRequest(
            relay: relay, method: method, path: path, wait: wait, token: token)
        if let body { request.body = try JSON.encode(body) }
        return try await send(request)
    }

    private func send<Body: Decodable>(_ request: RelayRequest) async throws -> Body {
        try await send(request) { response throws(RelayError) -> Body in
            try decode(response, to: request)
        }
    }

    private func send<Value>(
        _ request: RelayRequest, read: (RelayResponse) throws(RelayError) -> Value
    ) async throws -> Value {
        try await RelayCall(request, over: access, keepsTrying: keepsTrying).run(read: read)
    }

    private func decode<Body: Decodable>(_ response: RelayResponse, to request: RelayRequest)
        throws(RelayError) -> Body
    {
        if response.status == 200, let body = try? JSON.decode(Body.self, from: response.body) {
            return body
        }
        guard let problem = try? JSON.decode(Problem.self, from: response.body) else {
            throw .garbled(relay, status: response.status)
        }
        // On a request's routes, `not_found` is about the request.
        let lacksRoute = problem.code == "not_found" && !request.path.hasPrefix(Self.requestsPath)
        if lacksRoute || problem.code == "method_not_allowed" { throw .tooOld }
        throw .refused(status: response.status, code: problem.code, message: problem.message)
    }
}
