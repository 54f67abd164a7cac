//! A key is read only if it is on the curve, and is written in one form.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use p256::elliptic_curve::sec1::ToSec1Point;
use wristpass_protocol::keys::{PublicKey, SecretKey};

const ORDER: &str = "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551";

#[test]
fn a_public_key_is_an_uncompressed_point_on_the_curve() {
    let read = |bytes: &[u8]| PublicKey::try_from(BASE64.encode(bytes)).ok();
    let key = SecretKey::generate().public();
    let point = key.to_bytes();
    assert_eq!(read(&point), Some(key));

    let (x, y, odd) = (&point[1..33], &point[33..], point[64] & 1);
    let compressed = [&[2 + odd], x].concat();
    let hybrid = [&[6 + odd], x, y].concat();
    let off_the_curve = [&[4], y, x].concat();
    let origin = [&[4][..], &[0; 64]].concat();
    for wrong in [compressed, hybrid, off_the_curve, origin, vec![0], vec![]] {
        assert_eq!(read(&wrong), None, "{wrong:?}");
    }
}

#[test]
fn a_secret_key_is_32_bytes_below_the_order_and_keeps_its_leading_zeros() {
    let small = [&[0; 31][..], &[7]].concat();
    let key = SecretKey::from_bytes(&small).unwrap();
    assert_eq!(key.to_bytes(), small);
    let expected = p256::SecretKey::from_slice(&small).unwrap().public_key();
    assert_eq!(key.public().to_bytes(), expected.to_sec1_point(false).as_bytes());

    for wrong in [vec![0; 32], hex::decode(ORDER).unwrap(), vec![7; 31], vec![7; 33]] {
        assert!(SecretKey::from_bytes(&wrong).is_err(), "{wrong:?}");
    }
}
