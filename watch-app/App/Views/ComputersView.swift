// The paired hosts: testing notifications, and unpairing.

import SwiftUI
import WristpassKit

struct ComputersView: View {
    let model: AppModel

    var body: some View {
        List {
            ForEach(model.pairings) { pairing in
                GuardedLink(model: model, route: .computer(pairing.id)) {
                    let isRevoked = model.hasRevokedThisDevice(pairing.id)
                    Note(
                        title: model.name(of: pairing),
                        detail: isRevoked ? "It has revoked this device" : pairing.relay.name,
                        symbol: "laptopcomputer", color: isRevoked ? .orange : .primary)
                }
            }
            PairingPrompt(model: model)
        }
        .navigationTitle("Computers")
    }
}

struct ComputerView: View {
    let model: AppModel
    let pairing: Pairing
    @State private var isTesting = false
    @State private var problem: String?

    var body: some View {
        List {
            Note(
                title: "Paired as “\(pairing.deviceName)”", detail: pairing.relay.description,
                symbol: "link", color: .primary)
            if let report = model.lastPush(through: pairing) {
                PushNote(report: report)
            } else {
                ProgressView("Asking the relay about its last push…")
            }
            GuardedButton("Send a test notification") { Task { await sendTest() } }
                .disabled(isTesting)
            GuardedButton("Unpair…", role: .destructive) { model.path.append(.unpair(pairing.id)) }
            ProblemNote(problem: problem)
        }
        .navigationTitle(model.name(of: pairing))
        .task { await model.checkLastPush(through: pairing) }
    }

    private func sendTest() async {
        (problem, isTesting) = (nil, true)
        defer { isTesting = false }
        do {
            try await model.sendTestPush(through: pairing)
        } catch {
            problem = error.localizedDescription
        }
    }
}

private struct PushNote: View {
    let report: PushReport

    var body: some View {
        switch report.result {
        case .accepted: note("checkmark.circle", .green)
        case .failed: note("xmark.circle", .red)
        case .unknown: note("questionmark.circle", .secondary)
        }
    }

    private func note(_ symbol: String, _ color: Color) -> Note {
        Note(title: report.headline, detail: report.detail, symbol: symbol, color: color)
    }
}

/// A screen, because the buttons of the system's dialog could not be guarded.
struct UnpairView: View {
    let model: AppModel
    let pairing: Pairing
    @State private var problem: String?

    var body: some View {
        List {
            Note(
                title: model.name(of: pairing),
                detail: "Its requests will no longer come here, and its history will be deleted.",
                symbol: "laptopcomputer", color: .primary)
            if let loss = model.lossByUnpairing(pairing.id) {
                Note(
                    title: "Not everything has arrived", detail: loss,
                    symbol: "exclamationmark.triangle", color: .orange)
            }
            if pairing.includesWatch {
                GuardedButton("Unpair iPhone and Watch", role: .destructive) {
                    unpair(withWatch: true)
                }
            }
            GuardedButton("Unpair this device", role: .destructive) { unpair(withWatch: false) }
            ProblemNote(problem: problem)
        }
        .navigationTitle("Unpair?")
    }

    private func unpair(withWatch: Bool) {
        Task {
            do {
                try await model.unpair(pairing.id, withWatch: withWatch)
            } catch {
                problem = error.localizedDescription
            }
        }
    }
}

struct OverdueUnpairingView: View {
    let model: AppModel
    let unpairing: OverdueUnpairing
    @State private var problem: String?

    var body: some View {
        Note(
            title: "\(unpairing.hostName) may still list this device",
            detail: "Wristpass keeps trying to tell its relay. \(unpairing.reason)",
            symbol: "exclamationmark.triangle", color: .orange)
        GuardedButton("Stop trying", role: .destructive) {
            do { try model.stopTrying(unpairing) } catch { problem = error.localizedDescription }
        }
        ProblemNote(problem: problem)
    }
}
