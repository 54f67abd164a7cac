// A session as the screens show it. Only one that is current has a state of its own or offers an
// order. Of any other, the words say what it was.

import Foundation

public struct ListedSession: Identifiable, Sendable {
    public let id: SessionID
    /// Its name, or else its project.
    public let title: String
    /// "laptop · shop · main · Claude Code".
    public let origin: String
    /// While it is being checked, this is its last state.
    public let state: Session.State
    public let isBeingChecked: Bool
    /// "Working for 5 min", or "Unknown: was working 2 h ago".
    public let headline: String
    let hostTime: Date
    private let report: SessionReport

    init(
        _ known: KnownSession, id: SessionID, computer: String?, hostTime: Date,
        now: ContinuousClock.Instant
    ) {
        let (session, standing) = (known.report.session, known.standing(at: now))
        (self.id, self.hostTime, report) = (id, hostTime, known.report)
        let name = session.name?.unlessBlank
        title = name ?? session.project.unlessBlank ?? session.agent
        let project = name == nil ? nil : session.project
        origin = [computer ?? session.host, project, session.branch, session.agent]
            .compactMap { $0?.unlessBlank }.joined(separator: " · ")
        state = standing == .unknown ? .unknown : session.state
        isBeingChecked = standing == .beingChecked
        switch standing {
        case .current:
            let time = hostTime.timeIntervalSince(session.since).inWords
            headline =
                switch session.state {
                case .waiting: "Waiting for you for \(time)"
                case .failed: "Failed \(time) ago"
                default: "\(session.state.rawValue.capitalized) for \(time)"
                }
        case .beingChecked:
            headline = "Checking: \(session.state.inThePast)"
        case .unknown:
            // If this is a host's only report, the host's time says nothing of its age.
            let silence = (now - known.heardAt) / .seconds(1)
            let age = max(hostTime.timeIntervalSince(known.report.at), silence)
            headline = "Unknown: \(session.state.inThePast) \(age.inWords) ago"
        }
    }

    /// What to call it where it has no heading of its own.
    public var fullName: String { "\(title)\n\(origin)" }
    /// What it is running, what it waits for, or why it has failed.
    public var detail: String? { report.session.detail?.unlessBlank }
    public var lastWords: String? { report.session.lastWords?.unlessBlank }
    public var mode: String? { report.session.mode?.unlessBlank }
    public var neverAsks: Bool { report.session.neverAsks == true }
    public var takesMessage: Bool { isCurrent && report.session.takesMessage == true }
    public var takesStop: Bool { isCurrent && report.session.takesStop == true }

    /// The calls that the agent's own check has refused, newest first: "Bash: npm publish (5 s ago)".
    public var refusedCalls: [String] {
        (report.session.refused ?? []).sorted { $0.at > $1.at }.map {
            "\($0.what) (\(hostTime.timeIntervalSince($0.at).inWords) ago)"
        }
    }

    var key: String { report.session.key }
    var run: String { report.run }
    var isCurrent: Bool { state != .unknown && !isBeingChecked }
    var needsThePerson: Bool { isCurrent && (state == .waiting || state == .failed) }

    func runsCall(of key: RequestKey) -> Bool {
        isCurrent && id.host == key.host && report.session.running?.contains(key.request) == true
    }

    /// By state, and within a state the oldest first.
    fileprivate var place: (Int, Date, String) {
        (Session.State.allCases.firstIndex(of: state) ?? 0, report.session.since, id.description)
    }
}

extension AppModel {
    /// Those that need the person come first.
    public var sessions: [ListedSession] {
        sessionWatch.known.keys.compactMap { self.session($0) }.sorted { $0.place < $1.place }
    }

    public func session(_ id: SessionID) -> ListedSession? {
        guard let known = sessionWatch.known[id], known.isListed,
            let hostTime = sessionWatch.time(on: id.host)
        else { return nil }
        return ListedSession(
            known, id: id, computer: pairings.distinctName(of: id.host), hostTime: hostTime,
            now: sessionWatch.now)
    }

    /// The session that a card came from.
    public func session(of key: RequestKey) -> ListedSession? {
        guard let sessionKey = entry(key)?.card?.details?.sessionKey else { return nil }
        return sessions.first { $0.id.host == key.host && $0.key == sessionKey }
    }

    /// Its prompts, and then its notices of a dialog or a failure.
    public func cards(of session: ListedSession) -> [InboxEntry] {
        entriesThatNeedThePerson.filter {
            $0.id.host == session.id.host && $0.card?.details?.sessionKey == session.key
        }
    }

    /// What this device has sent to a session, newest first. One that was resumed under a new id is
    /// offered the texts that it missed.
    public func orders(to id: SessionID) -> [SentOrder] {
        let key = session(id)?.key
        return orders.newestFirst.filter {
            $0.session == id
                || ($0.isUndelivered && $0.session.host == id.host && $0.sessionKey == key)
        }
    }

    public var undeliveredMessages: [SentOrder] { orders.newestFirst.filter(\.isUndelivered) }

    public var unsentMessages: [UnsentMessage] { messageDrafts.newestFirst }

    /// A line for each relay that lists no sessions.
    public var relaysToUpgrade: [String] {
        sessionWatch.connections.filter { $0.value == .tooOld }
            .map { "To see sessions, upgrade the relay \($0.key.name)." }.sorted()
    }

    /// What stands in for the list of sessions when it has none.
    public var whyNoSessions: String? {
        let connections = pairings.map { sessionWatch.connections[$0.relay] }
        guard sessions.isEmpty, !connections.contains(.tooOld) else { return nil }
        if connections.contains(.failed) { return "The relay can’t be reached." }
        return connections.contains(nil) ? "Checking…" : "No session is listed."
    }
}

extension Session.State {
    fileprivate var inThePast: String {
        switch self {
        case .waiting, .idle, .working: "was \(rawValue)"
        case .failed: "had failed"
        case .unknown: "last heard of"
        }
    }
}

extension TimeInterval {
    /// In its largest unit, such as "5 min".
    fileprivate var inWords: String {
        let units: [(seconds: TimeInterval, name: String)] = [
            (86400, "d"), (3600, "h"), (60, "min"),
        ]
        let unit = units.first { self >= $0.seconds } ?? (1, "s")
        return String(format: "%.0f ", (Swift.max(self, 0) / unit.seconds).rounded(.down))
            + unit.name
    }
}
