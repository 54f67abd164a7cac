# `Tools/xcodegen` makes Wristpass.xcodeproj from this. What you edit is in Settings.xcconfig.
name: Wristpass

options:
  minimumXcodeGenVersion: 2.46.0
  deploymentTarget:
    iOS: "17.0"
    watchOS: "10.0"

configFiles:
  Debug: Settings.xcconfig
  Release: Settings.xcconfig

settings:
  base:
    SWIFT_VERSION: "6.0"
    CODE_SIGN_STYLE: Automatic
    MARKETING_VERSION: "0.3.0"
    CURRENT_PROJECT_VERSION: "1"
    WRISTPASS_ID: $(BUNDLE_PREFIX).wristpass

packages:
  WristpassKit:
    path: Kit

targets:
  Wristpass:
    type: application
    platform: iOS
    sources: [Phone, App, System, Resources]
    dependencies:
      - package: WristpassKit
      - target: WristpassNotifications
      - target: WristpassWatch
    settings:
      base:
        PRODUCT_BUNDLE_IDENTIFIER: $(WRISTPASS_ID)
        INFOPLIST_FILE: Config/Phone.plist
        CODE_SIGN_ENTITLEMENTS: Config/App.entitlements
        ASSETCATALOG_COMPILER_APPICON_NAME: AppIcon
        TARGETED_DEVICE_FAMILY: "1"
    scheme: {}

  WristpassNotifications:
    type: app-extension
    platform: iOS
    sources: [Extension, System]
    dependencies:
      - package: WristpassKit
    settings:
      base:
        PRODUCT_BUNDLE_IDENTIFIER: $(WRISTPASS_ID).notifications
        INFOPLIST_FILE: Config/Extension.plist
        CODE_SIGN_ENTITLEMENTS: Config/Extension.entitlements
        TARGETED_DEVICE_FAMILY: "1"
        SKIP_INSTALL: "YES"

  WristpassWatch:
    type: application
    platform: watchOS
    sources: [Watch, App, System, Resources]
    dependencies:
      - package: WristpassKit
      - target: WristpassWatchNotifications
    settings:
      base:
        # The relay pushes to the Watch under this topic.
        PRODUCT_BUNDLE_IDENTIFIER: $(WRISTPASS_ID).watchkitapp
        INFOPLIST_FILE: Config/Watch.plist
        CODE_SIGN_ENTITLEMENTS: Config/App.entitlements
        ASSETCATALOG_COMPILER_APPICON_NAME: AppIcon
        # XcodeGen sets this for an iOS app and for extensions, but not for a watchOS app.
        LD_RUNPATH_SEARCH_PATHS: $(inherited) @executable_path/Frameworks
        SKIP_INSTALL: "YES"
    scheme: {}

  WristpassWatchNotifications:
    type: app-extension
    platform: watchOS
    sources: [Extension, System]
    dependencies:
      - package: WristpassKit
    settings:
      base:
        PRODUCT_BUNDLE_IDENTIFIER: $(WRISTPASS_ID).watchkitapp.notifications
        INFOPLIST_FILE: Config/Extension.plist
        CODE_SIGN_ENTITLEMENTS: Config/Extension.entitlements
        SKIP_INSTALL: "YES"
