// The small pieces that several screens use. Meaning never rests on colour alone: each has a symbol
// and words, and VoiceOver reads it as one.

import SwiftUI
import WristpassKit

struct Note: View {
    let title: String
    let detail: String?
    let symbol: String
    let color: Color

    var body: some View {
        VStack(alignment: .leading, spacing: 2) {
            Label(title, systemImage: symbol).font(.headline).foregroundStyle(color)
            if let detail {
                Text(detail).font(.footnote)
            }
        }
        .accessibilityElement(children: .combine)
    }
}

/// A notice's title has a symbol for its topic, so that a failed turn stands out from a finished one.
struct CardTitle: View {
    let card: Card

    var body: some View {
        switch card.topic {
        case nil: Text(card.title).font(.headline)
        case .finished: note("checkmark.circle", .green)
        case .failed: note("exclamationmark.octagon", .red)
        case .waiting: note("hourglass", .orange)
        case .other: note("info.circle", .primary)
        }
    }

    private func note(_ symbol: String, _ color: Color) -> Note {
        Note(title: card.title, detail: nil, symbol: symbol, color: color)
    }
}

/// Who asks. A session may be named by its first prompt, so this is as private as the request.
struct OriginText: View {
    let origin: String

    var body: some View {
        Text(origin).font(.caption).foregroundStyle(.secondary).privacySensitive()
    }
}

struct RiskNote: View {
    let risk: Card.Risk
    var reason: String?
    var namesRoutine = false

    var body: some View {
        switch risk {
        case .routine:
            if namesRoutine || reason != nil {
                Note(title: "Routine", detail: reason, symbol: "info.circle", color: .secondary)
            }
        case .caution:
            Note(
                title: "Caution", detail: reason, symbol: "exclamationmark.triangle", color: .orange
            )
        case .danger:
            Note(title: "Danger", detail: reason, symbol: "exclamationmark.octagon", color: .red)
        }
    }
}

struct OutcomeNote: View {
    let outcome: Outcome
    /// Nil if this device gave no answer.
    let status: TapStatus?

    var body: some View {
        switch status {
        case nil: note("clock", .secondary)
        case .sending, .accepted, .handedOver: note("paperplane", .secondary)
        case .notSent: note("wifi.slash", .orange)
        case .queued: note("iphone", .orange)
        case .withdrawn: note("arrow.uturn.backward", .secondary)
        case .maybeSent, .unconfirmed, .unknown: note("questionmark.circle", .orange)
        case .confirmed: note("checkmark.circle", .green)
        case .tooLate, .missed: note("xmark.circle", .red)
        }
    }

    private func note(_ symbol: String, _ color: Color) -> Note {
        Note(title: outcome.headline, detail: outcome.detail, symbol: symbol, color: color)
    }
}

struct EndTimeText: View {
    let time: Date?

    var body: some View {
        if let time {
            Text(time.formatted(date: .abbreviated, time: .shortened))
                .font(.caption).foregroundStyle(.secondary)
        }
    }
}

struct ResultNote: View {
    let result: ShownResult

    var body: some View {
        switch result.state {
        case .running: note("gearshape", .blue)
        case .done: note("checkmark.circle", .green)
        case .failed: note("exclamationmark.octagon", .red)
        case .stopped: note("stop.circle", .orange)
        case .background, .unknown: note("questionmark.circle", .secondary)
        }
    }

    private func note(_ symbol: String, _ color: Color) -> Note {
        Note(title: result.headline, detail: nil, symbol: symbol, color: color)
    }
}

struct CaptionedText: View {
    let caption: LocalizedStringKey
    let text: String
    let look: CardRow.Look

    var body: some View {
        VStack(alignment: .leading, spacing: 2) {
            Text(caption).font(.caption).foregroundStyle(.secondary)
            RowsView(rows: [CardRow](text, look: look))
        }
    }
}

struct ProblemNote: View {
    let problem: String?

    var body: some View {
        if let problem {
            Note(title: "That didn’t work", detail: problem, symbol: "xmark.circle", color: .red)
        }
    }
}

struct PairingPrompt: View {
    let model: AppModel

    var body: some View {
        #if os(iOS)
        GuardedLink(model: model, route: .scanner) { Text("Pair a computer") }
        #else
        Text("To pair, keep this open and scan the code with Wristpass on your iPhone.")
            .font(.footnote)
        #endif
    }
}
