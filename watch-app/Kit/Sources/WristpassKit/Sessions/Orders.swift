// This device's messages and stops. Each is on disk before any of it leaves. A message stays there
// until its receipt says that it was delivered, the person discards it or sends it again, or a month
// has passed.

import Foundation
import Observation

@MainActor @Observable
final class Orders {
    private var orders: [RequestID: SentOrder] = [:]
    @ObservationIgnored private var deliveries: [RequestID: Task<Void, Never>] = [:]
    private let device: Device
    private let access: RelayAccess
    private let background: any BackgroundTime
    private let haptics: Haptics
    private let files: JSONFolder<SentOrder>

    init(device: Device, access: RelayAccess, background: any BackgroundTime, haptics: Haptics) {
        self.device = device
        self.access = access
        self.background = background
        self.haptics = haptics
        files = JSONFolder(folder: device.folder.appendingPathComponent("orders"))
    }

    var newestFirst: [SentOrder] { orders.values.sorted { $0.date > $1.date } }

    func load() {
        for var order in files.all() where orders[order.id] == nil {
            if order.status.isOnItsWay { order.status = .unconfirmed }
            orders[order.id] = order
        }
        for order in orders.values where order.isTooOldToKeep { remove(order.id) }
    }

    /// Signs, saves and starts to send. What was said of the session's earlier orders goes, unless it
    /// keeps a text or is still awaited.
    func give(_ order: Order, to session: ListedSession) throws {
        let channel = try device.channel(to: session.id.host)
        let sent = try SentOrder(order, to: session, over: channel)
        try files.put(sent, as: sent.id.description)
        for earlier in orders.values where earlier.session == session.id {
            if !earlier.isUndelivered, !earlier.status.awaitsReceipt { remove(earlier.id) }
        }
        orders[sent.id] = sent
        deliver(sent, over: channel, isNew: true)
    }

    /// Goes on with what earlier runs of the app left without a receipt.
    func resume() {
        for order in orders.values where order.mayGetReceipt && deliveries[order.id] == nil {
            guard let channel = try? device.channel(to: order.session.host) else { continue }
            deliver(order, over: channel, isNew: false)
        }
    }

    func remove(_ id: RequestID) {
        deliveries.removeValue(forKey: id)?.cancel()
        orders[id] = nil
        try? files.remove(id.description)
    }

    func forget(_ host: HostID) {
        for order in orders.values where order.session.host == host { remove(order.id) }
    }

    func stop() {
        for delivery in deliveries.values { delivery.cancel() }
    }

    private func deliver(_ order: SentOrder, over channel: HostChannel, isNew: Bool) {
        let id = order.id
        let delivery = OrderDelivery(
            order: order, channel: channel, access: access,
            noteAccepted: { self.noteAccepted(id) },
            noteRefused: { self.record(.refused($0), for: id) })
        let endBackgroundTime = background.begin()
        let patience = Task {
            defer { endBackgroundTime() }
            try await Task.sleep(for: access.timing.orderReceipt)
            noteOverdue(id)
        }
        deliveries[id] = Task {
            defer { patience.cancel() }
            let status = try? await delivery.run(isNew: isNew)
            guard !Task.isCancelled else { return }
            deliveries[id] = nil
            if let status { record(status, for: id) } else { noteOverdue(id) }
        }
    }

    private func noteAccepted(_ id: RequestID) {
        switch orders[id]?.status {
        case .sending?: record(.accepted, for: id)
        case .refused?: record(.unconfirmed, for: id)
        default: break
        }
    }

    private func noteOverdue(_ id: RequestID) {
        if orders[id]?.status.isOnItsWay == true { record(.unconfirmed, for: id) }
    }

    private func record(_ status: SentOrder.Status, for id: RequestID) {
        guard var order = orders[id], order.status != status else { return }
        order.status = status
        orders[id] = order
        if !status.isOnItsWay { haptics.play(isConfirmation: status.isDelivered) }
        // If this fails, the next launch only asks the relay again.
        if status.isDelivered {
            try? files.remove(id.description)
        } else {
            try? files.put(order, as: id.description)
        }
    }
}
