// An iPhone and its Watch for the end-to-end tests in `tests/external/swift/`, over real HTTP. It
// reads one command a line, as JSON, and answers each with all that the device then shows. Its
// argument is a folder for what the devices save.

import Doubles
import Foundation

@testable import WristpassKit

enum Command: Decodable {
    case pair(link: String, withWatch: Bool)
    /// Confirms the link, and returns without waiting for the computer.
    case startJoining(link: String)
    case cancelPairing
    case pushToken(bytes: [UInt8])
    /// A payload as APNs got it, by way of the extension.
    case push(id: String, payload: String)
    /// A payload without `mutable-content`, which the system shows as the relay wrote it.
    case rawPush(id: String, payload: String)
    case press(id: String, action: String, text: String?)
    /// Answers the oldest waiting card. `picks` has an option for each question.
    case choose(choice: String, picks: [Int]?, secondStep: Bool?, note: String?)
    /// Picks an option or types words for one question of the oldest waiting card.
    case fillIn(question: Int, option: Int?, words: String?)
    /// Replies on the first notice's card. Without `text`, it sends the text kept for that session.
    case reply(text: String?)
    /// Sends the first session a message.
    case message(text: String)
    /// Stops the first session.
    case stop
    /// Withdraws the unsent answer whose request has this text, or with `deny`, changes it.
    case takeBack(preview: String, deny: Bool)
    case connect(network: Bool, radio: Bool)
    /// The system takes what this device has queued to the other one.
    case deliverQueued
    /// Has the effect of setting the device's clock forward since the relay last gave the time.
    case setClockForward(seconds: Double)
    /// Brings the app to the screen.
    case open
    /// Ends the app, which keeps only what it had saved.
    case quit
    case catchUp
    case checkLastPush
    case look
    case unpair(withWatch: Bool)
}

struct Line: Decodable {
    let onWatch: Bool
    let command: Command
}

/// On Linux, URLSession can deadlock when a task is cancelled just as its reply comes. So here a
/// cancelled exchange is left to run to its end, and only the wait for it stops.
struct UncancelledHTTP: Transport {
    private let http = HTTPTransport()

    func send(_ request: RelayRequest, onProgress: @escaping ProgressHandler) async throws
        -> RelayResponse
    {
        let (results, sink) = AsyncStream.makeStream(of: Result<RelayResponse, any Error>.self)
        let exchange = Task { try await http.send(request, onProgress: onProgress) }
        Task { _ = sink.yield(await exchange.result) }
        for await result in results { return try result.get() }
        throw CancellationError()
    }
}

@main @MainActor
struct Driver {
    /// About a Watch's width.
    private static let columns = 20

    static func main() async throws {
        var timing = Timing()
        // The host on a busy test machine can be very slow.
        timing.receipt = .seconds(60)
        timing.orderReceipt = .seconds(60)
        // A test of a stall must pass by the second try, and not by outwaiting the first.
        timing.drop = .seconds(600)
        let storage = URL(fileURLWithPath: CommandLine.arguments[1])
        let phone = Gadget(.phone, transport: UncancelledHTTP(), timing: timing, in: storage)
        let watch = Gadget(.watch, transport: UncancelledHTTP(), timing: timing, in: storage)
        phone.link(with: watch)
        while let text = await nextLine() {
            let line = try JSONDecoder().decode(Line.self, from: Data(text.utf8))
            let gadget = line.onWatch ? watch : phone
            try await run(line.command, on: gadget)
            let reply = try JSONSerialization.data(withJSONObject: state(of: gadget))
            try FileHandle.standardOutput.write(contentsOf: reply + Data("\n".utf8))
        }
    }

    /// On a thread of its own, since tasks have only one for each core.
    private static func nextLine() async -> String? {
        await withCheckedContinuation { line in
            DispatchQueue.global().async { line.resume(returning: readLine()) }
        }
    }

