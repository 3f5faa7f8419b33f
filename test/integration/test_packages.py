"""The README's example runs from each form in which the project is handed out."""

import json
import os
import zipfile

import pytest

from checks import placed
from harness import orders
from harness.installation import CHECKOUT, PG_CONFIG, Build, building, staged_postgres
from harness.manual import example
from harness.model import Change, last_writer_wins
from harness.postgres import running_postgres
from harness.process import give_to_server_user, run

OURS = Build(PG_CONFIG, CHECKOUT)


def run_the_main_job(stage, bindir, kafka):
    topic = kafka.create_topic()
    history = [Change(1, 2, deleted=True), *placed(1, 2)]
    orders.send(topic, history)
    script = example("../README.md", "Example", "sql").replace("{orders}", f"{{{topic.name}}}")
    give_to_server_user(stage)
    with running_postgres(bindir) as server, server.connect() as db:
        server.psql(db.name, script.replace("localhost:9092", kafka.bootstrap_servers))
        assert orders.read_table(db) == last_writer_wins(history)
    assert run([bindir / "lww_relay", "--version"], cwd=stage).startswith("lww_relay ")


def test_the_debian_package_runs_the_main_job_and_names_what_it_needs(kafka, tmp_path):
    with building(OURS):
        run(OURS.make("--silent", f"--jobs={os.cpu_count()}", "deb", f"OUT={tmp_path}"))
    [package] = tmp_path.glob("postgresql-*-lww-sink_*.deb")
    needs = run(["dpkg-deb", "--field", package, "Depends"])
    assert all(it in needs for it in ("postgresql-", "librdkafka1", "libsimdjson", "libpq5"))

    with staged_postgres() as (stage, bindir):
        run(["dpkg-deb", "--extract", package, stage])
        run_the_main_job(stage, bindir, kafka)


@pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="needs a git checkout")
def test_a_clone_runs_the_main_job_and_the_archive_holds_the_same(kafka, tmp_path):
    clone = Build(PG_CONFIG, tmp_path / "clone")
    run(["git", "clone", "--quiet", CHECKOUT.as_uri(), clone.directory])
    with staged_postgres() as (stage, bindir):
        run(clone.make("--silent", "--jobs=2", "COPT=-O0 -g0", "install", f"DESTDIR={stage}"))
        run_the_main_job(stage, bindir, kafka)

    run(clone.make("dist"))
    [path] = clone.directory.glob("*.zip")
    with zipfile.ZipFile(path) as archive:
        names = {it.partition("/")[2] for it in archive.namelist() if not it.endswith("/")}
        meta = json.loads(archive.read(f"{path.stem}/META.json"))
    assert names == {"META.json", *run(["git", "ls-files"], cwd=clone.directory).split()}
    assert path.stem == f"{meta['name']}-{meta['version']}"
    assert {"abstract", "maintainer", "license", "meta-spec"} <= meta.keys()

    version = meta["version"].removesuffix(".0")
    control = (clone.directory / "extension/lww_sink.control").read_text()
    assert f"default_version = '{version}'" in control
    assert meta["provides"]["lww_sink"]["file"] in names
