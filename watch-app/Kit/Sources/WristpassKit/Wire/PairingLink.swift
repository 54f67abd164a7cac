// The link that `wristpass pair` shows, and the three messages of a pairing. The link's secret and
// fingerprint keep the relay from swapping a key or a name. No error repeats a link.

import Foundation

/// Where a relay is: HTTP or HTTPS, perhaps under a path, with no closing slash.
public struct RelayURL: Codable, Hashable, Sendable, LosslessStringConvertible {
    public let description: String
    /// What to call it in a sentence.
    public let name: String

    public init?(_ text: String) {
        guard let url = URLComponents(string: text), url.scheme == "https" || url.scheme == "http",
            let host = url.host, !host.isEmpty,
            [url.user, url.password, url.query, url.fragment].allSatisfy({ $0 == nil })
        else { return nil }
        description = text.hasSuffix("/") ? String(text.dropLast()) : text
        name = host
    }
}

struct PairingLink: Equatable, Sendable {
    let relay: RelayURL
    let host: HostID
    private let secret: Data

    /// Reads an app's link or a browser's, as mail, chat or a keyboard left it: wrapped in
    /// punctuation, broken into lines, or given a capital.
    init(pasted: String) throws {
        let wrapping = CharacterSet.whitespacesAndNewlines.union(
            .init(charactersIn: "\u{feff}\u{200b}\u{200e}\u{200f}\"'`“”‘’«»„<>()[]{}*.,;:!?…。،"))
        let trimmed = pasted.trimmingCharacters(in: wrapping)
        let joined = trimmed.filter { !$0.isWhitespace }
        let scheme = joined.prefix { $0 != ":" }
        let text = scheme.lowercased() + joined.dropFirst(scheme.count)
        // Words after an app's link would pass for more of the relay's address.
        let hasTail =
            scheme.lowercased() == "wristpass"
            && trimmed.reversed().prefix { $0 != "/" }.contains(where: \.isWhitespace)
        guard !text.contains("/#invite/") else {
            throw UserError("This is an invite, for a computer. Give it to “wristpass setup”.")
        }
        guard !text.contains("/#pair/") || text.contains("://") else {
            throw UserError("This link lacks its start, “https://” or “http://”. Copy all of it.")
        }
        guard !hasTail, let parts = Self.parts(of: text), parts.count == 3,
            let host = HostID(parts[0]),
            let secret = Data(hex: parts[1]), secret.count == 16, let relay = RelayURL(parts[2])
        else {
            throw UserError(
                "This is not a whole pairing link. Run “wristpass pair” and scan the code it shows."
            )
        }
        (self.relay, self.host, self.secret) = (relay, host, secret)
    }

    /// The host, the secret and the relay, if the link is whole.
    private static func parts(of link: String) -> [String]? {
        let appPrefix = "wristpass://pair/"
        if link.hasPrefix(appPrefix) {
            let parts = link.dropFirst(appPrefix.count).components(separatedBy: "/")
            return parts.map { $0.removingPercentEncoding ?? "" }
        }
        let halves = link.components(separatedBy: "/#pair/")
        return halves.count == 2 ? halves[1].components(separatedBy: "/") + [halves[0]] : nil
    }

    /// The pairing's id takes the place of a request's in all three messages.
    var key: RequestKey {
        RequestKey(host: host, request: RequestID(truncating: input("id", "").mac(key: secret)))
    }

    func vouch(_ purpose: String, _ message: String) -> Vouched {
        Vouched(message: message, mac: input(purpose, message).mac(key: secret).hex)
    }

    func verify(offer vouched: Vouched) throws -> Offer {
        guard let mac = Data(hex: vouched.mac),
            input("offer", vouched.message).hasMAC(mac, key: secret)
        else { throw OpenError.forged }
        let signed = try Signed(text: vouched.message)
        let claimed: Offer = try signed.unverified()
        guard claimed.keys.fingerprint == host else { throw OpenError.forged }
        return try signed.verified(at: Address(toHostOf: key), from: claimed.keys)
    }

    private func input(_ purpose: String, _ message: String) -> Data {
        Data("wristpass/v1/\(purpose):\(message)".utf8)
    }
}

/// A message, and the proof that its sender has the link.
struct Vouched: Codable, Equatable, Sendable {
    let message: String
    let mac: String
}

struct Offer: WireMessage, Codable, Equatable {
    static let type = "wristpass-offer"

    let name: String
    let keys: PublicKeys
    let expiresAt: Date
}

public enum DeviceKind: String, Codable, Sendable {
    case phone = "iphone"
    case watch
}

struct Join: WireMessage, Codable, Equatable {
    static let type = "wristpass-join"

    struct Joiner: Codable, Equatable {
        let id: DeviceID
        let name: String
        let kind: DeviceKind
        let keys: PublicKeys
    }

    let devices: [Joiner]
}

struct Welcome: WireMessage, Codable, Equatable {
    static let type = "wristpass-welcome"

    struct Member: Codable, Equatable {
        let id: DeviceID
        let name: String
    }

    let devices: [Member]
}
