// One request in the inbox: what the relay lists, with the card and the receipt once they are verified.

import Foundation

public struct InboxEntry: Equatable, Identifiable, Sendable {
    public enum Content: Equatable, Sendable {
        case loading
        case card(VerifiedCard)
        /// Why there is no card to show.
        case unavailable(String)
    }

    /// A name that is unique only within its host.
    struct HostScoped: Hashable {
        let host: HostID
        let key: String
    }

    public let id: RequestKey
    public let hostName: String
    public internal(set) var content: Content
    /// How it ended, in the host's words if a receipt has come. Nil while it is pending.
    public let ending: String?
    public let endedAt: Date?
    let relay: RelayURL
    /// Its place among its host's requests. A card that is issued again keeps its date, but not this.
    let seq: Int64
    var receipt: Receipt?
    /// Whether a device's answer ended it.
    let wasAnswered: Bool
    /// The card as it came, which is how `History` stores it.
    var sealedCard: String?
    /// What `receipt` was last checked against, so that an unchanged item is not opened again.
    var sealedReceipts: [String] = []
    /// The receipt as it came, if it has a call's last lines. `History` stores those only so.
    var sealedResult: String?

    public var card: Card? {
        if case .card(let verified) = content { verified.card } else { nil }
    }

    /// The session that it came from. One whose card has not come yet counts as its own.
    var asker: HostScoped {
        HostScoped(host: id.host, key: card?.session ?? id.request.description)
    }

    var isPending: Bool { ending == nil }
    var isNotice: Bool { card?.kind == .notice }
    /// One whose card has not come yet counts as the newest.
    var createdAt: Date { card?.createdAt ?? .distantFuture }

    /// The same for every request in which a host has asked one prompt. Nil until the card has come.
    var prompt: HostScoped? {
        card.map { HostScoped(host: id.host, key: $0.nonce ?? id.request.description) }
    }

    var isUnansweredNotice: Bool { isNotice && !wasAnswered }

    /// Whether it is a notice that the host has since posted again, as it does whenever a device may be
    /// missing one.
    func isRepeated(by later: InboxEntry) -> Bool {
        guard isUnansweredNotice, !isPending, later.isNotice, later.id.host == id.host,
            later.seq > seq,
            let card, let other = later.card
        else { return false }
        return card.session == other.session && card.title == other.title
            && card.body.map(\.text) == other.body.map(\.text)
    }
}

extension InboxEntry {
    /// What is `known` stands: an ended request never revives, and the relay deletes old receipts.
    /// Only the host's later revision replaces a receipt.
    init(_ item: Item, from channel: HostChannel, knownAs known: InboxEntry?) {
        let isChecked = known?.receipt != nil && known?.sealedReceipts == item.sealedReceipts
        let receipt = Receipt.latest(of: [
            known?.receipt, isChecked ? nil : channel.receipt(in: item),
        ])
        self.init(
            id: item.key, hostName: channel.pairing.hostName, content: known?.content ?? .loading,
            ending: receipt?.message ?? (item.isPending ? known?.ending : item.ending),
            endedAt: known?.endedAt ?? item.endedAt, relay: channel.pairing.relay, seq: item.seq,
            receipt: receipt,
            wasAnswered: item.state == "answered",
            sealedCard: known?.sealedCard, sealedReceipts: item.sealedReceipts)
        if receipt == known?.receipt {
            sealedResult = known?.sealedResult
        } else if receipt?.result?.lastLines != nil {
            sealedResult = item.update
        }
    }
}
