// What the person is doing on a session's screen. It gives only orders that the session takes at
// that moment, and none that needs a second step before that step was taken.

import Foundation
import Observation

@MainActor @Observable
public final class SessionForm {
    /// A sheet between a button and its order. It stays open whatever the session does meanwhile.
    public enum Step: Hashable, Identifiable, Sendable {
        case message, stop

        public var id: Self { self }
    }

    public var step: Step? {
        didSet {
            (acknowledged, problem) = (false, nil)
            if step == .message { draft = model.messageDrafts.draft(for: id) }
            model.tapGuard.noteScreenChange()
        }
    }
    /// The tick that a message needs if its session asks for no permissions.
    public var acknowledged = false
    public private(set) var problem: String?
    private var draft = MessageDraft()
    private let id: SessionID
    private let model: AppModel

    public init(for id: SessionID, in model: AppModel) {
        self.id = id
        self.model = model
    }

    public var session: ListedSession? { model.session(id) }

    /// Why the open sheet's order can't be given now.
    public var obstacle: String? {
        guard let session else { return "This session has ended." }
        if session.state == .unknown || session.isBeingChecked {
            return "Its computer has not said how this session stands."
        }
        if step == .stop { return session.takesStop ? nil : "There is nothing to stop now." }
        guard session.takesMessage else { return "This session takes no message now." }
        // The host would refuse the earlier one if this one overtook it.
        let isSending = model.orders(to: id).contains { $0.status == .sending }
        return isSending ? "What you sent before is still on its way." : nil
    }

    // MARK: A message

    public var text: String {
        get { draft.text }
        set {
            draft.text = newValue
            if newValue.isEmpty { draft.reused = [] }
            model.messageDrafts.save(draft, for: id, origin: session?.fullName)
        }
    }

    public var canSend: Bool {
        step == .message && obstacle == nil && text.unlessBlank != nil
            && (acknowledged || session?.neverAsks == false)
    }

    /// Adds an earlier message to the text. It is not sent until the person says so.
    public func reuse(_ earlier: SentOrder) {
        guard earlier.canBeSentAgain else { return }
        if step != .message { step = .message }
        guard draft.reused.insert(earlier.id).inserted else { return }
        text = [text.unlessBlank, earlier.text].compactMap { $0 }.joined(separator: "\n")
    }

    public func send() {
        guard canSend, let words = text.unlessBlank else { return }
        attempt {
            guard words.unicodeScalars.count <= Response.textLimit else {
                throw UserError("A message holds at most 4,000 characters. Shorten it.")
            }
            try give(.message, text: words, knowsItNeverAsks: acknowledged)
            for earlier in draft.reused { model.orders.remove(earlier) }
            text = ""
        }
    }

    // MARK: A stop

    public var canStop: Bool { step == .stop && obstacle == nil }

    public func stop() {
        if canStop { attempt { try give(.stop) } }
    }

    // MARK: Inner workings

    private func give(_ kind: Order.Kind, text: String? = nil, knowsItNeverAsks: Bool? = nil)
        throws
    {
        guard let session else { return }
        let order = Order(
            session: id.id, run: session.run, sentAt: session.hostTime.wholeMilliseconds,
            kind: kind, text: text, knowsItNeverAsks: knowsItNeverAsks)
        try model.orders.give(order, to: session)
    }

    private func attempt(_ give: () throws -> Void) {
        do {
            try give()
            step = nil
        } catch {
            problem = error.localizedDescription
        }
    }
}
