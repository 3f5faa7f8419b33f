"""Certificates for loopback, from an authority that lasts as long as its directory."""

from pathlib import Path
from typing import NamedTuple

from harness.process import run


class Identity(NamedTuple):
    certificate: Path
    key: Path


def _make(directory: Path, name: str, *options: str | Path) -> Identity:
    made = Identity(directory / f"{name}.crt", directory / f"{name}.key")
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    request = ["openssl", "req", "-x509", *key, "-days", "2", "-subj", f"/CN={name}"]
    run([*request, *options, "-keyout", made.key, "-out", made.certificate])
    return made


def authority(directory: Path, name: str = "authority") -> Identity:
    return _make(directory, name)


def issued(by: Identity, name: str, address: str = "IP:127.0.0.1") -> Identity:
    extensions = ["-addext", f"subjectAltName={address}", "-addext", "basicConstraints=CA:FALSE"]
    return _make(by.key.parent, name, "-CA", by.certificate, "-CAkey", by.key, *extensions)
