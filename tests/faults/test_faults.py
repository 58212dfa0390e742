"""Planting is too slow for CI, but the table must keep up with the code."""

import subprocess

import pytest

from plant import ROOT, read_faults

FAULTS = read_faults()


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_still_names_its_code_and_its_tests(name):
    fault = FAULTS[name]
    assert (ROOT / fault.file).read_text().count(fault.right) == 1
    program = ROOT / "build/bin/frit-validation"
    subprocess.run([program, "--list", "--full", "--on", fault.on, fault.tests], check=True)
