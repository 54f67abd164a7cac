# Builds the iPhone and Watch apps in your fork, and uploads them to your own TestFlight. See docs/devices/testflight.md.
#
# It builds what the fork holds, and never fetches a newer version from the repository that was forked.
name: TestFlight

on:
  workflow_dispatch:
    inputs:
      lane:
        description: set_up prepares your Apple account and lists what is left to do. build also builds and uploads.
        type: choice
        options: [set_up, build]
        default: build
  # A build expires after 90 days, so a monthly one leaves time to mend a failure.
  schedule:
    - cron: "23 5 9 * *"

permissions: {}

# Two runs at once could make two certificates, or take the same build number.
concurrency: testflight

jobs:
  # A job's condition can't read secrets, so this job does it for the next.
  decide:
    if: github.event_name != 'schedule' || vars.SCHEDULED_BUILD != 'false'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      actions: write
    outputs:
      wanted: ${{ steps.wanted.outputs.wanted }}
    steps:
      - name: Skip a scheduled run in a repository that is not set up
        id: wanted
        env:
          WANTED: ${{ github.event_name != 'schedule' || secrets.FASTLANE_KEY != '' }}
        run: echo "wanted=$WANTED" >>"$GITHUB_OUTPUT"
      # GitHub disables a public repository's schedules after 60 days without activity. Enabling the
      # workflow is reported to start that count again.
      - name: Keep the schedule enabled
        if: github.event_name == 'schedule' && steps.wanted.outputs.wanted == 'true'
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method PUT "repos/$GITHUB_REPOSITORY/actions/workflows/testflight.yml/enable"

  lane:
    needs: decide
    if: needs.decide.outputs.wanted == 'true'
    # It has Xcode 26, which App Store Connect demands of an upload.
    runs-on: macos-26
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      LANE: ${{ inputs.lane || 'build' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install fastlane
        uses: ruby/setup-ruby@v1
        with:
          ruby-version: "3.3"
          bundler-cache: true
          working-directory: watch-app
      - name: Run the lane
        working-directory: watch-app
        env:
          TEAMID: ${{ secrets.TEAMID }}
          FASTLANE_ISSUER_ID: ${{ secrets.FASTLANE_ISSUER_ID }}
          FASTLANE_KEY_ID: ${{ secrets.FASTLANE_KEY_ID }}
          FASTLANE_KEY: ${{ secrets.FASTLANE_KEY }}
          GH_PAT: ${{ secrets.GH_PAT }}
          MATCH_PASSWORD: ${{ secrets.MATCH_PASSWORD }}
          FASTLANE_OPT_OUT_USAGE: "1"
          FASTLANE_SKIP_UPDATE_CHECK: "1"
          # Xcode's first answer on a fresh runner can take longer than fastlane's default.
          FASTLANE_XCODEBUILD_SETTINGS_TIMEOUT: "120"
        run: bundle exec fastlane "$LANE"
