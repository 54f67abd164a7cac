"""Checks that paths, bundle ids, groups and entitlements agree across the four targets.

Xcode accepts most such mistakes, and the app then fails on a device with no word of why.
"""

import json
import re
import struct
import sys
from collections.abc import Iterator

from project import ROOT, Target, load_targets

APP_GROUPS = "com.apple.security.application-groups"
KEYCHAIN_GROUPS = "keychain-access-groups"

# Whether it holds, and what must hold.
Rule = tuple[bool, str]


def target_rules(target: Target, phone: Target) -> Iterator[Rule]:
    info, entitlements = target.plist("INFOPLIST_FILE"), target.plist("CODE_SIGN_ENTITLEMENTS")
    code = "".join(path.read_text("utf-8") for path in target.sources)
    group = f"group.{phone.bundle_id}"
    keychain = target.expand(f"$(AppIdentifierPrefix){phone.bundle_id}")

    yield all(folder.is_dir() for folder in target.folders), "every source folder exists"
    yield target.packages == [ROOT / "Kit"], "it depends on the package, and on no other"
    floor = f".{target.platform}(.v{target.minimum_version.removesuffix('.0')})"
    yield floor in (ROOT / "Kit/Package.swift").read_text("utf-8"), f"Package.swift has {floor}"
    yield info["CFBundleIdentifier"] == target.bundle_id, "Info.plist has its bundle id"
    for key in ["CFBundleShortVersionString", "CFBundleVersion"]:
        yield info[key] == phone.plist("INFOPLIST_FILE")[key], f"{key} is the iPhone app's"
    yield entitlements.get(APP_GROUPS) == [group], f"its one app group is {group}"
    yield info.get("WristpassAppGroup") == group, "Info.plist names that group"
    yield '"WristpassAppGroup"' in code, "the code reads that key"
    yield entitlements.get(KEYCHAIN_GROUPS) == [keychain], f"its one Keychain group is {keychain}"
    yield ("NSCameraUsageDescription" in info) == ("AVCapture" in code), "camera use is explained"

    if target.is_app:
        yield "aps-environment" in entitlements, "it may receive pushes"
        time_sensitive = "com.apple.developer.usernotifications.time-sensitive"
        yield entitlements.get(time_sensitive) is True, "its banners may pass Focus"
        yield "NSLocalNetworkUsageDescription" in info, "local network use is explained"
        exempt = info.get("ITSAppUsesNonExemptEncryption") is False
        yield exempt, "an upload doesn't wait for the export questions"
        manifests = [folder / "PrivacyInfo.xcprivacy" for folder in target.folders]
        yield any(path.exists() for path in manifests), "it has a privacy manifest"
        yield has_icon(target), "it has a 1024-pixel icon without transparency"
    else:
        point = info["NSExtension"]["NSExtensionPointIdentifier"]
        module, name = info["NSExtension"]["NSExtensionPrincipalClass"].split(".")
        yield point == "com.apple.usernotifications.service", "it is a notification service"
        declared = f"class {name}: UNNotificationServiceExtension" in code
        yield module == target.name and declared, "its principal class exists"


def has_icon(target: Target) -> bool:
    icon_set = f"*.xcassets/{target.settings['ASSETCATALOG_COMPILER_APPICON_NAME']}.appiconset"
    size_and_rgb = struct.pack(">IIBB", 1024, 1024, 8, 2)
    return any(
        (found / image["filename"]).read_bytes()[16:26] == size_and_rgb
        for folder in target.folders
        for found in folder.glob(icon_set)
        for image in json.loads((found / "Contents.json").read_text("utf-8"))["images"]
        if image["platform"] == target.platform.lower()
    )


def project_rules(targets: list[Target], phone: Target, watch: Target) -> Iterator[Rule]:
    yield len({target.bundle_id for target in targets}) == len(targets), "bundle ids differ"
    yield watch.bundle_id == f"{phone.bundle_id}.watchkitapp", "the Watch has the relay's topic"
    yield watch.name in phone.embeds, "the iPhone app embeds the Watch app"
    companion = watch.plist("INFOPLIST_FILE").get("WKCompanionAppBundleIdentifier")
    yield companion == phone.bundle_id, "the Watch app names its companion"
    runpath = watch.settings.get("LD_RUNPATH_SEARCH_PATHS", "")
    yield "@executable_path/Frameworks" in runpath, "the Watch app has a runpath"
    pinned = re.findall(
        r"^version=(.+)", (ROOT / "Tools/xcodegen").read_text("utf-8"), re.MULTILINE
    )
    needed = re.findall(r"minimumXcodeGenVersion: (.+)", (ROOT / "project.yml").read_text("utf-8"))
    yield len(pinned) == 1 and pinned == needed, "Tools/xcodegen runs the release in project.yml"
    for app in [phone, watch]:
        (extension,) = (t for t in targets if t.platform == app.platform and not t.is_app)
        yield extension.name in app.embeds, f"{app.name} embeds its extension"
        parent_id = extension.bundle_id.rpartition(".")[0]
        yield parent_id == app.bundle_id, f"{extension.name}'s bundle id extends its app's"

    vectors = json.loads((ROOT / "../tests/fixtures/vectors/protocol.json").read_text("utf-8"))
    scheme = vectors["pairing"]["app_link"].partition(":")[0]
    (url_type,) = phone.plist("INFOPLIST_FILE")["CFBundleURLTypes"]
    yield url_type["CFBundleURLSchemes"] == [scheme], f"the iPhone app opens {scheme}: links"

    built = {path for target in targets for path in target.sources}
    for folder in ROOT.iterdir():
        if folder.name != "Kit" and not folder.name.startswith("."):
            for path in folder.rglob("*.swift"):
                yield path in built, f"{path.relative_to(ROOT)} is in a target"


def main() -> None:
    targets = load_targets()
    apps = {target.platform: target for target in targets if target.is_app}
    rules = list(project_rules(targets, apps["iOS"], apps["watchOS"]))
    for target in targets:
        rules += [(ok, f"{target.name}: {rule}") for ok, rule in target_rules(target, apps["iOS"])]
    if broken := [f"  {rule}" for ok, rule in rules if not ok]:
        sys.exit("\n".join(["These must hold, and don't:", *broken]))
    print(f"The project agrees with itself on {len(rules)} points.")


if __name__ == "__main__":
    main()
