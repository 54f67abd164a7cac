"""Checks that the package uses no API that the oldest supported iOS or watchOS lacks.

On Linux the compiler ignores Apple's availability, but its libraries still carry it. So this lists
their symbols that are too new, and looks for each in an index of the package's source.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from project import BUILD, ROOT, load_targets, version

SOURCES = sorted((ROOT / "Kit/Sources").rglob("*.swift"))
IMPLICIT_MODULES = {"Swift", "_Concurrency", "_StringProcessing"}
FOUNDATION_PARTS = {"FoundationEssentials", "FoundationInternationalization"}
SEARCH_PATHS = ["-I", str(BUILD / "Modules"), "-module-cache-path", str(BUILD / "ModuleCache")]

# Foundation's Linux build gives this version to much that came later, such as iOS 18's
# `Calendar.RecurrenceRule`. Such a symbol passes only once it has been looked up, and listed below.
DOUBTFUL = {"domain": "iOS", "introduced": {"major": 16, "minor": 4}}
LOOKED_UP: set[str] = set()

# Each must be found, or the check has gone blind.
CANARIES = {
    "Int128": "let wide: Int128 = 0",
    "Calendar.RecurrenceRule": "import Foundation\nlet rule: Calendar.RecurrenceRule? = nil",
}


def swift(*command: object) -> str:
    with_swift = [str(word) for word in [ROOT / "Tools/with-swift", *command]]
    return subprocess.run(with_swift, check=True, stdout=subprocess.PIPE, text=True).stdout


def library_symbols(work: Path) -> list[dict[str, Any]]:
    """Every symbol of the modules that the package imports."""
    code = "".join(path.read_text("utf-8") for path in SOURCES)
    imported = set(re.findall(r"^import (\w+)", code, re.MULTILINE)) - {"CryptoKit"}
    toolchain = json.loads(swift("swiftc", "-print-target-info"))
    extract = Path(toolchain["paths"]["runtimeResourcePath"], "../../bin/swift-symbolgraph-extract")
    for module in imported | IMPLICIT_MODULES | FOUNDATION_PARTS:
        swift(
            *[extract, "-module-name", module, "-target", toolchain["target"]["triple"]],
            *["-skip-synthesized-members", "-output-dir", work, *SEARCH_PATHS],
        )
    graphs = [json.loads(path.read_bytes()) for path in work.glob("*.symbols.json")]
    return [symbol for graph in graphs for symbol in graph["symbols"]]


def is_too_new(symbol: dict[str, Any], oldest: dict[str, list[int]]) -> bool:
    marks = symbol.get("availability", [])
    if DOUBTFUL in marks and "Foundation" in symbol["identifier"]["precise"]:
        return ".".join(symbol["pathComponents"]) not in LOOKED_UP
    for mark in marks:
        if floor := oldest.get(mark.get("domain")):
            since = mark.get("introduced", {})
            if mark.get("isUnconditionallyUnavailable"):
                return True
            if [since.get("major", 0), since.get("minor", 0)] > floor:
                return True
    return False


def index(work: Path) -> dict[str, bytes]:
    """For each file, the compiler's record of it, which names every symbol that it uses."""
    canary = work / "Canary.swift"
    canary.write_text("\n".join(CANARIES.values()), "utf-8")
    swift(
        *["swiftc", "-typecheck", "-wmo", "-parse-as-library", "-swift-version", "6"],
        *["-module-name", "WristpassKit", "-package-name", "kit", *SEARCH_PATHS],
        *["-index-store-path", work / "index", "-index-ignore-system-modules", canary],
        *SOURCES,
    )
    records = (work / "index").rglob("records/*/*.swift-*")
    return {path.name.rpartition("-")[0]: path.read_bytes() for path in records}


def main() -> None:
    oldest = {target.platform: version(target.minimum_version) for target in load_targets()}
    with tempfile.TemporaryDirectory() as folder:
        too_new = {
            symbol["identifier"]["precise"].encode(): ".".join(symbol["pathComponents"])
            for symbol in library_symbols(Path(folder))
            if is_too_new(symbol, oldest)
        }
        uses = {
            file: {name for identifier, name in too_new.items() if identifier in record}
            for file, record in index(Path(folder)).items()
        }
    if missed := set(CANARIES) - uses.pop("Canary.swift", set()):
        sys.exit(f"The check has gone blind: it does not find {missed}.")
    if faults := [f"  {file}: {name}" for file in sorted(uses) for name in sorted(uses[file])]:
        sys.exit("\n".join([f"These may be missing on {oldest}:", *faults]))
    print(f"None of {len(uses)} files uses any of {len(too_new)} symbols that are too new.")


if __name__ == "__main__":
    main()
