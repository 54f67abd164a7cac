// A signed answer, as it is kept on disk. `Outbox` decides for how long.

import Foundation

struct Tap: Codable, Sendable {
    /// What was answered, as a verified card or banner gave it.
    struct Subject: Codable, Sendable {
        let key: RequestKey
        let digest: String
        let title: String
        let expiresAt: Date
        /// Who asks, and the start of what they ask. Version 0.1.0 stored neither.
        var origin: String?
        var preview: String?
        /// Only a card has it, and a banner does not.
        var sessionKey: String?
        /// The computer's distinct name, if it has a namesake.
        var computer: String?

        /// What best tells it from other requests, for a notification's subtitle. Only a banner's
        /// preview may stand there, since a card's secrets are not masked.
        func name(via: Answer.Via) -> String {
            let words = via == .banner ? preview?.unlessBlank : nil
            return [computer, words ?? title].compactMap { $0 }.joined(separator: " · ")
        }
    }

    private enum CodingKeys: String, CodingKey {
        case subject, via, sealed, digest, status, withdrawnDigests, receiptDueAt, revision
        case response = "reply"
    }

    let subject: Subject
    let response: Response
    let via: Answer.Via
    /// Sealing is random, so every attempt sends these same bytes.
    let sealed: String
    let digest: String
    var status = TapStatus.sending
    /// The digests of answers to this request whose transfers to the phone were cancelled. One of
    /// them may have got through all the same.
    var withdrawnDigests: [String]?
    /// For a reply that the relay has: when it becomes "Not confirmed". The wait outlasts the app.
    var receiptDueAt: Date?
    /// That of the last receipt that `status` followed. Absent means 0.
    var revision: Int64?

    /// Whether it is a reply to a notice, as opposed to an answer to a prompt.
    var isReply: Bool { response.choice == .reply }

    var name: String { subject.name(via: via) }

    var note: String? { response.choice.allows ? response.text : nil }

    var reason: String? { response.choice.refuses ? response.text : nil }

    init(
        _ response: Response, to subject: Subject, via: Answer.Via, over channel: HostChannel,
        hostTime: Date? = nil
    ) throws {
        let answer = Answer(
            device: channel.token.device, digest: subject.digest, via: via, response: response,
            sentAt: response.choice == .reply ? hostTime?.wholeMilliseconds : nil)
        let signed = try Signed(answer, to: Address(toHostOf: subject.key), by: channel.identity)
        (self.subject, self.response, self.via) = (subject, response, via)
        sealed = try signed.sealed(to: channel.pairing.hostKeys)
        digest = signed.digest
    }

    func isNews(_ receipt: Receipt) -> Bool {
        guard status.restsOnReceipt else { return receipt.revision ?? 0 >= revision ?? 0 }
        return receipt.supersedes(revision: revision, wasSettled: status.isSettled)
    }

    func status(given receipt: Receipt) -> TapStatus {
        if withdrawnDigests?.contains(where: receipt.handsOver) == true {
            return .tooLate("The answer that you took back had already left. \(receipt.message)")
        }
        if status == .withdrawn { return .withdrawn }
        if receipt.confirms(digest) { return .confirmed(receipt.message) }
        if receipt.handsOver(digest) { return .handedOver(receipt.message) }
        switch receipt.outcome {
        case .delivered, .sent, .tooLate: return .tooLate(receipt.message)
        case .rejected: return .missed(receipt.message)
        case .unknown:
            return isReply ? .missed(receipt.message) : .unknown(receipt.message)
        }
    }
}

extension Tap.Subject {
    init(_ verified: VerifiedCard, computer: String?) {
        let card = verified.card
        self.init(
            key: verified.key, digest: verified.digest, title: card.title,
            expiresAt: card.expiresAt, origin: card.origin(onComputer: computer),
            preview: card.preview,
            sessionKey: card.details?.sessionKey, computer: computer)
    }

    init(_ banner: Banner, for key: RequestKey, computer: String?) {
        self.init(
            key: key, digest: banner.digest, title: banner.title, expiresAt: banner.expiresAt,
            origin: banner.subtitle, preview: banner.body, computer: computer)
    }
}
