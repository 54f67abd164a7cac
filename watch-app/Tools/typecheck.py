"""Compiles each app target on Linux, against Declarations/ and the built package.

The compiler knows it is on Linux, so it would skip `#if os(watchOS)` and ignore `@available`. Both
are settled first, in copies that keep their line numbers. Compiling as far as SIL, and not just
type-checking, also runs Swift 6's checks for data races.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from project import BUILD, ROOT, Target, load_targets, version

# Each must fail for the Watch with its message, or the check has gone blind.
CANARIES = {
    "import UIKit": "no such module 'UIKit'",
    "#if os(watchOS)\nlet number: Int = true\n#endif": "cannot convert value",
    "import WatchConnectivity\nlet has = WCSession.default.isWatchAppInstalled": "is unavailable",
    "@available(watchOS 99.0, *) func new() {}\nfunc old() { new() }": "is unavailable",
    "class Box {}\n@MainActor func take(_: Box) {}\nfunc race(box: Box) async { await take(box) }": (
        "risks causing data races"
    ),
}


def settle(code: str, target: Target, simulator: bool) -> str:
    """Rewrites platform conditions as constants. An API that names no version is not there."""

    def availability(found: re.Match[str]) -> str:
        since = dict(re.findall(r"(\w+) ([\d.]+)", found[1])).get(target.platform)
        usable = since is not None and version(since) <= version(target.minimum_version)
        return "" if usable else "@available(*, unavailable)"

    code = re.sub(r"@available\((.*), \*\)", availability, code)
    code = re.sub(r"\bos\((\w+)\)", lambda found: str(found[1] == target.platform).lower(), code)
    return code.replace("targetEnvironment(simulator)", str(simulator).lower())


def compile_for(target: Target, sources: dict[str, str], work: Path, simulator: bool) -> str:
    """Returns the compiler's complaints. A warning is one too."""
    declarations = work / target.platform
    if not declarations.exists():
        declarations.mkdir()
        for folder in ["Both", target.platform]:
            for path in (ROOT / "Declarations" / folder).iterdir():
                settled = settle(path.read_text("utf-8"), target, simulator)
                (declarations / path.name).write_text(settled, "utf-8")
    for name, code in sources.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(settle(code, target, simulator), "utf-8")
    command = [
        *[str(ROOT / "Tools/with-swift"), "swiftc", "-emit-sil", "-o", "/dev/null", "-wmo"],
        *["-parse-as-library", "-warnings-as-errors", "-module-name", target.name],
        *["-swift-version", target.settings["SWIFT_VERSION"].removesuffix(".0")],
        *["-I", str(declarations), "-I", str(BUILD / "Modules")],
        *["-module-cache-path", str(BUILD / "ModuleCache")],
        *["-Xfrontend", "-import-module", "-Xfrontend", "AppleFoundation"],
        *sources,
    ]
    result = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    return (result.stderr or "The compiler failed in silence.") if result.returncode else ""


def main() -> None:
    targets = load_targets()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for target in targets:
            sources = {str(p.relative_to(ROOT)): p.read_text("utf-8") for p in target.sources}
            for simulator in [False, True]:
                if complaints := compile_for(target, sources, work, simulator):
                    sys.exit(f"{target.name} doesn't compile:\n{complaints}")
            print(f"{target.name}: {len(sources)} files compile for {target.platform}.")

        watch = next(target for target in targets if target.platform == "watchOS")
        for code, message in CANARIES.items():
            if message not in compile_for(watch, {"Canary.swift": code}, work, simulator=False):
                sys.exit(f"This should have failed with “{message}”:\n{code}")


if __name__ == "__main__":
    main()
