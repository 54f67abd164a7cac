// Writing a reply to a notice, and what is kept of one that was not delivered.

import SwiftUI
import WristpassKit

struct ReplyView: View {
    @Bindable var form: CardForm
    let repliesToReuse: [UndeliveredReply]

    var body: some View {
        VStack(alignment: .leading, spacing: 10) {
            ForEach(repliesToReuse) { reply in
                KeptTextSummary(
                    headline: reply.outcome.headline, origin: reply.origin, text: reply.text)
                WideButton(title: "Use this text", color: .blue) { form.reuse(reply) }
            }
            DictationField(title: "Dictate or type a reply", text: $form.replyText)
            ProblemNote(problem: form.problem)
            WideButton(title: "Send", color: .green) { form.sendReply() }
                .disabled(!form.canSendReply)
        }
    }
}

struct UndeliveredReplyView: View {
    let model: AppModel
    let reply: UndeliveredReply
    /// False if the screen has said it already.
    let showsReason: Bool

    var body: some View {
        VStack(alignment: .leading, spacing: 10) {
            if showsReason {
                Note(
                    title: reply.outcome.headline, detail: reply.outcome.detail,
                    symbol: "exclamationmark.bubble", color: .orange)
            }
            Text(reply.text).privacySensitive()
            Text("This text is kept, and the session’s next notice offers it again.")
                .font(.caption).foregroundStyle(.secondary)
            KeptTextButtons(text: reply.text) { model.discard(reply) }
        }
    }
}
