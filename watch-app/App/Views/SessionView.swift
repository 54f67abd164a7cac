// One session, and the sheets behind Message and Stop. The buttons stand above the session's own
// words, which change too often for anything below them to stay still.

import SwiftUI
import WristpassKit

struct SessionView: View {
    private let model: AppModel
    private let id: SessionID
    @State private var form: SessionForm

    init(model: AppModel, id: SessionID) {
        self.model = model
        self.id = id
        self.form = SessionForm(for: id, in: model)
    }

    var body: some View {
        let (session, orders) = (model.session(id), model.orders(to: id))
        Page(outcome: orders.first?.outcome) { _ in
            if let session {
                heading(of: session)
                buttons(for: session)
            } else {
                Note(
                    title: "Not listed", detail: "This session has ended, or is out of reach.",
                    symbol: "tray", color: .secondary)
            }
            if let latest = orders.first {
                OrderView(model: model, order: latest, form: form).id(OutcomeAnchor())
            }
            ForEach(orders.dropFirst()) { OrderView(model: model, order: $0, form: form) }
            if let unsent = model.unsentMessages.first(where: { $0.id == id }) {
                CaptionedText(caption: "Not sent", text: unsent.text, look: .prose)
                KeptTextButtons(text: unsent.text) { model.discard(unsent) }
            }
            if let session {
                words(of: session)
            }
        }
        .guardedSheet(item: $form.step, tapGuard: model.tapGuard) {
            OrderSheet(form: form, step: $0)
        }
    }

    private func heading(of session: ListedSession) -> some View {
        VStack(alignment: .leading, spacing: 2) {
            SessionStateNote(session: session).accessibilityAddTraits(.isHeader)
            Text(session.title).privacySensitive()
            OriginText(origin: session.origin)
            if let mode = session.mode {
                Text("Mode: " + mode).font(.caption).foregroundStyle(.secondary)
            }
        }
    }

    @ViewBuilder
    private func buttons(for session: ListedSession) -> some View {
        SessionCardLinks(model: model, session: session)
        if session.takesMessage {
            WideButton(title: "Message…", color: .blue) { form.step = .message }
        }
        if session.takesStop {
            WideButton(title: "Stop…", color: .red) { form.step = .stop }
        }
    }

    @ViewBuilder
    private func words(of session: ListedSession) -> some View {
        if let detail = session.detail {
            RowsView(rows: [CardRow](detail, look: .code))
        }
        if let words = session.lastWords {
            CaptionedText(caption: "Its last words", text: words, look: .prose)
        }
        if !session.refusedCalls.isEmpty {
            CaptionedText(
                caption: "Refused by the agent’s own check",
                text: session.refusedCalls.joined(separator: "\n"), look: .code)
        }
    }
}

private struct OrderSheet: View {
    @Bindable var form: SessionForm
    let step: SessionForm.Step

    var body: some View {
        List {
            if let session = form.session {
                OriginText(origin: session.fullName)
            }
            switch step {
            case .message: message
            case .stop: stop
            }
            ProblemNote(problem: form.problem)
            if let obstacle = form.obstacle {
                Note(title: "Not now", detail: obstacle, symbol: "clock", color: .orange)
            }
            GuardedButton("Cancel") { form.step = nil }
        }
    }

    @ViewBuilder
    private var message: some View {
        DictationField(title: "Dictate or type a message", text: $form.text)
        if form.session?.neverAsks == true {
            Note(
                title: "This session asks for no permissions",
                detail: "It will act on your message without asking you anything.",
                symbol: "exclamationmark.triangle", color: .orange)
            TickButton(title: "I understand", isTicked: form.acknowledged) {
                form.acknowledged.toggle()
            }
        }
        GuardedButton("Send") { form.send() }.disabled(!form.canSend)
    }

    @ViewBuilder
    private var stop: some View {
        Text("End this turn, and the command that it is running?")
        GuardedButton("Stop", role: .destructive) { form.stop() }.disabled(!form.canStop)
    }
}
