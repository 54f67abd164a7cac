// How far an answer has come, and what to say about that.
//
//     notSent <--> sending --> accepted --> unconfirmed
//                     |           ^
//                     +--> maybeSent
//
// A Watch that reaches neither the relay nor its phone goes from `notSent` or `sending` to `queued`,
// and from there to `sending` or `withdrawn`. It never returns to `notSent`.
//
// The relay's word can end any of these as `missed` or `unknown`. The host's receipt, however late,
// replaces them all, and only the receipt for this very answer makes it `handedOver` or `confirmed`.
// Only the host's later revision replaces what a receipt has said.

public enum TapStatus: Codable, Equatable, Sendable {
    /// It has certainly not left this device. It can be withdrawn or changed.
    case notSent
    /// The Watch has asked the system to take it to the phone, so it may leave at any moment. It can
    /// be withdrawn or changed while the system still has it.
    case queued
    /// Its transfer to the phone was cancelled. The phone may have received it a moment before.
    case withdrawn
    case sending
    /// It may have reached the relay, which has not replied. It is sent again until it does.
    case maybeSent
    /// The relay has it, and the receipt is awaited.
    case accepted
    /// The relay has it, and the receipt is overdue.
    case unconfirmed
    /// By the host's receipt, the agent has it. Something else may yet turn out to have come first.
    case handedOver(String)
    case confirmed(String)
    /// By the host's receipt, something else ended the request first.
    case tooLate(String)
    /// It did not count, for this reason.
    case missed(String)
    /// The request is over, and nothing says whether the answer counted.
    case unknown(String)

    private enum CodingKeys: String, CodingKey {
        case notSent, queued, withdrawn, sending, accepted, unconfirmed
        case handedOver, confirmed, tooLate, missed, unknown
        /// Version 0.1.0 stored "unsent" after any failure, also when only the reply was lost.
        case maybeSent = "unsent"
    }

    public var headline: String {
        switch self {
        case .notSent: "Not sent yet"
        case .queued: "On its way to the iPhone"
        case .withdrawn: "Withdrawn"
        case .sending: "Sending…"
        case .maybeSent: "May have been sent"
        case .accepted: "Sent. Waiting for the computer…"
        case .unconfirmed, .unknown: "Not confirmed"
        case .handedOver(let message), .confirmed(let message): message
        case .tooLate(let reason): reason.saysTooLate ? reason : "Too late"
        case .missed: "Your answer didn’t count"
        }
    }

    public var detail: String? {
        switch self {
        case .sending, .accepted, .confirmed: nil
        case .notSent:
            "The relay can’t be reached. Wristpass tries only while it runs, so open it once you "
                + "are back online, or withdraw your answer."
        case .queued:
            "The Watch can’t reach the relay, so the iPhone sends your answer once it has it. "
                + "If that takes long, open Wristpass."
        case .withdrawn:
            "The transfer to the iPhone is cancelled. If the iPhone had only just received your "
                + "answer, it may still count, and Wristpass will say so."
        case .maybeSent:
            "The relay has not replied, so your answer may have arrived and can’t be withdrawn. "
                + "Wristpass keeps trying while it runs."
        case .unconfirmed:
            "The computer has not confirmed your answer. It may be asleep: check the terminal."
        case .handedOver: "Not yet seen to take effect."
        case .tooLate(let reason) where reason.saysTooLate: nil
        case .tooLate(let reason), .missed(let reason), .unknown(let reason): reason
        }
    }

    var needsSending: Bool { [.notSent, .queued, .sending, .maybeSent].contains(self) }

    var offersWithdrawal: Bool { self == .notSent || self == .queued }

    /// Whether another answer may be offered in its place.
    var offersChange: Bool { offersWithdrawal || self == .withdrawn }

    /// Whether it turns into another within seconds, so that there is nothing to report yet.
    var isBrief: Bool { self == .sending || self == .accepted }

    var isSettled: Bool {
        switch self {
        case .confirmed, .tooLate: true
        default: false
        }
    }

    var isConfirmed: Bool {
        if case .confirmed = self { true } else { false }
    }

    var isHandedOver: Bool {
        if case .handedOver = self { true } else { false }
    }

    /// Whether the relay's word can no longer change it.
    var restsOnReceipt: Bool { isSettled || isHandedOver }

    var didNotCount: Bool {
        switch self {
        case .tooLate, .missed: true
        default: false
        }
    }

    /// What is known if the app is ended now.
    var ifInterrupted: TapStatus {
        switch self {
        case .sending: .maybeSent
        case .accepted: .unconfirmed
        default: self
        }
    }
}

extension String {
    /// Whether the host's words are a headline already.
    fileprivate var saysTooLate: Bool { contains("Too late: ") }
}
