// A card's buttons, and the sheets behind them.

import SwiftUI
import WristpassKit

struct ChoicesView: View {
    @Bindable var form: CardForm
    @Environment(TapGuard.self) private var tapGuard

    var body: some View {
        VStack(alignment: .leading, spacing: 10) {
            ProblemNote(problem: form.problem)
            if form.card.takesNote {
                DictationField(title: "Add a note, if you allow", text: $form.note)
            }
            ForEach(form.card.choices) { choice in
                let label = form.label(of: choice) + (form.needsSecondStep(choice) ? "…" : "")
                WideButton(title: label, color: color(choice)) { form.choose(choice) }
                    .accessibilityHint(choice.detail ?? "")
                GrantText(choice: choice)
                if form.card.takesReason(choice) {
                    WideButton(title: "\(choice.label) with a reason…", color: .red) {
                        form.step = .explain(choice)
                    }
                }
            }
        }
        .guardedSheet(item: $form.step, tapGuard: tapGuard) { step in
            List {
                ProblemNote(problem: form.problem)
                leftOut(by: step.choice)
                switch step {
                case .confirm(let choice): confirmation(of: choice)
                case .explain(let choice): reasons(for: choice)
                case .leaveOut: GuardedButton("Go on without it") { form.confirm() }
                }
                GuardedButton("Cancel") { form.step = nil }
            }
        }
    }

    @ViewBuilder
    private func leftOut(by choice: Card.Choice) -> some View {
        if let words = form.wordsLeftOut(by: choice) {
            Note(
                title: "“\(choice.label)” leaves out what you wrote",
                detail: "The inbox keeps it for you.", symbol: "exclamationmark.bubble",
                color: .orange)
            Text(words).font(.footnote).lineLimit(3).privacySensitive()
        }
    }

    @ViewBuilder
    private func confirmation(of choice: Card.Choice) -> some View {
        Text(form.card.title).font(.headline)
        OriginText(origin: form.origin)
        RiskView(form: form)
        GrantText(choice: choice)
        if let note = form.note(for: choice) {
            CaptionedText(caption: "Your note", text: note, look: .prose)
        }
        TickButton(title: "I have read it all", isTicked: form.acknowledged) {
            form.acknowledged.toggle()
        }
        GuardedButton(choice.label, role: .destructive) { form.confirm() }
            .disabled(!form.acknowledged)
    }

    @ViewBuilder
    private func reasons(for choice: Card.Choice) -> some View {
        Section {
            GuardedTextField(title: "Dictate or type a reason", text: $form.reason)
            GuardedButton(choice.label, role: .destructive) { form.explain(form.reason) }
                .disabled(form.reason.isEmpty)
        }
        Section {
            ForEach(CardForm.readyMadeReasons, id: \.self) { reason in
                GuardedButton(reason) { form.explain(reason) }
            }
        } header: {
            Text("Or send one of these")
        }
    }

    private func color(_ choice: Card.Choice) -> Color {
        if choice.id.refuses { return .red }
        if form.needsSecondStep(choice) { return .orange }
        return choice.id == .allow || choice.id == .answer ? .green : .blue
    }
}

/// Exactly what a choice grants, such as the rule that `always` saves.
private struct GrantText: View {
    let choice: Card.Choice

    var body: some View {
        if let detail = choice.detail {
            RowsView(rows: [CardRow](detail, look: .code))
        }
    }
}
