// One request: its card, what became of it, and the choices. The choices come last, so the way to
// them leads through the whole request.

import SwiftUI
import WristpassKit

struct RequestView: View {
    let model: AppModel
    let key: RequestKey

    var body: some View {
        Page(outcome: model.outcome(of: key)) { scroller in
            if let entry = model.entry(key) {
                content(of: entry, scroller: scroller)
            } else if let reason = model.whyMissing(key) {
                Note(title: "No card", detail: reason, symbol: "tray", color: .secondary)
            } else {
                ProgressView("Checking…")
            }
            ownAnswer
            waysOn
        }
    }

    @ViewBuilder
    private var ownAnswer: some View {
        let outcome = model.outcome(of: key)
        if let answer = model.pendingAnswer(to: key) {
            PendingAnswerSummary(answer: answer)
        }
        if let outcome {
            OutcomeNote(outcome: outcome, status: model.status(of: key)).id(OutcomeAnchor())
        }
        EndTimeText(time: model.entry(key)?.endedAt)
        if let answer = model.answer(on: key) {
            CaptionedText(caption: "Your answer", text: answer, look: .prose)
        }
        if let reason = model.reason(on: key) {
            CaptionedText(caption: "Your reason", text: reason, look: .prose)
        }
        if let note = model.note(on: key) {
            CaptionedText(caption: "Your note", text: note, look: .prose)
        }
        CallResultView(model: model, key: key)
        PendingAnswerButtons(model: model, key: key)
        ForEach(model.undeliveredReplies(to: key)) { reply in
            UndeliveredReplyView(model: model, reply: reply, showsReason: reply.outcome != outcome)
        }
    }

    @ViewBuilder
    private var waysOn: some View {
        if model.notices.contains(where: { $0.id == key }) {
            WideButton(title: "Dismiss", color: .gray) { Task { await model.dismissNotice(key) } }
        }
        if let next = model.nextWaiting(after: key) {
            WideButton(title: "Next: \(next.card?.title ?? "")", color: .blue) {
                model.path = [.card(next.id)]
            }
        }
        SessionButton(model: model, key: key)
    }

    @ViewBuilder
    private func content(of entry: InboxEntry, scroller: ScrollViewProxy) -> some View {
        switch entry.content {
        case .loading:
            if let reason = model.whyOffline(entry.id.host) {
                Note(title: "Offline", detail: reason, symbol: "wifi.slash", color: .orange)
            } else {
                ProgressView("Fetching the card…")
            }
        case .unavailable(let reason):
            Note(title: "No card", detail: reason, symbol: "xmark.octagon", color: .red)
        case .card(let verified):
            if let reason = model.whyAskedAgain(entry) {
                Note(
                    title: "The last answer was not accepted", detail: reason,
                    symbol: "arrow.counterclockwise", color: .orange)
            }
            CardView(
                form: model.form(for: verified), canAnswer: model.canAnswer(entry),
                repliesToReuse: model.repliesToReuse(on: key), scroller: scroller)
        }
    }
}

/// A view of its own, as the next one is, so that the card is not drawn again with every report.
private struct CallResultView: View {
    let model: AppModel
    let key: RequestKey

    var body: some View {
        if let result = model.result(of: key) {
            ResultNote(result: result)
            if let lines = result.lastLines {
                CaptionedText(caption: "Its last lines", text: lines, look: .code)
            }
        }
    }
}

private struct SessionButton: View {
    let model: AppModel
    let key: RequestKey

    var body: some View {
        if let session = model.session(of: key) {
            WideButton(title: "Its session", color: .gray) {
                model.path = [.sessions, .session(session.id)]
            }
        }
    }
}
