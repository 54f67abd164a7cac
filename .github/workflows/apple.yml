# Builds the four app targets with Apple's SDK, which no Linux machine can do.
name: Apple

on:
  push:
    branches: [main]
    paths: [watch-app/**, tests/fixtures/vectors/**, .github/workflows/apple.yml]
  pull_request:
    paths: [watch-app/**, tests/fixtures/vectors/**, .github/workflows/apple.yml]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    working-directory: watch-app

# No job waits for another, so that one run shows every failure. The runner has Xcode 26, which App Store
# Connect demands of an upload.
jobs:
  package:
    runs-on: macos-26
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Test the package against CryptoKit
        run: swift test --package-path Kit

  # The iPhone app embeds the other three targets, so its scheme builds them all.
  simulators:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: Tools/xcodegen
      - name: Build for the simulators
        run: >
          xcodebuild build -project Wristpass.xcodeproj -scheme Wristpass
          -destination "generic/platform=iOS Simulator" CODE_SIGNING_ALLOWED=NO

  archive:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: Tools/xcodegen
      - name: Archive for devices, unsigned
        run: >
          xcodebuild archive -project Wristpass.xcodeproj -scheme Wristpass -configuration Release
          -destination generic/platform=iOS -archivePath build/Wristpass.xcarchive CODE_SIGNING_ALLOWED=NO
      - name: Check that the archive holds all four targets
        run: |
          cd build/Wristpass.xcarchive/Products/Applications/Wristpass.app
          ls -d PlugIns/WristpassNotifications.appex Watch/WristpassWatch.app/PlugIns/WristpassWatchNotifications.appex
