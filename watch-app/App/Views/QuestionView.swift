// One question of a card, which may be a field of a form.

import SwiftUI
import WristpassKit

#if os(iOS)
import UIKit
#endif

struct QuestionView: View {
    @Bindable var form: CardForm
    let question: Card.Question
    let index: Int

    var body: some View {
        let field = form.card.field(index)
        VStack(alignment: .leading, spacing: 6) {
            if let problem = form.problem(with: index) {
                Note(title: problem, detail: nil, symbol: "exclamationmark.circle", color: .red)
            }
            caption(field?.isOptional == true ? "Optional" : question.header)
            RowsView(rows: [CardRow](field?.title ?? question.text, look: .prose))
            caption(field?.description)
            let takesSeveral = question.multiple && !question.options.isEmpty
            caption(field?.hint ?? (takesSeveral ? "Pick any that apply." : nil))
            ForEach(form.offeredOptions(of: index), id: \.self) { position in
                option(at: position)
            }
            if let field {
                FieldView(form: form, field: field, index: index)
            } else {
                GuardedTextField(
                    title: question.options.isEmpty ? "Your answer" : "Your own words",
                    text: $form[ownWords: index])
                caption(form.leavesOutWords(of: index) ? "Only the option will be sent." : nil)
            }
        }
    }

    @ViewBuilder
    private func caption(_ text: String?) -> some View {
        if let text {
            Text(text).font(.caption).foregroundStyle(.secondary)
        }
    }

    @ViewBuilder
    private func option(at position: Int) -> some View {
        let option = question.options[position]
        let preview = form.layout.preview(ofOption: position, of: index)
        TickButton(
            title: option.label, detail: option.description, isExclusive: !question.multiple,
            isTicked: form.isPicked(position, of: index)
        ) { form.toggle(position, of: index) }
        if !preview.isEmpty {
            GuardedButton {
                form.toggle(position, of: index)
            } label: {
                RowsView(rows: preview).contentShape(Rectangle())
            }
            .buttonStyle(.plain)
        }
    }
}

/// Where a field's value is typed or picked. A choice has only its options.
private struct FieldView: View {
    @Bindable var form: CardForm
    let field: Field
    let index: Int

    var body: some View {
        if field.hasPicker {
            pickers
        } else if field.type != .choice {
            GuardedTextField(title: "Your answer", text: $form[ownWords: index])
                .textInputAutocapitalization(field.isVerbatim ? .never : nil)
                .autocorrectionDisabled(field.isVerbatim)
                #if os(iOS)
            .keyboardType(keyboard)
                #endif
        }
    }

    /// A picker can't be blank, so it shows only once there is a date.
    @ViewBuilder
    private var pickers: some View {
        if form[ownWords: index].isEmpty {
            WideButton(title: "Choose a date", color: .blue) { form[date: index] = .now }
        } else {
            GuardedDatePicker(title: "Date", date: $form[date: index], components: .date)
            // A Watch's picker shows a date or a time, never both.
            if field.type == .dateTime {
                GuardedDatePicker(
                    title: "Time", date: $form[date: index], components: .hourAndMinute)
            }
            if field.isOptional {
                WideButton(title: "Leave empty", color: .gray) { form[ownWords: index] = "" }
            }
        }
    }

    #if os(iOS)
    private var keyboard: UIKeyboardType {
        switch field.type {
        // The number pads have no minus, and no key that closes them.
        case .integer, .number: .numbersAndPunctuation
        case .email: .emailAddress
        case .uri: .URL
        default: .default
        }
    }
    #endif
}
