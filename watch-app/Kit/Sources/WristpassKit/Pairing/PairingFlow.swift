// One pairing, on the phone, from a link to the host's welcome. Nothing is joined before the person
// has confirmed a name that the link's secret and fingerprint vouch for. A join that does not end in
// a saved pairing is taken back.

import Foundation
import Observation

@MainActor @Observable
public final class PairingFlow: Identifiable {
    public enum Stage: Equatable, Sendable {
        case checking
        case confirming(host: String, relay: String)
        case joining
        case done(String)
        case failed(String, canRetry: Bool)
    }

    public enum WatchState: Sendable {
        /// There is no Watch, or it doesn't have the app.
        case absent
        /// The phone can't wake the Watch's app, so the person has to open it.
        case waiting
        case ready
    }

    /// What the person agrees to by pairing.
    public static let powers =
        "A paired device can approve this computer’s commands. It can also start work there, by "
        + "replying to an agent that has stopped."

    public private(set) var stage = Stage.checking
    public private(set) var watch = WatchState.absent
    /// While checking or joining: why the relay is hard to reach.
    public private(set) var connectionProblem: String?

    private let text: String
    private let device: Device
    private let access: RelayAccess
    private let companion: any Companion
    private let unpairings: UnpairingQueue
    private let adopt: @MainActor (Pairing) throws -> Void
    private var verified: (link: PairingLink, offer: Offer)?
    private var watchCandidate: Candidate?
    private var joining: Task<Void, Never>?
    private var isCancelled = false

    init(
        link: String, device: Device, access: RelayAccess, companion: any Companion,
        unpairings: UnpairingQueue, adopt: @escaping @MainActor (Pairing) throws -> Void
    ) {
        text = link
        self.device = device
        self.access = access
        self.companion = companion
        self.unpairings = unpairings
        self.adopt = adopt
    }

    /// Checks the link, which uses nothing up.
    public func check() async {
        (stage, connectionProblem) = (.checking, nil)
        defer { connectionProblem = nil }
        do {
            let link = try PairingLink(pasted: text)
            // It goes on trying, since the system may be asking for leave to use the local network.
            let client = client(link).trying { [giveUp = access.timing.giveUp] setback in
                self.connectionProblem = setback.error.localizedDescription
                return !setback.error.isPlainHTTPRefused && setback.timeWithoutProgress < giveUp
            }
            let vouched = try await client.offer(link.key.request)
            guard let offer = try? link.verify(offer: vouched) else { throw Self.tampered }
            if let welcome = try await client.welcomeSoFar(link.key.request) {
                throw await usedLinkError(link, welcome: welcome)
            }
            verified = (link, offer)
            stage = .confirming(host: offer.name, relay: link.relay.description)
        } catch {
            fail(error)
        }
    }

    /// Asks the Watch for its public keys until it answers or the person goes on without it.
    public func findWatch() async {
        while case .confirming = stage, watchCandidate == nil, let relay = verified?.link.relay {
            watch = companion.isInstalled ? .waiting : .absent
            if case .candidate(let candidate) = try? await companion.ask(.introduce(relay)) {
                (watchCandidate, watch) = (candidate, .ready)
            } else if await !access.timing.paused() {
                return
            }
        }
    }

    /// The person has confirmed the host's name. This waits until the host welcomes the device, the
    /// link expires, or the person cancels.
    public func join() async {
        guard case .confirming = stage, !isCancelled, let (link, offer) = verified else { return }
        stage = .joining
        joining = Task { [watchCandidate] in
            do {
                stage = .done(try await join(link, offer, with: watchCandidate))
            } catch {
                fail(error)
            }
        }
        await joining?.value
    }

    func isJoining(with link: String) -> Bool {
        stage == .joining && (try? PairingLink(pasted: link)) == verified?.link
    }

    /// The flow has left the screen.
    func cancel() {
        isCancelled = true
        joining?.cancel()
    }

    /// Returns what to tell the person.
    private func join(_ link: PairingLink, _ offer: Offer, with watch: Candidate?) async throws
        -> String
    {
        let phone = try device.candidate(for: link.relay)
        let candidates = [phone, watch].compactMap { $0 }
        let undo = Unpairing(
            relay: link.relay, host: link.host, hostName: offer.name,
            tokens: candidates.filter { $0.pairedHosts?.contains(link.host) != true }.map(\.token),
            join: .init(pairing: link.key.request, token: phone.token))

        let watchPairing = try await unpairings.takingBackUnlessPaired(undo) {
            let members = try await welcome(for: candidates, link, offer).devices
            try Task.checkCancellation()
            let pairing = { (candidate: Candidate?) in
                members.first { $0.id == candidate?.joiner.id }.map {
                    Pairing(
                        id: link.host, hostName: offer.name, relay: link.relay, deviceName: $0.name,
                        hostKeys: offer.keys)
                }
            }
            guard var own = pairing(phone) else { throw Self.tampered }
            own.watchToken = pairing(watch) == nil ? nil : watch?.token
            try adopt(own)
            return pairing(watch)
        }
        var summary = "Paired with \(offer.name). A test notification is on its way."
        if let watchPairing, await !companion.tell(.adopt(watchPairing)) {
            summary += " Open Wristpass on your Watch to finish there."
        }
        return summary
    }

    /// Sends the join, and waits for the host's reply to the first of the `candidates`.
    private func welcome(for candidates: [Candidate], _ link: PairingLink, _ offer: Offer)
        async throws -> Welcome
    {
        let identity = try device.identity()
        let join = try Signed(
            Join(devices: candidates.map(\.joiner)), to: Address(toHostOf: link.key), by: identity)
        let request = RelayClient.JoinRequest(
            join: link.vouch("join", try join.sealed(to: offer.keys)),
            tokens: candidates.map(\.token.bytes.hex))
        let client = client(link).trying { setback in
            if setback.number > 1 { self.connectionProblem = setback.error.localizedDescription }
            return true
        }
        try await client.join(link.key.request, with: request)
        connectionProblem = nil
        let sealed = try await client.welcome(link.key.request)
        let address = Address(link.key, to: candidates[0].joiner.id)
        guard
            let welcome: Welcome = try? Signed(unsealing: sealed, as: identity).verified(
                at: address, from: offer.keys)
        else {
            throw Self.tampered
        }
        return welcome
    }

    /// A welcome opens only for the device that joined.
    private func usedLinkError(_ link: PairingLink, welcome: String) async -> UserError {
        let remedy = "Run “wristpass pair” for a new one."
        guard let channel = try? device.channel(to: link.host),
            (try? channel.open(welcome, about: link.key.request) as Welcome) != nil
        else { return UserError("This link has been used. \(remedy)") }
        if let listing = try? await channel.client(over: access).inbox(after: nil),
            !listing.hosts.contains(link.host)
        {
            return UserError(
                "\(channel.hostName) has revoked this device, and this link has been used. \(remedy)"
            )
        }
        return UserError(
            "This device has used this link already, and is paired with \(channel.hostName).")
    }

    private func client(_ link: PairingLink) -> RelayClient {
        RelayClient(relay: link.relay, token: nil, over: access)
    }

    private func fail(_ error: any Error) {
        let canRetry = (error as? RelayError)?.isPlainHTTPRefused == false && error.refusal == nil
        stage = .failed(error.localizedDescription, canRetry: canRetry)
    }

    private static let tampered = UserError(
        "What the relay sent doesn’t match this link, so nothing was paired. Run “wristpass pair” "
            + "again. If this repeats, don’t trust the relay.")
}
