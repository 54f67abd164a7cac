// What the person has typed or picked on a card. It outlasts the card's screen and the app, and
// passes to a card that the host issues in that one's place. Once it can't be sent any more, its words
// go to `KeptReplies`.

import Foundation

struct Draft: Codable, Equatable {
    /// One for each question.
    var picks: [Response.Pick]
    var reason = ""
    var replyText = ""
    /// Optional, since version 0.2.0 stored none.
    var note: String?
    /// The undelivered reply that `replyText` was taken from.
    var reusedReply: UndeliveredReply.ID?

    init(for card: Card) {
        let questions = (card.questions ?? []).indices
        picks = questions.map { card.field($0)?.default ?? Response.Pick(options: []) }
    }

    /// What was typed for the questions, without a form's defaults.
    func typedAnswers(on card: Card) -> [String] {
        zip(picks, Draft(for: card).picks).compactMap { pick, atFirst in
            pick.text == atFirst.text ? nil : pick.text?.unlessBlank
        }
    }
}

@MainActor
final class Drafts {
    private struct Record: Codable {
        let key: RequestKey
        let fingerprint: String
        let expiresAt: Date
        let draft: Draft
        /// Who it was for. Version 0.2.0 stored neither.
        var origin: String?
        var sessionKey: String?
        /// The draft's `typedAnswers`, for when the card is no longer at hand.
        var answers: [String]?
    }

    /// How long after a card's expiry its draft waits for the host to ask again.
    private static let keptAfterExpiry: TimeInterval = 3600

    private var records: [RequestKey: Record] = [:]
    private let files: JSONFolder<Record>
    private let outbox: Outbox
    private let keptReplies: KeptReplies

    init(device: Device, outbox: Outbox, keptReplies: KeptReplies) {
        self.outbox = outbox
        self.keptReplies = keptReplies
        files = JSONFolder(folder: device.folder.appendingPathComponent("drafts"))
    }

    func load() {
        for record in files.all() where records[record.key] == nil { records[record.key] = record }
        for record in records.values where record.expiresAt + Self.keptAfterExpiry < .now {
            close(record.key)
        }
    }

    func draft(for key: RequestKey) -> Draft? { records[key]?.draft }

    func hasWords(for host: HostID) -> Bool {
        records.values.contains { record in
            let draft = record.draft
            let texts = [draft.reason, draft.note, draft.replyText, record.answers?.first]
            return record.key.host == host && texts.contains { $0?.unlessBlank != nil }
        }
    }

    /// If the disk is full, the draft lasts as long as the app runs.
    func save(_ draft: Draft, for verified: VerifiedCard) {
        let (key, card) = (verified.key, verified.card)
        guard draft != Draft(for: card) else { return remove(key) }
        let answers = draft.typedAnswers(on: card)
        let record = Record(
            key: key, fingerprint: card.fingerprint, expiresAt: card.expiresAt, draft: draft,
            origin: card.origin, sessionKey: card.details?.sessionKey, answers: answers)
        records[key] = record
        try? files.put(record, as: key.description)
    }

    /// Gives a new card the draft of an ended one that asked the same.
    func passOn(to verified: VerifiedCard, fromOneThat hasEnded: (RequestKey) -> Bool) {
        guard records[verified.key] == nil, !records.isEmpty else { return }
        let fingerprint = verified.card.fingerprint
        let candidates = records.values.filter {
            $0.key.host == verified.key.host && $0.fingerprint == fingerprint && hasEnded($0.key)
        }
        guard let latest = candidates.max(by: { $0.expiresAt < $1.expiresAt }) else { return }
        save(latest.draft, for: verified)
        remove(latest.key)
    }

    /// A prompt's draft waits while the host may ask again. A notice may never have a successor.
    func noteEnding(of key: RequestKey, isForGood: Bool) {
        if isForGood || draft(for: key)?.replyText.unlessBlank != nil { close(key) }
    }

    /// Deletes a draft, and keeps those of its words that no answer has taken.
    func close(_ key: RequestKey) {
        guard let record = records[key] else { return }
        let draft = record.draft
        if let earlier = draft.reusedReply, earlier.request != key { keptReplies.remove(earlier) }
        let tap = outbox.taps[key]
        let answers =
            tap?.mayHaveDeliveredPicks == true ? nil : record.answers?.joined(separator: "\n")
        let texts = [draft.reason, draft.note, draft.replyText, answers]
        for text in texts.compactMap({ $0?.unlessBlank }) where text != tap?.response.text {
            keptReplies.keep(
                text, for: key, origin: record.origin, sessionKey: record.sessionKey,
                refusal: "You had not sent it when its card went away.")
        }
        remove(key)
    }

    func forget(_ host: HostID) {
        for key in records.keys where key.host == host { remove(key) }
    }

    private func remove(_ key: RequestKey) {
        if records.removeValue(forKey: key) != nil { try? files.remove(key.description) }
    }
}

extension Tap {
    fileprivate var mayHaveDeliveredPicks: Bool {
        response.picks != nil && !status.didNotCount && !status.offersChange
    }
}
