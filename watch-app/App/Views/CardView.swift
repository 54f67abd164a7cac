// A card of any kind. Its text goes in as `String`, which SwiftUI never reads as Markdown.

import Accessibility
import SwiftUI
import WristpassKit

struct CardView: View {
    @State private var form: CardForm
    private let canAnswer: Bool
    private let repliesToReuse: [UndeliveredReply]
    private let scroller: ScrollViewProxy

    init(
        form: CardForm, canAnswer: Bool, repliesToReuse: [UndeliveredReply],
        scroller: ScrollViewProxy
    ) {
        self.canAnswer = canAnswer
        self.repliesToReuse = repliesToReuse
        self.scroller = scroller
        self.form = form
    }

    var body: some View {
        let card = form.card
        let questions = card.questions ?? []
        VStack(alignment: .leading, spacing: 12) {
            VStack(alignment: .leading, spacing: 2) {
                CardTitle(card: card).accessibilityAddTraits(.isHeader)
                OriginText(origin: form.origin)
            }
            RiskView(form: form)
            RowsView(rows: form.layout.body)
            ForEach(questions.indices, id: \.self) { index in
                QuestionView(form: form, question: questions[index], index: index)
                    .disabled(!canAnswer)
                    .id(QuestionAnchor(index: index))
            }
            ContextView(rows: form.layout.context)
            if canAnswer, card.takesReply {
                ReplyView(form: form, repliesToReuse: repliesToReuse)
            } else if canAnswer {
                ChoicesView(form: form)
            }
        }
        .onChange(of: form.incompleteTries) {
            guard let index = form.firstWrongQuestion else { return }
            scroller.scrollTo(QuestionAnchor(index: index), anchor: .top)
            let problems = questions.indices.compactMap { form.problem(with: $0) }
            let words = ([questions[index].text] + problems).joined(separator: " ")
            AccessibilityNotification.Announcement(words).post()
        }
    }
}

/// What to scroll to. A bare number could also be the id of a row of text.
private struct QuestionAnchor: Hashable {
    let index: Int
}

/// The rating and every danger, on the card and again in its second step.
struct RiskView: View {
    let form: CardForm

    var body: some View {
        RiskNote(risk: form.card.risk, reason: form.layout.riskReason)
        RowsView(rows: form.layout.dangers)
    }
}

/// What the person and the agent said. It may be wrong, so it is boxed off from the request.
private struct ContextView: View {
    let rows: [CardRow]

    var body: some View {
        if !rows.isEmpty {
            VStack(alignment: .leading, spacing: 6) {
                Text("Said earlier, not part of the request")
                    .font(.caption).accessibilityAddTraits(.isHeader)
                RowsView(rows: rows).foregroundStyle(.secondary)
            }
            .padding(.all, 6)
            .border(Color.gray)
        }
    }
}
