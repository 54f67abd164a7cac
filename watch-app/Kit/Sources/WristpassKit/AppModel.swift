// The whole app but for its looks, the same on the iPhone and the Watch. The targets pass the
// system's events in here, and draw what the extensions in `Screen/` read out.

import Foundation
import Observation

/// A screen above the inbox.
public enum Route: Hashable, Sendable {
    case card(RequestKey)
    case sessions
    case session(SessionID)
    case computers
    case computer(HostID)
    case unpair(HostID)
    case scanner
}

@MainActor @Observable
public final class AppModel {
    public private(set) var pairings: [Pairing] = []
    public let tapGuard = TapGuard()
    public var path: [Route] = []
    public var pairingFlow: PairingFlow? {
        didSet { if oldValue !== pairingFlow { oldValue?.cancel() } }
    }

    private(set) var storageProblem: String?
    private(set) var tokenProblem: String?

    let device: Device
    let inbox: Inbox
    let outbox: Outbox
    let history: History
    let drafts: Drafts
    let keptReplies: KeptReplies
    let sessionWatch: SessionWatch
    let orders: Orders
    let messageDrafts: MessageDrafts
    let pushes: PushRegistration
    let permission: NotificationPermission
    let haptics = Haptics()
    let unpairings: UnpairingQueue
    let access: RelayAccess
    private let companion: any Companion
    private let background: any BackgroundTime
    private let forwarder: Forwarder
    private let watchAnswers: WatchAnswerSender
    /// One for each relay at most, so that an older listing never overwrites a newer one.
    private var polls: [Task<Void, Never>] = []
    private var isOnScreen = false
    private var isInFront = false
    private var needsToLoadFiles = true

    public init(
        device: Device, companion: any Companion, background: any BackgroundTime,
        network: any Transport = HTTPTransport(), timing: Timing = Timing()
    ) {
        let transport: any Transport =
            device.kind == .watch ? WatchTransport(direct: network, phone: companion) : network
        let access = RelayAccess(
            transport: transport, timing: timing, clock: RelayClock(device: device))
        history = History(device: device)
        keptReplies = KeptReplies(device: device)
        outbox = Outbox(
            device: device, access: access, companion: companion, background: background,
            keptReplies: keptReplies, history: history, haptics: haptics)
        drafts = Drafts(device: device, outbox: outbox, keptReplies: keptReplies)
        self.device = device
        self.access = access
        self.companion = companion
        self.background = background
        inbox = Inbox(
            device: device, access: access, outbox: outbox, history: history, drafts: drafts,
            keptReplies: keptReplies)
        sessionWatch = SessionWatch(access: access)
        orders = Orders(device: device, access: access, background: background, haptics: haptics)
        messageDrafts = MessageDrafts(device: device)
        pushes = PushRegistration(device: device, access: access)
        permission = NotificationPermission(device: device)
        unpairings = UnpairingQueue(device: device, access: access, background: background)
        forwarder = Forwarder(device: device, transport: network, timing: timing)
        watchAnswers = WatchAnswerSender(
            device: device, access: access, watch: companion, background: background)
        reload()
        tapGuard.follow { [weak self] in self?.layout }
        outbox.hostTime = { [weak self] key in
            guard let session = self?.session(of: key), session.isCurrent else { return nil }
            return session.hostTime
        }
    }

    // MARK: The system's events

    /// For every change of the scene's phase, also when Control Center or an alert uncovers the app.
    /// Relays are followed only while it is on the screen.
    public func setOnScreen(_ onScreen: Bool) {
        tapGuard.noteScreenChange()
        guard onScreen != isOnScreen else { return }
        isOnScreen = onScreen
        // Loading also deletes what has grown too old.
        if onScreen { needsToLoadFiles = true }
        reload()
    }

    /// Sessions are watched only while the scene is active. A dimmed Watch keeps the app on its screen,
    /// and may suspend it there.
    public func setInFront(_ inFront: Bool) {
        guard inFront != isInFront else { return }
        isInFront = inFront
        haptics.canPlay = inFront
        guard inFront else { return sessionWatch.stop() }
        sessionWatch.watch(relays())
        outbox.removeConfirmation()
    }

    /// Sends what is saved, and sweeps stale banners. For every action and pull to refresh.
    ///
    /// A launch by itself sends nothing, since its cause may be a tap on Withdraw.
    public func catchUp() async {
        sendWhatIsSaved()
        await Sweeper(device: device).sweep()
        reload()
        if !isOnScreen {
            polls = relays().map { channels in Task { await inbox.refresh(channels) } }
            for poll in polls { await poll.value }
        }
    }

