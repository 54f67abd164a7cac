// The notification service extension's logic: turns a push into what to show. Buttons and a
// request's words come only from a banner that a paired host signed. It calls the relay only to ask
// for the time, about a banner that looks expired.

import Foundation

public struct PushOpener: Sendable {
    private let device: Device
    private let sweeper: Sweeper
    private let access: RelayAccess

    public init(device: Device, network: any Transport = HTTPTransport(), timing: Timing = Timing())
    {
        self.device = device
        sweeper = Sweeper(device: device)
        access = RelayAccess(transport: network, timing: timing, clock: RelayClock(device: device))
    }

    /// `id` is the notification's, which for a request is its collapse id.
    public func open(_ push: Push?, id: String) async -> Presentation {
        if let host = push?.host, let sweep = push?.sweep, (try? device.channel(to: host)) != nil {
            sweeper.learn(sweep, of: host)
        }
        await sweeper.sweep(sparing: id)
        guard let push else { return .unverified }

        // A late push about an ended request would take the place of its live successor.
        if sweeper.hasEnded(push),
            var live = await device.notifications.delivered().first(where: { $0.id == id })?.push,
            live.key != push.key, !sweeper.hasEnded(live)
        {
            live.quiet = true
            return await presentation(of: live)
        }
        return await presentation(of: push)
    }

    private func presentation(of push: Push) async -> Presentation {
        if push.type == "test" {
            let body =
                canUseKeys
                ? "Notifications work on this device."
                : "Notifications arrive, but this device’s keys can’t be used, so requests won’t "
                    + "show in them. Unlock the device and test again, or pair again."
            return Presentation(title: "Wristpass", body: body)
        }
        var unverified = Presentation.unverified
        unverified.push = push
        guard ["request", "settled"].contains(push.type), let key = push.key,
            let channel = try? device.channel(to: key.host)
        else { return unverified }

        let over = { (words: String) in
            Presentation(
                title: channel.hostName, body: words, urgency: .quiet, push: push, host: key.host)
        }
        if sweeper.hasEnded(push) {
            return over(describeEnding(state: push.state, reason: push.reason))
        }
        guard let sealed = push.banner, let opened = try? channel.unsealBanner(sealed),
            let banner = try? channel.verify(opened, about: key.request)
        else { return unverified }
        if await channel.hasExpired(key, at: banner.expiresAt, over: access) {
            return over("Expired")
        }

        var kept = push
        kept.opened = device.kind == .watch || channel.pairing.includesWatch ? opened : nil
        let urgency: Presentation.Urgency = banner.kind == .notice ? .normal : .timeSensitive
        return Presentation(
            title: banner.title, subtitle: banner.subtitle, body: banner.body,
            buttons: BannerButtons(for: banner),
            urgency: push.quiet == true ? .quiet : urgency, push: kept, host: key.host)
    }

    /// Seals a message to this device and opens it, which takes all that opening a banner does.
    private var canUseKeys: Bool {
        guard let channel = try? device.channels().first else { return false }
        let own = channel.identity
        let key = RequestKey(
            host: channel.pairing.id, request: RequestID(truncating: .random(count: 16)))
        let sealed = try? Signed(CardText(card: ""), to: Address(toHostOf: key), by: own)
            .sealed(to: own.keys.publicKeys)
        return sealed.flatMap { try? Signed(unsealing: $0, as: own) } != nil
    }
}

extension BannerButtons {
    fileprivate init?(for banner: Banner) {
        if banner.offersAllow {
            self = banner.withoutReason == true ? .quickWithoutReason : .quick
        } else if banner.offersDeny {
            self = banner.withoutReason == true ? .reviewWithoutReason : .review
        } else if banner.offersReply {
            self = .reply
        } else {
            return nil
        }
    }
}
