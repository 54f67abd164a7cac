// Draws a card's rows. It measures how many monospaced characters fit its width, and the rows wrap
// themselves to that. No line is limited, so a wrong measure can cost looks but never hides text.

import SwiftUI
import WristpassKit

struct RowsView: View {
    /// Up to this many are laid out at once, so that the buttons below a short card stay still.
    private static let mostEagerRows = 20
    private static let ruler = "0000000000"

    let rows: [CardRow]
    // About a Watch's, until they are measured.
    @State private var width: CGFloat = 160
    @State private var columnWidth: CGFloat = 8

    var body: some View {
        if !rows.isEmpty {
            stack
                .frame(minWidth: 0, maxWidth: .infinity, alignment: .leading)
                .onGeometryChange(for: CGFloat.self, of: { $0.size.width }, action: { width = $0 })
                .background { hiddenRuler }
                .privacySensitive()
        }
    }

    @ViewBuilder
    private var stack: some View {
        if rows.count > Self.mostEagerRows {
            LazyVStack(alignment: .leading, spacing: 0) { rowViews }
        } else {
            VStack(alignment: .leading, spacing: 0) { rowViews }
        }
    }

    private var rowViews: some View {
        // A point is spared for rounding.
        let columns = Int(max(width - 1, 0) / max(columnWidth, 1))
        return ForEach(rows.indices, id: \.self) { index in
            RowView(row: rows[index], columns: columns, columnWidth: columnWidth)
                .padding(.top, index > 0 && rows[index].startsBlock ? 8 : 0)
        }
    }

    private var hiddenRuler: some View {
        Text(Self.ruler).font(.code).fixedSize().hidden()
            .onGeometryChange(for: CGFloat.self) {
                $0.size.width
            } action: {
                columnWidth = $0 / CGFloat(Self.ruler.count)
            }
    }
}

private struct RowView: View {
    let row: CardRow
    let columns: Int
    let columnWidth: CGFloat

    var body: some View {
        let margins = row.margins(columns: columns)
        HStack(alignment: .firstTextBaseline, spacing: 0) {
            if let marker = row.marker {
                Text(marker).fixedSize().frame(width: points(margins.marker), alignment: .leading)
            }
            if row.look == .rule {
                // In a horizontal stack a divider would stand upright.
                VStack { Divider() }
            } else if row.scrollsSideways(columns: columns) {
                VStack(alignment: .leading, spacing: 2) {
                    Text("Scroll sideways for the rest").font(.caption).foregroundStyle(.secondary)
                    ScrollView(.horizontal) { text }
                }
            } else {
                text
            }
        }
        .padding(.leading, points(margins.quote + margins.indent))
        .background(alignment: .leading) {
            if margins.quote > 0 {
                Rectangle().frame(width: 2).foregroundStyle(Color.gray)
            }
        }
    }

    private var text: some View {
        Text(AttributedString(spans: row.text(columns: columns), look: row.look))
            .fixedSize(horizontal: false, vertical: true)
            .frame(maxWidth: .infinity, alignment: .leading)
            .background(row.look.shade)
            .accessibilityLabel(row.spoken)
            .accessibilityAddTraits(row.look.isHeading ? .isHeader : [])
            .speechAlwaysIncludesPunctuation(row.look.isMonospaced)
    }

    private func points(_ columns: Int) -> CGFloat { CGFloat(columns) * columnWidth }
}