    /// Ends all work, as the end of the process does. Tests start many apps in one process.
    package func terminate() {
        setInFront(false)
        setOnScreen(false)
        for poll in polls { poll.cancel() }
        inbox.stop()
        outbox.stop()
        orders.stop()
        unpairings.stop()
        watchAnswers.stop()
        pairingFlow = nil
    }

    public func received(pushToken: Data, environment: PushEnvironment) async {
        tokenProblem = nil
        pushes.use(token: pushToken, environment: environment)
        for channels in relays() { await pushes.sync(channels[0]) }
    }

    public func failedToGetPushToken(_ error: any Error) {
        tokenProblem = error.localizedDescription
    }

    /// A tap on a notification or on one of its buttons. Whatever is not a button opens the card.
    public func handle(action: String, text: String?, on banner: ShownBanner) async {
        let handler = ActionHandler(
            device: device, outbox: outbox, keptReplies: keptReplies, access: access)
        let action = BannerAction(rawValue: action)
        if let choice = action?.choice {
            await handler.answer(choice, text: text, on: banner)
        } else if action == .withdraw {
            await handler.withdraw(on: banner)
        } else if action == .later {
            // The system takes the notification away, and its notice stays in the inbox.
            return
        } else {
            path = banner.key.map { [.card($0)] } ?? []
            return await Sweeper(device: device).sweep()
        }
        // Not waited for: the system wants to hear soon that the action is done.
        let endBackgroundTime = background.begin()
        Task {
            await catchUp()
            endBackgroundTime()
        }
    }

    /// A message from the other device of the two. Returns the response.
    public func received(fromCompanion message: Data) async -> Data {
        let endBackgroundTime = background.begin()
        defer { endBackgroundTime() }
        sendWhatIsSaved()
        let response: CompanionResponse
        do {
            response = try await respond(to: CompanionCoding.decode(message))
        } catch {
            response = .failed(error.localizedDescription)
        }
        return (try? CompanionCoding.encode(response)) ?? Data()
    }

    // MARK: What the person does

    public func beginPairing(link: String) {
        // A new flow would cancel the join, and find the link used.
        guard pairingFlow?.isJoining(with: link) != true else { return }
        path = []
        pairingFlow = PairingFlow(
            link: link, device: device, access: access, companion: companion, unpairings: unpairings
        ) { [weak self] in try self?.adopt($0) }
    }

    public func form(for verified: VerifiedCard) -> CardForm {
        let key = verified.key
        let subject = Tap.Subject(verified, computer: pairings.distinctName(of: key.host))
        return CardForm(
            card: verified.card, origin: subject.origin, tapGuard: tapGuard,
            draft: drafts.draft(for: key),
            saveDraft: { [drafts] in drafts.save($0, for: verified) },
            finalPicks: { [weak self] in self?.finalPicks(on: key) },
            submit: { [outbox, drafts, keptReplies] response in
                try outbox.submit(response, to: subject, via: .card)
                if let earlier = drafts.draft(for: key)?.reusedReply, earlier.request != key {
                    keptReplies.remove(earlier)
                }
            })
    }

    /// Takes a notice off this device. Other devices keep it.
    public func dismissNotice(_ key: RequestKey) async {
        guard entry(key)?.isNotice == true else { return }
        history.hide([key])
        drafts.close(key)
        path.removeAll { $0 == .card(key) }
        await Sweeper(device: device).sweep { $0 == key }
    }

    public func dismissAllNotices() async {
        let keys = Set(notices.map(\.id))
        history.hide(keys)
        for key in keys { drafts.close(key) }
        await Sweeper(device: device).sweep(or: keys.contains)
    }

    public func discard(_ reply: UndeliveredReply) { keptReplies.remove(reply.id) }

    public func discard(_ message: SentOrder) { orders.remove(message.id) }

    public func discard(_ message: UnsentMessage) { messageDrafts.remove(message.id) }

    public func leaveNotificationsOff() { permission.leaveOff() }

    public func clearHistory() {
        let ended = inbox.entries.filter { !$0.isPending }.map(\.id)
        history.hide(Set(ended))
        outbox.forgetSettled(ended)
    }

    /// Throws if the answer may have left by now.
    public func withdrawAnswer(to key: RequestKey) throws { try outbox.withdraw(key) }