    private static func run(_ command: Command, on gadget: Gadget) async throws {
        let model = gadget.model
        switch command {
        case .pair(let link, let withWatch):
            model.beginPairing(link: link)
            await model.pairingFlow?.check()
            if withWatch { await model.pairingFlow?.findWatch() }
            await model.pairingFlow?.join()
        case .startJoining(let link):
            model.beginPairing(link: link)
            await model.pairingFlow?.check()
            Task { await model.pairingFlow?.join() }
        case .cancelPairing:
            model.pairingFlow = nil
        case .pushToken(let bytes):
            await model.received(pushToken: Data(bytes), environment: .sandbox)
        case .push(let id, let payload):
            await gadget.receive(Push(userInfo: try userInfo(payload)), id: id)
        case .rawPush(let id, let payload):
            let userInfo = try userInfo(payload)
            let aps = userInfo["aps"] as? [String: Any]
            let alert = aps?["alert"] as? [String: String]
            var shown = Presentation.unverified
            shown.title = alert?["title"] ?? ""
            shown.subtitle = alert?["subtitle"] ?? ""
            shown.body = alert?["body"] ?? ""
            shown.buttons = (aps?["category"] as? String).flatMap(BannerButtons.init)
            shown.push = Push(userInfo: userInfo)
            gadget.screen.post(shown, id: id, after: nil)
        case .press(let id, let name, let text):
            let buttons = gadget.screen.showing.value[id]?.buttons?.actions
            guard let action = buttons?.first(where: { $0.rawValue == name }),
                let banner = gadget.screen.delivered().first(where: { $0.id == id })
            else { throw UserError("No such button is on the screen.") }
            await gadget.press(action, on: banner, text: text)
        case .choose(let id, let picks, let secondStep, let note):
            guard case .card(let verified) = model.waiting.first?.content,
                let choice = verified.card.choices.first(where: { $0.id.rawValue == id })
            else { throw UserError("No waiting card has that choice.") }
            let form = model.form(for: verified)
            for (question, option) in (picks ?? []).enumerated() {
                form.toggle(option, of: question)
            }
            if let note { form.note = note }
            form.choose(choice)
            form.acknowledged = secondStep == true
            form.confirm()
        case .fillIn(let question, let option, let words):
            guard case .card(let verified) = model.waiting.first?.content else {
                throw UserError("No card is waiting.")
            }
            let form = model.form(for: verified)
            if let option { form.toggle(option, of: question) }
            if let words { form[ownWords: question] = words }
        case .reply(let text):
            guard case .card(let verified) = model.notices.first?.content else {
                throw UserError("There is no notice.")
            }
            let form = model.form(for: verified)
            if let text {
                form.replyText = text
            } else {
                for kept in model.repliesToReuse(on: verified.key) { form.reuse(kept) }
            }
            form.sendReply()
        case .message(let text):
            let form = try formOfFirstSession(in: model, at: .message)
            form.text = text
            form.send()
        case .stop:
            try formOfFirstSession(in: model, at: .stop).stop()
        case .checkLastPush:
            for pairing in model.pairings { await model.checkLastPush(through: pairing) }
        case .takeBack(let preview, let deny):
            guard let answer = model.answersWithoutCard.first(where: { $0.preview == preview })
            else { throw UserError("No such answer is listed.") }
            try deny ? model.denyInstead(answer.id) : model.withdrawAnswer(to: answer.id)
        case .setClockForward(let seconds):
            for pairing in model.pairings {
                model.access.clock.learn(.now + seconds, from: pairing.relay)
            }
        case .connect(let network, let radio):
            gadget.network.isUp.value = network
            gadget.radio.inRange.value = radio
        case .deliverQueued:
            await gadget.deliverQueued()
        case .open:
            model.setOnScreen(true)
            model.setInFront(true)
        case .quit:
            gadget.relaunch()
        case .catchUp:
            await model.catchUp()
        case .look:
            break
        case .unpair(let withWatch):
            for pairing in model.pairings {
                try await model.unpair(pairing.id, withWatch: withWatch)
            }
        }
    }

