// Acts on a banner's button. The relay writes the push, so it could skip the extension and put
// harmless words and an Allow button over any request. The handler therefore opens the sealed
// banner itself, and signs only if that is what was on the screen.

import Foundation

@MainActor
struct ActionHandler {
    private static let tooSoon = UserError(
        "The notification appeared just as you tapped. Open Wristpass to read it.")

    let device: Device
    let outbox: Outbox
    let keptReplies: KeptReplies
    let access: RelayAccess

    /// Returns once the host has confirmed, or a notification has said that it hasn't.
    func answer(_ choice: ChoiceID, text: String?, on shown: ShownBanner) async {
        // Only verified words may name the request in a report.
        var verified: Tap.Subject?
        do {
            let (key, banner, channel) = try verify(shown, offers: choice)
            let subject = Tap.Subject(banner, for: key, computer: channel.distinctName)
            verified = subject
            if shown.hasJustAppeared { throw Self.tooSoon }
            if await channel.hasExpired(key, at: banner.expiresAt, over: access) {
                let what = choice == .reply ? "notice" : "request"
                throw UserError("This \(what) has expired. Answer it at the terminal.")
            }
            try outbox.submit(Response(choice, text: text), to: subject, via: .banner)
            await outbox.waitUntilReported(key)
        } catch {
            var problem = error.localizedDescription
            if let text = text?.unlessBlank, let key = shown.key {
                keptReplies.keep(text, for: key, origin: verified?.origin, refusal: problem)
                problem += " Your text is kept in Wristpass."
            }
            await report(problem, about: shown.key, named: verified?.name(via: .banner))
        }
    }

    func withdraw(on shown: ShownBanner) async {
        guard let key = shown.key else { return }
        do {
            if shown.hasJustAppeared { throw Self.tooSoon }
            try outbox.withdraw(key)
            await outbox.waitUntilReported(key)
        } catch {
            await report(error.localizedDescription, about: key)
        }
    }

    private func report(_ problem: String, about key: RequestKey?, named name: String? = nil) async
    {
        var report = Presentation(
            title: "Nothing was sent", subtitle: name ?? "", body: problem, urgency: .timeSensitive)
        var id = key?.description ?? "refused"
        // The earlier answer keeps its own report, and "Nothing was sent" may be untrue of it.
        if let earlier = key.flatMap({ outbox.taps[$0] }) {
            (report.title, report.subtitle) = ("Your earlier answer stands", earlier.name)
            id = "refused"
        }
        await device.notifications.postTwice(report, id: id)
    }

    private func verify(_ shown: ShownBanner, offers choice: ChoiceID) throws
        -> (RequestKey, Banner, HostChannel)
    {
        let unverified = UserError(
            "This notification could not be verified. Open Wristpass to see what is waiting.")
        guard let key = shown.push?.key, let sealed = shown.push?.banner else { throw unverified }
        let channel = try device.channel(to: key.host)
        guard let banner = try? channel.verify(channel.unsealBanner(sealed), about: key.request)
        else { throw unverified }
        // Bytes, because `==` on strings takes different spellings of a letter as the same.
        let onScreen = [shown.title, shown.subtitle, shown.body].map { Data($0.utf8) }
        guard onScreen == [banner.title, banner.subtitle, banner.body].map({ Data($0.utf8) }) else {
            throw UserError(
                "The notification did not show what \(channel.hostName) asked. "
                    + "Open Wristpass to read the real request.")
        }
        guard banner.offers(choice) else {
            throw UserError("This request has to be read in full. Open Wristpass to answer it.")
        }
        return (key, banner, channel)
    }
}
