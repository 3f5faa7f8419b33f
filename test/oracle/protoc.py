"""Compiles .proto texts with protoc, against the real definitions of the well-known types."""

import importlib
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool

_GOOGLE_PROTOBUF = "any duration empty field_mask struct timestamp wrappers"
_GOOGLE_TYPE = """calendar_period color date datetime dayofweek decimal expr fraction interval
    latlng localized_text money month phone_number postal_address quaternion timeofday"""

KNOWN_FILES = [
    importlib.import_module(f"{package}.{name}_pb2").DESCRIPTOR
    for package, names in [
        ("google.protobuf", _GOOGLE_PROTOBUF),
        ("google.type", _GOOGLE_TYPE),
        ("confluent_kafka.schema_registry.confluent.type", "decimal variant"),
    ]
    for name in names.split()
]


def compile_texts(texts: dict[str, str]) -> Any:
    """The texts are by their files' names.  Returns a pool that has them all."""
    known = descriptor_pb2.FileDescriptorSet()
    for file in KNOWN_FILES:
        file.CopyToProto(known.file.add())
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "known").write_bytes(known.SerializeToString())
        for file, text in texts.items():
            (directory / file).write_text(text)
        options = ["--descriptor_set_in=known", "--descriptor_set_out=all", "--include_imports"]
        command = ["protoc", "--proto_path=.", *options, *texts]
        done = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise ValueError(done.stderr)
        compiled = descriptor_pb2.FileDescriptorSet.FromString((directory / "all").read_bytes())
    pool = descriptor_pool.DescriptorPool()
    for file in compiled.file:
        pool.Add(file)
    return pool
