"""The check of the layering, on small checkouts that are made for it."""

import subprocess

import pytest

from layers import find_faults

LAYERS = ["extension/low", "extension/high/", "worker/relay"]


def calls(own, other):
    return f"void {other}(void); void {own}(void) {{ {other}(); }}"


@pytest.fixture
def faults_of(tmp_path):
    def check(files, compiled=True):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        for source in tmp_path.rglob("*.c") if compiled else []:
            command = ["cc", f"-I{tmp_path}/extension", "-c", source.name]
            subprocess.run(command, cwd=source.parent, check=True)
        return find_faults(tmp_path.resolve(), LAYERS)

    return check


def test_layers_that_use_only_earlier_ones_pass(faults_of):
    files = {
        "extension/low/a.h": "void a(void);",
        "extension/low/a.c": '#include "low/a.h"\n' + calls("a", "of_the_server"),
        "extension/high/inner/b.c": '#include "low/a.h"\n' + calls("b", "a"),
        "extension/high/c.c": calls("c", "b"),
        "worker/relay/d.c": "void of_the_server(void) {}",
    }
    assert faults_of(files) == []


def test_an_include_from_a_later_layer_is_a_fault(faults_of):
    files = {"extension/low/a.c": '#include "high/b.h"', "extension/high/b.h": ""}
    assert faults_of(files) == [
        'extension/low uses the later layer extension/high: extension/low/a.c includes "high/b.h"'
    ]


def test_a_symbol_from_a_later_layer_is_a_fault(faults_of):
    files = {"extension/low/a.c": calls("a", "b"), "extension/high/b.c": "void b(void) {}"}
    assert faults_of(files) == [
        "extension/low uses the later layer extension/high: extension/low/a.c needs b"
    ]


def test_a_folder_that_is_in_no_layer_is_a_fault(faults_of):
    assert faults_of({"extension/low/inner/a.h": ""}) == [
        "extension/low/inner is missing from LAYERS in test/layers.py"
    ]


@pytest.mark.parametrize("folder", ["extension/low", "worker/relay"])
def test_a_circle_of_includes_and_symbols_is_a_fault(faults_of, folder):
    files = {
        f"{folder}/a.h": '#include "b.h"',
        f"{folder}/a.c": "void a(void) {}",
        f"{folder}/b.h": "",
        f"{folder}/b.c": calls("b", "c"),
        f"{folder}/c.c": calls("c", "a"),
    }
    assert faults_of(files) == [
        "these files use each other in a circle:\n"
        f'    {folder}/a.h includes "b.h" (b)\n'
        f"    {folder}/b.c needs c (c)\n"
        f"    {folder}/c.c needs a (a)"
    ]


def test_the_layers_of_a_checkout_that_is_not_built_do_not_pass(faults_of):
    assert faults_of({"extension/low/a.c": ""}, compiled=False) == [
        'extension/low/a.c has not been compiled: run "make" first'
    ]
