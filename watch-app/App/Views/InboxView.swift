// The inbox. It has no buttons that answer: rows move as requests come and go.

import SwiftUI
import WristpassKit

struct InboxView: View {
    let model: AppModel

    var body: some View {
        List {
            GlanceRow(model: model)
            ForEach(model.warnings) { warning in
                Note(
                    title: warning.title, detail: warning.remedy,
                    symbol: "exclamationmark.triangle",
                    color: .orange)
            }
            if model.canLeaveNotificationsOff {
                GuardedButton("Leave them off") { model.leaveNotificationsOff() }
            }
            ForEach(model.overdueUnpairings) { OverdueUnpairingView(model: model, unpairing: $0) }
            ForEach(model.answersWithoutCard) { row($0) }
            if model.emptyInbox == .unpaired {
                Note(
                    title: "Not paired yet", detail: "Run “wristpass pair” on your computer.",
                    symbol: "qrcode", color: .primary)
                PairingPrompt(model: model)
            }
            waiting
            undelivered
            notices
            recent
            if !model.pairings.isEmpty {
                Section {
                    GuardedLink(model: model, route: .computers) { Text("Computers") }
                }
            }
        }
        .navigationTitle("Wristpass")
        .refreshable { [model] in await model.catchUp() }
    }

    private var waiting: some View {
        ForEach(model.waitingSessions) { session in
            Section {
                ForEach(session.entries) { row($0, showsOrigin: false) }
            } header: {
                OriginText(origin: model.origin(of: session.entries[0]))
            }
        }
    }

    @ViewBuilder
    private var undelivered: some View {
        if !model.undeliveredReplies.isEmpty || !model.undeliveredMessages.isEmpty
            || !model.unsentMessages.isEmpty
        {
            Section {
                ForEach(model.undeliveredReplies) { reply in
                    GuardedLink(model: model, route: .card(reply.id.request)) {
                        KeptTextSummary(
                            headline: reply.outcome.headline, origin: reply.origin, text: reply.text
                        )
                    }
                }
                ForEach(model.undeliveredMessages) { message in
                    GuardedLink(model: model, route: .session(message.session)) {
                        KeptTextSummary(
                            headline: message.outcome.headline, origin: message.origin,
                            text: message.text ?? "")
                    }
                }
                ForEach(model.unsentMessages) { message in
                    GuardedLink(model: model, route: .session(message.id)) {
                        KeptTextSummary(
                            headline: "Not sent", origin: message.origin, text: message.text)
                    }
                }
            } header: {
                Text("Your messages")
            }
        }
    }

    @ViewBuilder
    private var notices: some View {
        if !model.notices.isEmpty {
            Section {
                ForEach(model.notices) { row($0) }
                GuardedButton("Dismiss all") { Task { await model.dismissAllNotices() } }
            } header: {
                Text("Notices")
            }
        }
    }

    @ViewBuilder
    private var recent: some View {
        if !model.recent.isEmpty {
            Section {
                ForEach(model.recent) { row($0) }
                GuardedButton("Clear the history", role: .destructive) { model.clearHistory() }
            } header: {
                Text("Recent")
            }
        }
    }

    private func row(_ answer: PendingAnswer) -> some View {
        GuardedLink(model: model, route: .card(answer.id)) {
            VStack(alignment: .leading, spacing: 2) {
                PendingAnswerSummary(answer: answer)
                Text(answer.status.headline).font(.caption)
            }
        }
    }

    private func row(_ entry: InboxEntry, showsOrigin: Bool = true) -> some View {
        GuardedLink(model: model, route: .card(entry.id)) {
            VStack(alignment: .leading, spacing: 2) {
                switch entry.content {
                case .card(let verified): CardTitle(card: verified.card)
                case .loading: ProgressView("Fetching a request…")
                case .unavailable: Text("A request that can’t be shown").font(.headline)
                }
                if showsOrigin {
                    OriginText(origin: model.origin(of: entry))
                }
                if let card = entry.card {
                    Text(card.preview).font(.footnote.monospaced()).lineLimit(2).privacySensitive()
                }
                if let outcome = model.outcome(of: entry.id) {
                    Text(outcome.headline).font(.caption)
                } else if let card = entry.card {
                    RiskNote(risk: card.risk)
                }
                EndTimeText(time: entry.endedAt)
                if let answer = model.answer(on: entry.id) {
                    Text("Your answer: " + answer).font(.footnote).lineLimit(2).privacySensitive()
                }
                if let reason = model.reason(on: entry.id) {
                    Text("Your reason: " + reason).font(.footnote).lineLimit(2).privacySensitive()
                }
                if let result = model.result(of: entry.id) {
                    ResultNote(result: result)
                }
            }
        }
    }
}
