# frozen_string_literal: true

module TestFlight
  # Generates the Xcode project for one team, and archives it. Only the runner's checkout is changed.
  class XcodeProject
    # `folder` holds project.yml, and `profiles` has one profile for each target.
    # @rbs (untyped fastlane, String folder, Array[Profile] profiles) -> void
    def initialize(fastlane, folder, profiles)
      @fastlane = fastlane
      @folder = folder
      @profiles = profiles
    end

    # Returns the path of the .ipa file.
    # @rbs (Integer build_number) -> String
    def archive(build_number)
      generate
      @profiles.each { |profile| sign_manually(profile) }
      profile_names = @profiles.to_h { |profile| [profile.target.bundle_id, profile.name] }
      @fastlane.gym(
        project: path, scheme: 'Wristpass', configuration: 'Release', destination: 'generic/platform=iOS',
        xcargs: "CURRENT_PROJECT_VERSION=#{build_number}", output_directory: File.join(@folder, 'build'),
        export_method: 'app-store', export_options: { provisioningProfiles: profile_names }
      )
    end

    private

    # @rbs () -> String
    def path = File.join(@folder, 'Wristpass.xcodeproj')

    # @rbs () -> void
    def generate
      app = @profiles.first.target
      settings = "DEVELOPMENT_TEAM = #{app.team_id}\nBUNDLE_PREFIX = #{app.prefix}\n"
      File.write(File.join(@folder, 'Settings.xcconfig'), settings)
      @fastlane.sh(File.join(@folder, 'Tools/xcodegen'), 'generate', '--spec', File.join(@folder, 'project.yml'))
    end

    # project.yml signs automatically, which needs an Apple account that is signed in to Xcode.
    # @rbs (Profile profile) -> void
    def sign_manually(profile)
      @fastlane.update_code_signing_settings(
        path:, targets: [profile.target.name], use_automatic_signing: false, team_id: profile.target.team_id,
        code_sign_identity: 'Apple Distribution', profile_name: profile.name
      )
    end
  end
end
