"""Reads project.yml and Settings.xcconfig as Xcode will see them, with variables expanded."""

import plistlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
# Where `swift build` leaves the package's modules.
BUILD = ROOT / "Kit/.build/debug"


def version(text: str) -> list[int]:
    return [int(part) for part in text.split(".")]


@dataclass(frozen=True)
class Target:
    name: str
    platform: str
    minimum_version: str
    is_app: bool
    folders: list[Path]
    embeds: list[str]
    packages: list[Path]
    settings: dict[str, str]

    @property
    def sources(self) -> list[Path]:
        return sorted(path for folder in self.folders for path in folder.rglob("*.swift"))

    @property
    def bundle_id(self) -> str:
        return self.expand("$(PRODUCT_BUNDLE_IDENTIFIER)")

    def expand(self, text: str) -> str:
        """Raises KeyError for a variable that nothing defines, which Xcode would leave empty."""
        return re.sub(r"\$\((\w+)\)", lambda found: self.expand(self.settings[found[1]]), text)

    def plist(self, setting: str) -> dict[str, Any]:
        path = ROOT / self.settings[setting]
        values: dict[str, Any] = plistlib.loads(self.expand(path.read_text("utf-8")).encode())
        return values


def load_targets() -> list[Target]:
    project = yaml.safe_load((ROOT / "project.yml").read_text("utf-8"))
    (config,) = set(project["configFiles"].values())
    edited = dict(re.findall(r"^(\w+) *= *(\S+)", (ROOT / config).read_text("utf-8"), re.MULTILINE))
    targets = []
    for name, spec in project["targets"].items():
        is_app = spec["type"] == "application"
        from_xcode = {
            "AppIdentifierPrefix": "$(DEVELOPMENT_TEAM).",
            "PRODUCT_BUNDLE_PACKAGE_TYPE": "APPL" if is_app else "XPC!",
            **dict.fromkeys(["EXECUTABLE_NAME", "PRODUCT_MODULE_NAME", "PRODUCT_NAME"], name),
        }
        needs = spec["dependencies"]
        packages = [project["packages"][need["package"]] for need in needs if "package" in need]
        targets.append(
            Target(
                name=name,
                platform=spec["platform"],
                minimum_version=project["options"]["deploymentTarget"][spec["platform"]],
                is_app=is_app,
                folders=[ROOT / folder for folder in spec["sources"]],
                embeds=[need["target"] for need in needs if "target" in need],
                packages=[ROOT / package["path"] for package in packages],
                settings=from_xcode
                | edited
                | project["settings"]["base"]
                | spec["settings"]["base"],
            )
        )
    return targets
