// The apps' only controls. Each connects one of SwiftUI's to `TapGuard`, and
// `Tools/check_controls.py` refuses SwiftUI's own in any other file. None is a primary action, so
// Double Tap and the Return key press none.

import SwiftUI
import WristpassKit

struct GuardedButton<Content: View>: View {
    @Environment(TapGuard.self) private var tapGuard
    @Environment(\.isEnabled) private var isEnabled
    @State private var control = TapGuard.Control()
    @State private var ignoredTaps = 0
    private let role: ButtonRole?
    private let action: @MainActor () -> Void
    private let label: Content

    init(
        role: ButtonRole? = nil, action: @escaping @MainActor () -> Void,
        @ViewBuilder label: () -> Content
    ) {
        self.role = role
        self.action = action
        self.label = label()
    }

    init(_ title: String, role: ButtonRole? = nil, action: @escaping @MainActor () -> Void)
    where Content == Text {
        self.init(role: role, action: action) { Text(title) }
    }

    var body: some View {
        Button(role: role) {
            if !tapGuard.tap(on: control, action) { ignoredTaps += 1 }
        } label: {
            label
        }
        .sensoryFeedback(trigger: ignoredTaps) { _, _ in .impact }
        .onChange(of: isEnabled, initial: true) { tapGuard.noteChange(of: control) }
        .onGeometryChange(for: CGRect.self) {
            // Scrolling a page is not moving. Outside of one, this is the frame on the screen.
            $0.frame(in: .named(pageSpace))
        } action: { frame in
            tapGuard.note(control, isAt: CGPoint(x: frame.midX, y: frame.midY))
        }
    }
}

/// A row that opens a screen.
struct GuardedLink<Content: View>: View {
    let model: AppModel
    let route: Route
    @ViewBuilder let label: Content

    var body: some View {
        GuardedButton {
            model.path.append(route)
        } label: {
            label
        }
        .tint(.primary)
    }
}

/// The keyboard, or the Watch's screen for entering text, uncovers controls as it goes.
struct GuardedTextField: View {
    let title: LocalizedStringKey
    @Binding var text: String
    /// Whether it grows with its text, where the system lets it.
    var isMultiline = false
    @Environment(TapGuard.self) private var tapGuard
    @FocusState private var isFocused: Bool

    var body: some View {
        field
            .focused($isFocused)
            .onChange(of: isFocused) { tapGuard.noteScreenChange() }
            .onSubmit { tapGuard.noteScreenChange() }
    }

    @ViewBuilder
    private var field: some View {
        if isMultiline {
            TextField(title, text: $text, axis: .vertical)
        } else {
            TextField(title, text: $text)
        }
    }
}

/// Its calendar covers controls, and uncovers them again.
struct GuardedDatePicker: View {
    let title: String
    @Binding var date: Date
    let components: DatePickerComponents
    @Environment(TapGuard.self) private var tapGuard

    var body: some View {
        DatePicker(selection: $date, displayedComponents: components) { Text(title) }
            .onChange(of: date) { tapGuard.noteScreenChange() }
            #if os(watchOS)
        // In a scroll view, its wheels get no height of their own.
        .frame(minHeight: 80)
            #endif
    }
}

extension View {
    /// The model knows when a sheet starts to close. This adds the end of its animation.
    func guardedSheet<Item: Identifiable>(
        item: Binding<Item?>, tapGuard: TapGuard,
        @ViewBuilder content: @escaping (Item) -> some View
    ) -> some View {
        sheet(
            item: item, onDismiss: { tapGuard.noteScreenChange() },
            content: { content($0).environment(tapGuard) })
    }
}
