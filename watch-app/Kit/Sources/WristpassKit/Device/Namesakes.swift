// Tells apart computers that have the same name. None knows of the others, so only a device can.

import Foundation

extension [Pairing] {
    /// Such as "laptop (3f2a)". Nil unless another of these computers has this one's name.
    func distinctName(of host: HostID) -> String? {
        guard let name = first(where: { $0.id == host })?.hostName,
            contains(where: { $0.id != host && $0.hostName == name })
        else { return nil }
        return "\(name) (\(host.description.prefix(4)))"
    }
}

extension HostChannel {
    private static let separator = " · "

    var hostName: String { distinctName ?? pairing.hostName }

    /// A computer that has a namesake goes first in a banner's subtitle, where no screen cuts it.
    func distinctSubtitle(_ subtitle: String) -> String {
        guard let distinctName else { return subtitle }
        var parts = subtitle.components(separatedBy: Self.separator).filter { !$0.isEmpty }
        if let own = parts.lastIndex(of: pairing.hostName) { parts.remove(at: own) }
        return ([distinctName] + parts).joined(separator: Self.separator)
    }
}
