"""Requests with known answers, made without any of the product's code."""

import hashlib
import json
import random
from math import comb

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from harness import SHARED_DATA

_random = random.Random(20240229)


def positions_at(shell, index):
    """The combinadic of `index`, by its definition."""
    positions = []
    for k in range(shell, 0, -1):
        position = max(c for c in range(256) if comb(c, k) <= index)
        positions.append(position)
        index -= comb(position, k)
    return positions


def flipped(seed, bits):
    return (int.from_bytes(seed, "little") ^ sum(1 << bit for bit in bits)).to_bytes(32, "little")


def respond(scheme, seed, salt=b""):
    """The fields that a device with this seed would send."""
    if scheme not in ("aes256", "chacha20"):
        digest = hashlib.new(scheme.replace("-", "_"), seed + salt).hexdigest()
        return {"response": digest} | ({"salt": salt.hex()} if salt else {})
    plaintext, iv = bytes(range(16)), bytes(range(16, 32))
    if scheme == "aes256":
        cipher, inputs = Cipher(algorithms.AES(seed), modes.ECB()), {}
    else:
        cipher, inputs = Cipher(algorithms.ChaCha20(seed, iv), None), {"iv": iv.hex()}
    response = cipher.encryptor().update(plaintext)
    return {"response": response.hex(), "plaintext": plaintext.hex(), **inputs}


def planted(flips, scheme="sha1", salt=b"", **fields):
    """A request whose device has flipped these bits, and that device's seed as hex."""
    reference = _random.randbytes(32)
    seed = flipped(reference, flips)
    request = {"scheme": scheme, "seed": reference.hex(), "max_distance": len(flips)}
    return request | respond(scheme, seed, salt) | fields, seed.hex()


def planted_at(shell, index, scheme="sha1", **fields):
    """The same for the seed at an index of a shell; -1 is the last."""
    return planted(positions_at(shell, index % comb(256, shell)), scheme, **fields)


def unmatched(max_distance, scheme="sha1", **fields):
    return planted(range(100), scheme, max_distance=max_distance, **fields)[0]


def shared_requests(name):
    """A batch with outside answers, and those answers by id. Skips the test if it is absent."""
    batch = SHARED_DATA / "requests" / f"{name}.jsonl"
    if not batch.exists():
        pytest.skip(f"{batch} is absent")
    lines = batch.with_suffix(".expected.jsonl").read_text().splitlines()
    return batch, {answer["id"]: answer for answer in map(json.loads, lines)}


def assert_answers(results, expected):
    assert [result["id"] for result in results] == list(expected)
    for result in results:
        answer = expected[result["id"]]
        assert {field: result.get(field) for field in answer} == answer
