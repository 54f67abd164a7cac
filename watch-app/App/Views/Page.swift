// The scrolling screen of a request or a session. It brings each new outcome into view, and speaks it.

import Accessibility
import SwiftUI
import WristpassKit

/// The coordinate space of a page's content, which scrolls with it.
let pageSpace = "page"

/// The id of the view that shows a page's outcome.
struct OutcomeAnchor: Hashable {}

struct Page<Content: View>: View {
    let outcome: Outcome?
    @ViewBuilder let content: (ScrollViewProxy) -> Content

    var body: some View {
        ScrollViewReader { scroller in
            ScrollView {
                VStack(alignment: .leading, spacing: 12) { content(scroller) }
                    .frame(maxWidth: .infinity, alignment: .leading)
                    .scenePadding()
                    .coordinateSpace(.named(pageSpace))
            }
            .onChange(of: outcome) {
                guard let outcome else { return }
                scroller.scrollTo(OutcomeAnchor())
                AccessibilityNotification.Announcement(outcome.headline).post()
            }
        }
    }
}