    private static func formOfFirstSession(in model: AppModel, at step: SessionForm.Step) throws
        -> SessionForm
    {
        guard let session = model.sessions.first else { throw UserError("No session is listed.") }
        let form = SessionForm(for: session.id, in: model)
        form.step = step
        if let obstacle = form.obstacle { throw UserError(obstacle) }
        return form
    }

    private static func describe(_ session: ListedSession, in model: AppModel) -> [String: Any] {
        [
            "state": session.isBeingChecked ? "being checked" : session.state.rawValue,
            "origin": session.origin,
            "detail": session.detail ?? "",
            "last_words": session.lastWords ?? "",
            "cards": model.cards(of: session).map { $0.card?.preview ?? "" },
            "takes_message": session.takesMessage,
            "takes_stop": session.takesStop,
            "orders": model.orders(to: session.id).map { "\($0.status)" },
        ]
    }

    private static func userInfo(_ payload: String) throws -> [AnyHashable: Any] {
        try JSONSerialization.jsonObject(with: Data(payload.utf8)) as? [String: Any] ?? [:]
    }

    private static func state(of gadget: Gadget) throws -> [String: Any] {
        let model = gadget.model
        let describe = { (entry: InboxEntry) -> [String: Any] in
            let layout = entry.card.map(CardLayout.init)
            return [
                "preview": entry.card?.preview ?? "",
                "origin": entry.card?.origin ?? "",
                "body": layout?.body.drawn(columns: columns) ?? [],
                "marked": layout?.body.texts(styled: .marked) ?? [],
                "dangers": layout?.dangers.drawn(columns: columns) ?? [],
                "outcome": model.outcome(of: entry.id)?.headline ?? "",
                "status": model.status(of: entry.id).map { "\($0)" } ?? "",
                "why_asked_again": model.whyAskedAgain(entry) ?? "",
                "topic": entry.card?.topic?.rawValue ?? "",
                "can_answer": model.canAnswer(entry),
                "takes_note": entry.card?.takesNote == true,
                "note": model.note(on: entry.id) ?? "",
                "result": model.result(of: entry.id)?.headline ?? "",
                "last_lines": model.result(of: entry.id)?.lastLines ?? "",
            ]
        }
        var banners = gadget.screen.showing.value
        let confirmation = banners.removeValue(forKey: AnswerReports.confirmationID)
        return [
            "confirmation": confirmation?.title ?? "",
            "banners": banners.map { id, shown -> [String: Any] in
                [
                    "id": id, "title": shown.title, "subtitle": shown.subtitle, "body": shown.body,
                    "buttons": shown.buttons?.actions.map(\.rawValue) ?? [],
                    "urgency": shown.urgency.rawValue,
                ]
            },
            "hosts": model.pairings.map(\.hostName),
            "pairing": model.pairingFlow.map { "\($0.stage)" } ?? "",
            "unpairings_to_send": try model.device.account()?.unpairings.count ?? 0,
            "queued_messages": gadget.radio.queued.value.count,
            "pending_answers": model.answersWithoutCard.map {
                "\($0.title) · \($0.preview ?? "") · \($0.status.headline)"
            },
            "glance": model.glance?.headline ?? "",
            "sessions": model.sessions.map { Self.describe($0, in: model) },
            "waiting": model.waiting.map(describe),
            "notices": model.notices.map(describe),
            "undelivered_replies": model.undeliveredReplies.map { [$0.outcome.headline, $0.text] },
            "last_pushes": model.pairings.compactMap { model.lastPush(through: $0)?.headline },
            "recent": model.recent.map(describe),
            "warnings": model.warnings.map { "\($0.title): \($0.remedy)" },
        ]
    }
}
