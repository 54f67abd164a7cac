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
        /// The choice can't carry something that was typed.
        case leaveOut(Card.Choice)

        public var id: Self { self }

        public var choice: Card.Choice {
            switch self {
            case .confirm(let choice), .explain(let choice), .leaveOut(let choice): choice
            }
        }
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
    /// Counts the taps on Answer that found something wrong. The view scrolls to it at each.
    public private(set) var incompleteTries = 0
    private var draft: Draft {
        didSet { saveDraft(draft) }
    }
    /// By question: the option that the person's own words have taken the place of.
    @ObservationIgnored private var displacedOptions: [Int: [Int]] = [:]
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

    /// A typed field has none. Where several can be ticked, ticking none stands for a blank.
    public func offeredOptions(of question: Int) -> [Int] {
        let all = Array(questions[question].options.indices)
        guard let field = card.field(question) else { return all }
        return all.filter {
            field.type == .choice && !(takesSeveral(question) && $0 == field.blank)
        }
    }

    public func toggle(_ option: Int, of question: Int) {
        displacedOptions[question] = nil
        if isPicked(option, of: question) {
            picks[question].options.removeAll { $0 == option }
        } else {
            let others = takesSeveral(question) ? picks[question].options : []
            picks[question].options = (others + [option]).sorted()
        }
    }

    /// Where a question takes one answer, writing words clears its option, until they are deleted.
    public subscript(ownWords question: Int) -> String {
        get { shownPick(question)?.text ?? "" }
        set {
            let earlier = picks[question]
            picks[question].text = newValue
            guard !takesSeveral(question) else { return }
            if newValue.unlessBlank == nil {
                picks[question].options += displacedOptions.removeValue(forKey: question) ?? []
            } else if !earlier.options.isEmpty, earlier.text?.hasPrefix(newValue) != true {
                (displacedOptions[question], picks[question].options) = (earlier.options, [])
            }
        }
    }

    /// The same words, for a field that has a picker.
    public subscript(date question: Int) -> Date {
        get {
            let words = self[ownWords: question]
            return FieldValues.date(from: words, as: kind(of: question), in: .current) ?? .now
        }
        set {
            let words = FieldValues.text(for: newValue, as: kind(of: question), in: .current)
            self[ownWords: question] = words
        }
    }

    /// Words stay in their box when an option is picked in their place.
    public func leavesOutWords(of question: Int) -> Bool {
        guard let pick = shownPick(question), !takesSeveral(question) else { return false }
        return !pick.options.isEmpty && pick.text?.unlessBlank != nil
    }

    public var firstWrongQuestion: Int? { picks.indices.first { pickToSend(for: $0) == nil } }

    /// What is wrong with a question's answer, from a tap on Answer until it is put right.
    public func problem(with question: Int) -> String? {
        guard incompleteTries > 0, finalPicks() == nil, case .problem(let words) = check(question)
        else { return nil }
        return words
    }

    // MARK: Choosing

    /// A button's words, which say whether it sends the note.
    public func label(of choice: Card.Choice) -> String {
        note(for: choice) == nil ? choice.label : "\(choice.label), with your note"
    }

    /// What was typed on the card and would not go with this choice. Every sheet shows it.
    public func wordsLeftOut(by choice: Card.Choice) -> String? {
        var texts: [String] = choice.id == .answer ? [] : draft.typedAnswers(on: card)
        if card.takesNote, !choice.id.allows { texts.append(note) }
        if !card.takesReason(choice) { texts.append(reason) }
        return texts.compactMap { $0.unlessBlank }.joined(separator: "\n").unlessBlank
    }

    public func isReady(_ choice: Card.Choice) -> Bool {
        choice.id != .answer || firstWrongQuestion == nil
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
        } else if card.takesReason(choice), reason.unlessBlank != nil {
            // A reason that was typed, and is out of sight now, is neither left out nor sent unseen.
            step = .explain(choice)
        } else if wordsLeftOut(by: choice) != nil {
            step = .leaveOut(choice)
        } else {
            send(choice)
        }
    }

    public func confirm() {
        if case .confirm(let choice) = step, acknowledged { send(choice) }
        if case .leaveOut(let choice) = step { send(choice) }
    }

    public func explain(_ words: String) {
        if case .explain(let choice) = step, card.takesReason(choice) {
            send(choice, reason: words)
        }
    }

    // MARK: Inner workings

    private var picks: [Response.Pick] {
        get { draft.picks }
        set { draft.picks = newValue }
    }

    private func shownPick(_ question: Int) -> Response.Pick? {
        (finalPicks() ?? picks).dropFirst(question).first
    }

    private var questions: [Card.Question] { card.questions ?? [] }

    private func takesSeveral(_ question: Int) -> Bool { questions[question].multiple }

    private func kind(of question: Int) -> Field.Kind { card.field(question)?.type ?? .text }

    private func check(_ question: Int) -> Field.Checked {
        let typed = picks[question]
        if let field = card.field(question) { return field.check(typed, for: questions[question]) }
        let words = takesSeveral(question) || typed.options.isEmpty ? typed.text?.unlessBlank : nil
        if typed.options.isEmpty, words == nil { return .problem("This needs an answer.") }
        return .sent(Response.Pick(options: typed.options, text: words))
    }

    private func pickToSend(for question: Int) -> Response.Pick? {
        if case .sent(let pick) = check(question) { pick } else { nil }
    }

    private func send(_ choice: Card.Choice, reason: String? = nil) {
        guard card.choices.contains(choice), isReady(choice) else { return }
        let text = reason ?? note(for: choice)
        let answers = picks.indices.compactMap { pickToSend(for: $0) }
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
