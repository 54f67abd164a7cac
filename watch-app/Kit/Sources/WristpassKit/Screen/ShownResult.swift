// What became of a call after it was allowed, and the words that went with an answer.

import Foundation

public struct ShownResult: Equatable, Sendable {
    /// `unknown` also stands for a call that had started, and that no current session runs.
    public let state: CallResult.State
    /// "Failed, with exit code 1".
    public let headline: String
    public let lastLines: String?

    init(_ result: CallResult, stillRuns: Bool) {
        let words =
            switch result.state {
            case .running: stillRuns ? "Running" : "Started, and not known to have ended"
            case .done: "Done"
            case .failed: "Failed"
            case .stopped: "Stopped"
            case .background: "Went on in the background"
            case .unknown: "The result is not known"
            }
        state = result.state == .running && !stillRuns ? .unknown : result.state
        headline = result.exitCode.map { "\(words), with exit code \($0)" } ?? words
        // Trimming would take the first line's indent.
        lastLines = result.lastLines?.unlessBlank == nil ? nil : result.lastLines
    }
}

extension AppModel {
    public func result(of key: RequestKey) -> ShownResult? {
        guard let result = entry(key)?.receipt?.result else { return nil }
        // Only a running call looks at the sessions, so that the history is not drawn every second.
        let stillRuns = result.state == .running && sessions.contains { $0.runsCall(of: key) }
        return ShownResult(result, stillRuns: stillRuns)
    }

    /// What this device picked or wrote for a card's questions, while that may be the answer that
    /// counts, or the reply that a notice's agent got.
    public func answer(on key: RequestKey) -> String? {
        guard let tap = outbox.taps[key] else { return nil }
        if tap.isReply { return tap.status.isConfirmed ? tap.response.text : nil }
        guard let questions = entry(key)?.card?.questions, let picks = finalPicks(on: key) else {
            return nil
        }
        var answers: [String] = []
        for (question, pick) in zip(questions, picks) {
            let picked = question.options.indices.filter { pick.options.contains($0) }
            var words = picked.map { question.options[$0].label }
            if let text = pick.text { words.append(text) }
            answers.append(words.joined(separator: ", "))
        }
        return answers.joined(separator: " · ").unlessBlank
    }

    /// What this device sent with its Allow.
    public func note(on key: RequestKey) -> String? { outbox.taps[key]?.note }

    /// What this device sent with its Deny or Stop.
    public func reason(on key: RequestKey) -> String? { outbox.taps[key]?.reason }
}
