// The navigation stack that both apps share.

import SwiftUI
import WristpassKit

struct RootView: View {
    @Bindable var model: AppModel
    @Environment(\.scenePhase) private var scenePhase

    var body: some View {
        NavigationStack(path: $model.path) {
            InboxView(model: model)
                .navigationDestination(for: Route.self) { screen(for: $0) }
        }
        .environment(model.tapGuard)
        .sensoryFeedback(trigger: model.haptic) { _, haptic in
            haptic?.isConfirmation == true ? .success : .error
        }
        .onChange(of: scenePhase, initial: true) {
            model.setOnScreen(scenePhase != .background)
            model.setInFront(scenePhase == .active)
        }
    }

    @ViewBuilder
    private func screen(for route: Route) -> some View {
        switch route {
        case .card(let key):
            // The id keeps a half-filled form from passing to another request.
            RequestView(model: model, key: key).id(key)
        case .sessions:
            SessionsView(model: model)
        case .session(let id):
            SessionView(model: model, id: id).id(id)
        case .computers:
            ComputersView(model: model)
        case .computer(let host):
            if let pairing = model.pairings.first(where: { $0.id == host }) {
                ComputerView(model: model, pairing: pairing)
            }
        case .unpair(let host):
            if let pairing = model.pairings.first(where: { $0.id == host }) {
                UnpairView(model: model, pairing: pairing)
            }
        case .scanner:
            #if os(iOS)
            ScannerView(model: model)
            #else
            PairingPrompt(model: model)
            #endif
        }
    }
}
