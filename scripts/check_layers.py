#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""usage: check_layers.py TABLE FILE...

From the top of a tree: reports each #include of the files that TABLE does not allow.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Beside the including file's own folder.
SEARCH_PATH = (Path("include"), Path("kmod"), Path("provider"), Path("provider/include"))
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')

# For each part, all those that it may include.
Layers = dict[Path, set[Path]]


def read_layers(table: Path) -> Layers:
    layers: Layers = {}
    for line in table.read_text().splitlines():
        names = [Path(name) for name in line.partition("#")[0].split()]
        if not names:
            continue
        part, *below = names
        for name in below:
            if name not in layers:
                sys.exit(f"{table}: {part} names {name}, which is not above it")
        layers[part] = {part}.union(*(layers[name] for name in below))
    return layers


def part_of(file: Path, layers: Layers) -> Path | None:
    return next((part for part in (file, *file.parents) if part in layers), None)


def find_header(name: str, includer: Path) -> Path | None:
    """None for a header of the system or the kernel."""
    candidates = (folder / name for folder in (includer.parent, *SEARCH_PATH))
    found = next((path for path in candidates if path.is_file()), None)
    return found.resolve().relative_to(Path.cwd()) if found else None


def faults_in(file: Path, layers: Layers) -> Iterator[str]:
    part = part_of(file, layers)
    if part is None:
        yield f"{file}: is in no part of the table"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        header = find_header(include[1], file) if include else None
        if header and part_of(header, layers) not in layers[part]:
            yield f"{file}:{number}: {part} may not include {header}"


def main(table: str, *files: str) -> int:
    layers = read_layers(Path(table))
    faults = [fault for file in files for fault in faults_in(Path(file), layers)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
