// The person's own words, in a reply, a message or a note: writing them, and keeping those that were
// not delivered.

import SwiftUI
import WristpassKit

#if os(iOS)
import UIKit
#endif

struct DictationField: View {
    let title: LocalizedStringKey
    @Binding var text: String

    var body: some View {
        GuardedTextField(title: title, text: $text, isMultiline: true)
        #if os(watchOS)
        // The Watch's field may show only one line, and dictation should be read before it goes.
        if !text.isEmpty {
            Text(text).font(.footnote).privacySensitive()
        }
        #endif
    }
}

struct KeptTextSummary: View {
    let headline: String
    let origin: String?
    let text: String

    var body: some View {
        VStack(alignment: .leading, spacing: 2) {
            Note(title: headline, detail: nil, symbol: "exclamationmark.bubble", color: .orange)
            if let origin {
                OriginText(origin: origin)
            }
            Text(text).font(.footnote).lineLimit(3).privacySensitive()
        }
    }
}

/// Discarding takes a second tap, in another place than the first.
struct KeptTextButtons: View {
    let text: String
    let discard: @MainActor () -> Void
    /// Not a flag, since another text may take this one's place in the same view.
    @State private var textInQuestion: String?

    var body: some View {
        #if os(iOS)
        WideButton(title: "Copy the text", color: .blue) { UIPasteboard.general.string = text }
        #endif
        if textInQuestion == text {
            WideButton(title: "Keep the text", color: .gray) { textInQuestion = nil }
            WideButton(title: "Discard it for good", color: .red) {
                textInQuestion = nil
                discard()
            }
        } else {
            WideButton(title: "Discard the text…", color: .red) { textInQuestion = text }
        }
    }
}
