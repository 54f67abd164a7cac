// What the person is doing on an open card. It makes only responses that the card takes, and none
// that needs a second step before that step was taken. What is typed or picked is saved as a draft.

import Foundation
import Observation

@MainActor @Observable
public final class CardForm {
    /// A sheet between a choice and its response.
    public enum Step: Hashable, Identifiable, Sendable {
        case confirm(Card.Choice)
        case explain(Card.Choice)

        public var id: Self { self }
    }

    public static let readyMadeReasons = [
        "Not now.", "Explain why first.", "Find a safer way.", "Wait until I’m back.",
    ]

    public let card: Card
    /// Who asks.
    public let origin: String
    /// Lazy, since SwiftUI makes a form at every redraw and keeps only the first.
    @ObservationIgnored public private(set) lazy var layout = CardLayout(card)
    public var step: Step? {
        didSet {
            (acknowledged, problem) = (false, nil)
            tapGuard.noteScreenChange()
        }
    }
    /// The tick that a confirmation needs besides its button.
    public var acknowledged = false
    public private(set) var problem: String?
    /// Counts the taps on Answer that found a question unanswered. The view scrolls to it at each.
    public private(set) var incompleteTries = 0
    private var draft: Draft {
        didSet { saveDraft(draft) }
    }
    private let tapGuard: TapGuard
    private let saveDraft: @MainActor (Draft) -> Void
    private let finalPicks: @MainActor () -> [Response.Pick]?
    private let submit: @MainActor (Response) throws -> Void

    /// `finalPicks` is nil while the card can be answered, and afterwards shows in place of the draft.
    init(
        card: Card, origin: String? = nil, tapGuard: TapGuard, draft: Draft? = nil,
        saveDraft: @escaping @MainActor (Draft) -> Void = { _ in },
        finalPicks: @escaping @MainActor () -> [Response.Pick]? = { nil },
        submit: @escaping @MainActor (Response) throws -> Void
    ) {
        self.card = card
        self.origin = origin ?? card.origin
        self.tapGuard = tapGuard
        self.draft = draft ?? Draft(for: card)
        self.saveDraft = saveDraft
        self.finalPicks = finalPicks
        self.submit = submit
    }

    /// What goes with a denial.
    public var reason: String {
        get { draft.reason }
        set { draft.reason = newValue }
    }

    /// What goes with a choice that allows, if the card takes a note.
    public var note: String {
        get { draft.note ?? "" }
        set { draft.note = newValue.isEmpty ? nil : newValue }
    }

    /// The note that this choice would send.
    public func note(for choice: Card.Choice) -> String? {
        card.takesNote && choice.id.allows ? note.unlessBlank : nil
    }

    // MARK: Replying to a notice

    public var replyText: String {
        get { draft.replyText }
        set {
            draft.replyText = newValue
            if newValue.isEmpty { draft.reusedReply = nil }
        }
    }

    public var canSendReply: Bool { card.takesReply && replyText.unlessBlank != nil }

    /// Adds an earlier reply to the text. It is not sent until the person says so.
    public func reuse(_ earlier: UndeliveredReply) {
        guard draft.reusedReply != earlier.id else { return }
        replyText = [replyText.unlessBlank, earlier.text].compactMap { $0 }.joined(separator: "\n")
        draft.reusedReply = earlier.id
    }

    public func sendReply() {
        guard canSendReply else { return }
        attempt {
            try submit(Response(.reply, text: replyText))
            replyText = ""
        }
    }

    // MARK: Answering questions

    public func isPicked(_ option: Int, of question: Int) -> Bool {
        shownPick(question)?.options.contains(option) == true
    }

    public func toggle(_ option: Int, of question: Int) {
        if isPicked(option, of: question) {
            picks[question].options.removeAll { $0 == option }
        } else if takesSeveral(question) {
            picks[question].options = (picks[question].options + [option]).sorted()
        } else {
            picks[question] = Response.Pick(options: [option])
        }
    }

    /// Where a question takes one answer, the person's own words take the place of an option.
    public subscript(ownWords question: Int) -> String {
        get { shownPick(question)?.text ?? "" }
        set {
            picks[question].text = newValue
            if !takesSeveral(question), newValue.unlessBlank != nil { picks[question].options = [] }
        }
    }

    public var firstUnansweredQuestion: Int? { picks.indices.first { !isAnswered($0) } }

    /// True from a tap on Answer until the question has one.
    public func isMarkedUnanswered(_ question: Int) -> Bool {
        incompleteTries > 0 && !isAnswered(question) && finalPicks() == nil
    }

    // MARK: Choosing

    /// A button's words, which say whether it sends the note.
    public func label(of choice: Card.Choice) -> String {
        note(for: choice) == nil ? choice.label : "\(choice.label), with your note"
    }

    public func isReady(_ choice: Card.Choice) -> Bool {
        choice.id != .answer || firstUnansweredQuestion == nil
    }

    public func needsSecondStep(_ choice: Card.Choice) -> Bool {
        let grants = !choice.id.refuses && choice.id != .terminal
        // After `bypass`, the session asks about nothing any more.
        return !choice.id.isKnown || choice.id == .bypass || (grants && card.risk == .danger)
    }

    public func choose(_ choice: Card.Choice) {
        if !isReady(choice) {
            incompleteTries += 1
            tapGuard.noteScreenChange()
        } else if needsSecondStep(choice) {
            step = .confirm(choice)
        } else if choice.id.refuses, reason.unlessBlank != nil {
            // A reason that was typed, and is out of sight now, is neither left out nor sent unseen.
            step = .explain(choice)
        } else {
            send(choice)
        }
    }

    public func confirm() {
        if case .confirm(let choice) = step, acknowledged { send(choice) }
    }

    public func explain(_ words: String) {
        if case .explain(let choice) = step, choice.id.refuses { send(choice, reason: words) }
    }

    // MARK: Inner workings

    private var picks: [Response.Pick] {
        get { draft.picks }
        set { draft.picks = newValue }
    }

    private func shownPick(_ question: Int) -> Response.Pick? {
        (finalPicks() ?? picks).dropFirst(question).first
    }

    private func isAnswered(_ question: Int) -> Bool {
        !picks[question].options.isEmpty || picks[question].text?.unlessBlank != nil
    }

    private func takesSeveral(_ question: Int) -> Bool {
        card.questions?[question].multiple == true
    }

    private func send(_ choice: Card.Choice, reason: String? = nil) {
        guard card.choices.contains(choice), isReady(choice) else { return }
        let text = reason ?? note(for: choice)
        let answers = picks.map { Response.Pick(options: $0.options, text: $0.text?.unlessBlank) }
        attempt {
            try submit(Response(choice.id, text: text, picks: choice.id == .answer ? answers : nil))
        }
    }

    private func attempt(_ send: () throws -> Void) {
        do {
            try send()
            step = nil
        } catch {
            problem = error.localizedDescription
        }
    }
}
