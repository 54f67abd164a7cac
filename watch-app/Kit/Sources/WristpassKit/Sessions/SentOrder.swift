// A signed message or stop, as it is kept on disk, and how far it has come.
//
//     sending --> accepted --> unconfirmed <--> refused
//
// A step may be skipped. The host's receipt, however late, replaces any of these, and nothing else
// makes an order `delivered` or `notDelivered`.

import Foundation

public struct SentOrder: Codable, Equatable, Identifiable, Sendable {
    public enum Status: Codable, Equatable, Sendable {
        case sending
        /// The relay has it, and the receipt is awaited.
        case accepted
        /// It may have arrived, and the receipt is overdue.
        case unconfirmed
        /// The relay said no, in these words. That is no proof that it has not passed the order on.
        case refused(String)
        /// By the relay's word, the session has ended without a receipt. None is awaited any more.
        case sessionEnded
        case delivered(String)
        /// By its receipt, the host can't tell whether it took effect.
        case handedOver(String)
        case notDelivered(String)
        /// It never left this device, and no longer will.
        case notSent(String)

        init(_ receipt: Receipt) {
            switch receipt.outcome {
            case .delivered: self = .delivered(receipt.message)
            case .sent: self = .handedOver(receipt.message)
            case .tooLate, .rejected, .unknown: self = .notDelivered(receipt.message)
            }
        }

        var isOnItsWay: Bool { self == .sending || self == .accepted }
        var isDelivered: Bool { if case .delivered = self { true } else { false } }

        var awaitsReceipt: Bool {
            switch self {
            case .sending, .accepted, .unconfirmed, .refused: true
            case .sessionEnded, .delivered, .handedOver, .notDelivered, .notSent: false
            }
        }
    }

    /// The host takes no order that is older.
    private static let lapsesAfter: TimeInterval = 5 * 60
    /// For so long the relay keeps an order's receipt.
    private static let receiptKeptFor: TimeInterval = 3600
    private static let textKeptFor: TimeInterval = 30 * 24 * 3600

    public let id: RequestID
    public let session: SessionID
    /// Nil for a stop.
    public let text: String?
    /// Who it was for, since the session may have left the list by the time that this is read.
    public let origin: String
    public internal(set) var status = Status.sending
    let sessionKey: String
    /// Sealing is random, so every attempt sends these same bytes.
    let sealed: String
    var date = Date.now

    init(_ order: Order, to session: ListedSession, over channel: HostChannel) throws {
        id = RequestID(truncating: .random(count: 16))
        let address = Address(toHostOf: RequestKey(host: session.id.host, request: id))
        sealed = try Signed(order, to: address, by: channel.identity)
            .sealed(to: channel.pairing.hostKeys)
        (self.session, sessionKey) = (session.id, session.key)
        (text, origin) = (order.text, session.fullName)
    }

    var hasLapsed: Bool { date + Self.lapsesAfter < .now }

    var mayGetReceipt: Bool { status.awaitsReceipt && .now < date + Self.receiptKeptFor }

    var isTooOldToKeep: Bool {
        date + (isUndelivered ? Self.textKeptFor : Self.receiptKeptFor) < .now
    }

    /// Whether it is a message that is no longer on its way, and is not known to have arrived.
    public var isUndelivered: Bool { text != nil && !status.isOnItsWay && !status.isDelivered }

    /// Not while this order may still count, or the agent could get the text twice.
    public var canBeSentAgain: Bool { isUndelivered && !mayStillCount }

    /// That a session has ended is only the relay's word.
    private var mayStillCount: Bool {
        !hasLapsed && (status.awaitsReceipt || status == .sessionEnded)
    }

    public var outcome: Outcome {
        let isStop = text == nil
        let hope = isStop ? "that the turn has ended" : "that the agent has your message"
        let doubt = "No receipt says \(hope)."
        let outlook = hasLapsed ? "" : " It may still arrive, up to five minutes after sending."
        switch status {
        case .sending:
            return Outcome(headline: "Sending…", detail: nil)
        case .accepted:
            return Outcome(headline: "Sent. Waiting for the agent…", detail: nil)
        case .unconfirmed:
            return Outcome(headline: "Not confirmed", detail: doubt + outlook)
        case .refused(let words):
            return Outcome(headline: "Not confirmed", detail: "\(words)\n\(doubt)\(outlook)")
        case .sessionEnded:
            return Outcome(headline: "Not confirmed", detail: "The session has ended. \(doubt)")
        case .delivered(let message):
            return Outcome(headline: message, detail: nil)
        case .handedOver(let message):
            return Outcome(headline: "Not confirmed", detail: message)
        case .notSent(let reason):
            return Outcome(headline: "Not sent", detail: reason)
        case .notDelivered(let reason):
            return Outcome(headline: isStop ? "Not stopped" : "Not delivered", detail: reason)
        }
    }
}