    /// Changes an unsent answer to a denial, for which no card is needed.
    public func denyInstead(_ key: RequestKey) throws {
        guard let tap = outbox.taps[key] else { return }
        try outbox.submit(Response(.deny), to: tap.subject, via: tap.via)
    }

    /// Returns once the relay knows how the push went, or has taken too long to learn it.
    public func sendTestPush(through pairing: Pairing) async throws {
        try await pushes.sendTest(through: device.channel(to: pairing.id))
    }

    /// Asks the relay how its last push went, for `lastPush(through:)`.
    public func checkLastPush(through pairing: Pairing) async {
        guard let channel = try? device.channel(to: pairing.id) else { return }
        await pushes.check(channel)
    }

    /// Forgets the host at once, and tells its relay as soon as that can be reached.
    public func unpair(_ host: HostID, withWatch: Bool) async throws {
        try device.changeAccount { $0.unpair(host, withWatch: withWatch) }
        unpairings.resume()
        outbox.forget(host)
        inbox.forget(host)
        history.forget(host)
        drafts.forget(host)
        keptReplies.forget(host)
        sessionWatch.forget(host)
        orders.forget(host)
        messageDrafts.forget(host)
        path.removeAll { $0 == .computer(host) || $0 == .unpair(host) }
        reload()
        await Sweeper(device: device).sweep { $0.host == host }
        if withWatch { await companion.tell(.unpair(host)) }
    }

    /// For a relay that is gone for good.
    public func stopTrying(_ unpairing: OverdueUnpairing) throws {
        try unpairings.remove(unpairing.id)
    }

    // MARK: Inner workings

    /// Like the vault, the files can't be read between a restart and the first unlock.
    private func loadFilesIfNeeded() {
        guard needsToLoadFiles else { return }
        needsToLoadFiles = (try? device.account()) == nil
        history.load()
        drafts.load()
        keptReplies.load()
        orders.load()
        messageDrafts.load()
    }

    private func sendWhatIsSaved() {
        loadFilesIfNeeded()
        outbox.resume()
        orders.resume()
        watchAnswers.resume()
        unpairings.resume()
    }

    private func respond(to message: CompanionMessage) async throws -> CompanionResponse {
        switch (device.kind, message) {
        case (.watch, .introduce(let relay)):
            let candidate = try device.candidate(for: relay)
            // An unpairing that arrived after the new welcome would undo it. The phone asks again.
            guard try device.account()?.unpairings.contains(where: { $0.relay == relay }) != true
            else {
                throw UserError("The Watch is still unpairing.")
            }
            return .candidate(candidate)
        case (.watch, .adopt(let pairing)):
            try adopt(pairing)
        case (.watch, .unpair(let host)):
            try await unpair(host, withWatch: false)
        case (.watch, .delivered(let result)):
            outbox.note(result)
            await outbox.finishReports()
        case (.phone, .deliver(let answer)):
            try watchAnswers.add(answer)
        case (.phone, .forward(let request)):
            return try await forwarder.forward(request)
        case (.phone, .more(let id)):
            return try await forwarder.more(id)
        default:
            throw UserError("That message is for the other device.")
        }
        return .done
    }

    private func adopt(_ pairing: Pairing) throws {
        try device.changeAccount { $0.add(pairing) }
        unpairings.resume()
        // A host that has moved to another relay numbers its requests anew.
        Sweeper(device: device).forget(pairing.id)
        inbox.forget(pairing.id)
        sessionWatch.forget(pairing.id)
        pushes.test(pairing.relay)
        reload()
        let channel = try device.channel(to: pairing.id)
        Task { await pushes.sync(channel) }
    }

    /// The paired hosts, grouped by relay.
    private func relays() -> [[HostChannel]] {
        do {
            let channels = try device.channels()
            (pairings, storageProblem) = (channels.map(\.pairing), nil)
            return Array(Dictionary(grouping: channels, by: \.pairing.relay).values)
        } catch {
            storageProblem = error.localizedDescription
            return []
        }
    }

    /// Reads the pairings again, and starts the polls afresh.
    private func reload() {
        for poll in polls { poll.cancel() }
        polls = []
        let paired = relays()
        if isInFront { sessionWatch.watch(paired) }
        guard isOnScreen else { return loadFilesIfNeeded() }
        sendWhatIsSaved()
        guard !paired.isEmpty else { return }
        polls = paired.map { channels in
            Task {
                await inbox.follow(channels) { Task { await pushes.sync(channels[0]) } }
            }
        }
        Task { await Sweeper(device: device).sweep() }
        Task { await permission.check() }
    }
}
