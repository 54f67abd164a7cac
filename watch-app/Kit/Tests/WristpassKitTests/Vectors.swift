// The vectors that the Rust and JavaScript code pass too.

import Foundation
import Testing

@testable import WristpassKit

#if canImport(CryptoKit)
import CryptoKit
#else
import Crypto
#endif

/// A place in a file of `tests/fixtures/vectors`.
@dynamicMemberLookup
struct Vectors {
    private let value: Any?

    init(file name: String = "protocol") throws {
        value = try JSONSerialization.jsonObject(with: Self.data(of: name))
    }

    static func data(of name: String) throws -> Data {
        let checkout = (0..<5).reduce(URL(fileURLWithPath: #filePath)) { url, _ in
            url.deletingLastPathComponent()
        }
        let file = checkout.appendingPathComponent("tests/fixtures/vectors/\(name).json")
        return try Data(contentsOf: file)
    }

    private init(value: Any?) { self.value = value }

    subscript(dynamicMember name: String) -> Vectors { self[name] }
    subscript(name: String) -> Vectors { Vectors(value: (value as? [String: Any])?[name]) }

    var names: [String] { get throws { try #require(value as? [String: Any]).keys.sorted() } }
    var string: String { get throws { try #require(value as? String) } }

    func decoded<Value: Decodable>(_: Value.Type = Value.self) throws -> Value {
        let json = try JSONSerialization.data(withJSONObject: [try #require(value)])
        return try JSON.decode([Value].self, from: json)[0]
    }

    /// For `host` and `device`.
    func identity() throws -> Identity {
        let scalar = { try #require(Data(base64URL: self.secret[$0].string)) }
        let sign = try P256.Signing.PrivateKey(rawRepresentation: scalar("sign"))
        let agree = try P256.KeyAgreement.PrivateKey(rawRepresentation: scalar("agree"))
        let keys = KeyPairs(
            sign: (sign.rawRepresentation, sign.publicKey),
            agree: (agree.rawRepresentation, agree.publicKey))
        return Identity(keys: keys, engine: SoftwareKeyEngine())
    }
}

/// Any JSON, to compare all of a message and not only the fields that our types read.
enum AnyJSON: Decodable, Equatable {
    case flag(Bool)
    case number(Double)
    case text(String)
    case list([AnyJSON])
    case object([String: AnyJSON])

    init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        if let flag = try? value.decode(Bool.self) {
            self = .flag(flag)
        } else if let number = try? value.decode(Double.self) {
            // A `Date` is a millisecond only to within rounding.
            self = .number(number.rounded())
        } else if let text = try? value.decode(String.self) {
            self = .text(text)
        } else if let list = try? value.decode([AnyJSON].self) {
            self = .list(list)
        } else {
            self = .object(try value.decode([String: AnyJSON].self))
        }
    }
}
