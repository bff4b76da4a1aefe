"""The key pairs that a handshake can end in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cryptography.hazmat.primitives.asymmetric import ec, ed25519, mldsa, mlkem, x25519
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def _load_p256(scalar: bytes) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(scalar, "big"), ec.SECP256R1())


# For each type: the bytes of key material that it takes, and the loader of its private key.
_TYPES: dict[str, tuple[int, Callable[[bytes], Any]]] = {
    "p256": (40, _load_p256),
    "ed25519": (32, ed25519.Ed25519PrivateKey.from_private_bytes),
    "x25519": (32, x25519.X25519PrivateKey.from_private_bytes),
    "ml-dsa-44": (32, mldsa.MLDSA44PrivateKey.from_seed_bytes),
    "ml-dsa-65": (32, mldsa.MLDSA65PrivateKey.from_seed_bytes),
    "ml-dsa-87": (32, mldsa.MLDSA87PrivateKey.from_seed_bytes),
    "ml-kem-768": (64, mlkem.MLKEM768PrivateKey.from_seed_bytes),
    "ml-kem-1024": (64, mlkem.MLKEM1024PrivateKey.from_seed_bytes),
}
DIRECT_SCHEMES = frozenset(name for name in _TYPES if name.startswith("ml-"))


@dataclass(frozen=True)
class KeyPair:
    """A device's key, in the encodings of docs/protocol.md."""

    key_type: str
    private_key: bytes = field(repr=False)
    public_key: bytes

    def load(self) -> Any:
        """The private key as an object of the cryptography package."""
        return _TYPES[self.key_type][1](self.private_key)


def material_bytes(key_type: str) -> int:
    if key_type not in _TYPES:
        raise ValueError(f"this device has no key type {key_type!r}; it has {', '.join(_TYPES)}")
    return _TYPES[key_type][0]


def generate(key_type: str, material: bytes) -> KeyPair:
    if key_type != "p256":
        public_key = _TYPES[key_type][1](material).public_key()
        return KeyPair(key_type, material, public_key.public_bytes_raw())
    scalar = (int.from_bytes(material, "big") % (_P256_ORDER - 1) + 1).to_bytes(32, "big")
    point = _load_p256(scalar).public_key()
    return KeyPair(
        key_type, scalar, point.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    )
