// Opens a banner and verifies it, in two steps. A banner that the system forwards from the iPhone is
// sealed to the iPhone, so the Watch can take only the second.

import Foundation

/// A banner that is unsealed, and still has its host's signature.
struct OpenedBanner: Codable, Equatable, Sendable {
    let signed: String
    /// The device that it was sealed to.
    let reader: DeviceID
}

extension HostChannel {
    func unsealBanner(_ sealed: String) throws -> OpenedBanner {
        OpenedBanner(signed: try Signed(unsealing: sealed, as: identity).text, reader: token.device)
    }

    /// The banner as it is to be shown.
    func verify(_ opened: OpenedBanner, about request: RequestID) throws -> Banner {
        let address = Address(RequestKey(host: pairing.id, request: request), to: opened.reader)
        var banner: Banner = try Signed(text: opened.signed)
            .verified(at: address, from: pairing.hostKeys)
        banner.subtitle = distinctSubtitle(banner.subtitle)
        return banner
    }
}
