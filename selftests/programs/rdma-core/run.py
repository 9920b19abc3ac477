#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs rdma-core's own tests, unmodified, on one device, and prints TAP."""

import argparse
import functools
import gc
import gzip
import importlib
import multiprocessing
import os
import signal
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

SUITE = Path("/usr/share/doc/rdma-core/tests")
FOR_OTHER_VENDORS = ("test_cuda", "test_efa", "test_mlx5")
TIME_LIMIT_S = 300
# The exit statuses of a test's process.
PASSED, FAILED, SKIPPED = 0, 1, 77


def die(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gid", type=int, metavar="INDEX", help="default: the suite's choice")
    parser.add_argument("--skip", nargs=2, action="append", default=[], metavar=("NAME", "REASON"))
    parser.add_argument("device", help="as in 'rdma link'")
    parser.add_argument(
        "names",
        nargs="*",
        default=[],
        metavar="name",
        help="a module, class or test, such as test_cq or CQTest.test_resize_cq; default: all",
    )
    return parser.parse_intermixed_args()


def unpack_suite(package: Path) -> None:
    """Debian ships the suite as documentation, with the larger files compressed."""
    if not (SUITE / "__init__.py").exists():
        die(f"{SUITE} is missing; install python3-pyverbs, with its documentation")
    package.mkdir()
    for file in SUITE.glob("*.py*"):
        if not file.name.startswith(FOR_OTHER_VENDORS):
            text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            (package / file.name.removesuffix(".gz")).write_bytes(text)


def mend_pyverbs() -> None:
    """DmaBufMR calls a method that DmaBuf hides from it, and so fails on every device."""
    buffer_type = importlib.import_module("pyverbs.dmabuf").DmaBuf
    (attributes,) = gc.get_referents(buffer_type.__dict__)
    attributes.setdefault("add_ref", lambda buffer, region: None)


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def load_tests(package: Path, device: str, gid: int | None) -> list[unittest.TestCase]:
    sys.path[:0] = [str(package.parent), str(package)]
    sys.argv[1:] = [f"--dev={device}"] + ([] if gid is None else [f"--gid={gid}"])
    importlib.import_module("args_parser").parser.parse_args()
    module = importlib.import_module(package.name)
    return list(flatten(unittest.defaultTestLoader.loadTestsFromModule(module)))


def is_named(test: unittest.TestCase, name: str) -> bool:
    return f".{name}." in f".{test.id()}."


def select(tests: list[unittest.TestCase], names: list[str]) -> list[unittest.TestCase]:
    for name in names:
        if not any(is_named(test, name) for test in tests):
            die(f"rdma-core has no generic test called '{name}'")
    return [test for test in tests if not names or any(is_named(test, name) for name in names)]


def mark_skipped(tests: list[unittest.TestCase], name: str, reason: str) -> None:
    for test in tests:
        if is_named(test, name):
            setattr(test, "setUp", functools.partial(test.skipTest, reason))


def run_in_child(test: unittest.TestCase, log: int) -> NoReturn:
    """The last line that a skipped test leaves in the log is its reason."""
    for stream in sys.stdout, sys.stderr:
        os.dup2(log, stream.fileno())
    signal.alarm(TIME_LIMIT_S)
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    for _, traceback in result.errors + result.failures:
        print(traceback)
    if not result.wasSuccessful():
        sys.exit(FAILED)
    for _, reason in result.skipped:
        print("\n" + " ".join(reason.split()))
    sys.exit(SKIPPED if result.skipped else PASSED)


def run_test(number: int, test: unittest.TestCase) -> bool:
    """In a process of its own, so that a crash or a hang costs one verdict, not the rest."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        context = multiprocessing.get_context("fork")
        child = context.Process(target=run_in_child, args=(test, log.fileno()))
        child.start()
        child.join()
        log.seek(0)
        lines = log.read().splitlines()

    name = test.id().removeprefix("tests.")
    if child.exitcode == PASSED:
        print(f"ok {number} - {name}", flush=True)
    elif child.exitcode == SKIPPED:
        print(f"ok {number} - {name} # SKIP {lines[-1]}", flush=True)
    else:
        if child.exitcode == -signal.SIGALRM:
            lines.append(f"still running after {TIME_LIMIT_S} s")
        elif child.exitcode and child.exitcode < 0:
            lines.append(f"killed: {signal.strsignal(-child.exitcode)}")
        print(*(f"# {line}" for line in lines if line), sep="\n")
        print(f"not ok {number} - {name}", flush=True)
    return child.exitcode in (PASSED, SKIPPED)


def main() -> int:
    arguments = parse_arguments()
    devices = sorted(path.name for path in Path("/sys/class/infiniband").glob("*"))
    if arguments.device not in devices:
        die(f"no RDMA device '{arguments.device}'; there is: {' '.join(devices) or 'none'}")

    with tempfile.TemporaryDirectory() as directory:
        package = Path(directory) / "tests"
        unpack_suite(package)
        mend_pyverbs()
        tests = select(load_tests(package, arguments.device, arguments.gid), arguments.names)
        for name, reason in arguments.skip:
            mark_skipped(tests, name, reason)
        verdicts = [run_test(number, test) for number, test in enumerate(tests, 1)]
    print(f"1..{len(tests)}")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
