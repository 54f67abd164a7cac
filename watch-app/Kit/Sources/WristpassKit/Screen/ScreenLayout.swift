// What decides which controls the frontmost screen has, and where. `TapGuard` watches it. It leaves
// out what happens on other screens, which must not cost a tap on this one.

import Foundation

enum ScreenLayout: Equatable {
    struct Request: Equatable {
        let key: RequestKey
        let entry: InboxEntry?
        let status: TapStatus?
    }

    /// Without the recent requests: they lie below the rest, and arrive one by one.
    case inbox(
        [Warning], unpairings: [UUID], [UndeliveredReply], [SentOrder], [UnsentMessage], [Request])
    case card(Request, [UndeliveredReply], whyAskedAgain: String?)
    /// Each session, with the cards that are listed under it.
    case sessions([SessionID], cards: [[RequestKey]])
    /// Without its words, which a busy session changes every second.
    case session(SessionID, offers: [Bool?], cards: [RequestKey], [SentOrder])
    case computers(path: [Route], [Pairing])
    case pairing(ObjectIdentifier, PairingFlow.Stage, PairingFlow.WatchState)
}

extension AppModel {
    var layout: ScreenLayout {
        if let flow = pairingFlow { return .pairing(flow.id, flow.stage, flow.watch) }
        let request = { (key: RequestKey) in
            ScreenLayout.Request(key: key, entry: self.entry(key), status: self.status(of: key))
        }
        switch path.last {
        case nil:
            let keys = answersWithoutCard.map(\.id) + (waiting + notices).map(\.id)
            return .inbox(
                warnings, unpairings: overdueUnpairings.map(\.id), undeliveredReplies,
                undeliveredMessages, unsentMessages, keys.map(request))
        case .card(let key):
            return .card(
                request(key), undeliveredReplies(to: key) + repliesToReuse(on: key),
                whyAskedAgain: entry(key).flatMap(whyAskedAgain))
        case .sessions:
            let sessions = sessions
            return .sessions(sessions.map(\.id), cards: sessions.map { cards(of: $0).map(\.id) })
        case .session(let id):
            let session = session(id)
            return .session(
                id, offers: [session?.takesMessage, session?.takesStop, session?.neverAsks],
                cards: session.map { cards(of: $0).map(\.id) } ?? [], orders(to: id))
        case .computers, .computer, .unpair, .scanner:
            return .computers(path: path, pairings)
        }
    }
}
