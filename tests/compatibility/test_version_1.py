"""What version 1 wrote and said, which every later build must accept. Never edit v1/.

Its keys are public, for tests only. The store's fixture is tests/daemon/authority/format-1.
"""

import shutil
from pathlib import Path

from google.protobuf import descriptor_pb2
from harness import BIN
from raw_wire import Peer, message_type

V1 = Path(__file__).parent / "v1"


def assert_contains(message, expected):
    for field, value in expected.ListFields():
        actual = getattr(message, field.name)
        if not field.message_type:
            assert actual == value, field.full_name
        elif field.is_repeated:
            for pair in zip(actual, value, strict=True):
                assert_contains(*pair)
        else:
            assert message.HasField(field.name), (field.full_name, message)
            assert_contains(actual, value)


def test_its_settings_start_a_pool_that_answers_its_calls(pool):
    shutil.copytree(V1, pool.folder, dirs_exist_ok=True)
    (pool.folder / "store.key").unlink()
    for settings in pool.folder.glob("*.yaml"):
        text = settings.read_text()
        for offset in range(4):
            text = text.replace(f"port: {7420 + offset}\n", f"port: {pool.port + offset}\n")
        settings.write_text(text)
    pool.start().spawn([BIN / "rbc-worker", "--config", pool.worker_config])
    pool.wait_for_state("old", "ready")

    lines = (V1 / "transcript.txt").read_text().splitlines()
    messages = [bytes.fromhex(line[2:]) for line in lines if line.startswith((">", "<"))]
    assert len(messages) == 20
    with Peer(pool.client_config, pool.port) as client:
        for call, reply in zip(messages[::2], messages[1::2], strict=True):
            client.socket.send(call)
            assert_contains(client.receive("Reply"), message_type("Reply").FromString(reply))


def assert_kept(old, name):
    current = message_type(name).DESCRIPTOR
    for field in old.field:
        kept = current.fields_by_number[field.number]
        repeated = field.label == field.LABEL_REPEATED
        assert (kept.name, kept.type, kept.is_repeated) == (field.name, field.type, repeated)
    for enum in old.enum_type:
        values = current.enum_types_by_name[enum.name].values_by_name
        assert all(values[value.name].number == value.number for value in enum.value)
    for nested in old.nested_type:
        assert_kept(nested, f"{name}.{nested.name}")


def test_no_field_of_its_messages_has_changed():
    files = descriptor_pb2.FileDescriptorSet.FromString((V1 / "messages.binpb").read_bytes()).file
    assert len(files) == 4
    for file in files:
        for message in file.message_type:
            assert_kept(message, message.name)
