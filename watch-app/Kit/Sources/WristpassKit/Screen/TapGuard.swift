// Only a tap that was meant counts. A tap that comes just after its control appeared, was uncovered,
// moved or became enabled was aimed at what was there before, so it is ignored.
//
// Every button in the apps sends its taps through here, and reports its own changes. The model
// reports changes to the screen as a whole, which count for every control.

import Foundation
import Observation

@MainActor
public final class TapGuard: Observable {
    /// What is known of one button.
    public final class Control {
        fileprivate var changedAt: ContinuousClock.Instant?
        fileprivate var center: CGPoint?

        public init() {}
    }

    /// Longer than the gap in a double tap, and than it takes to notice a change and hold back.
    nonisolated static let settlingTime = Duration.milliseconds(500)
    /// In points. A button may shift by less while it is pressed, which must not cost it its tap.
    private static let smallestMove: CGFloat = 8

    var now: () -> ContinuousClock.Instant = { .now }
    private var screenChangedAt: ContinuousClock.Instant?
    private var currentLayout: () -> ScreenLayout? = { nil }
    private var lastLayout: ScreenLayout?

    /// Runs `action` if the control and the screen have been still for long enough, and returns whether
    /// it did. An ignored tap doesn't extend the wait, or tapping again would never get through.
    @discardableResult
    public func tap(on control: Control, _ action: () -> Void) -> Bool {
        compareLayout()
        let lastChange = [screenChangedAt, control.changedAt].compactMap { $0 }.max()
        if let lastChange, now() - lastChange < Self.settlingTime { return false }
        action()
        return true
    }

    /// The control has appeared, or has become enabled.
    public func noteChange(of control: Control) { control.changedAt = now() }

    public func note(_ control: Control, isAt center: CGPoint) {
        if let last = control.center,
            max(abs(center.x - last.x), abs(center.y - last.y)) < Self.smallestMove
        {
            return
        }
        control.center = center
        noteChange(of: control)
    }

    /// Any control may have been uncovered or replaced.
    public func noteScreenChange() { screenChangedAt = now() }

    /// From now on, every change of `layout` is a change of the screen.
    func follow(_ layout: @escaping () -> ScreenLayout?) {
        currentLayout = layout
        observeLayout()
    }

    private func observeLayout() {
        withObservationTracking(compareLayout) { [weak self] in
            // This is called before the change is made, and only once.
            Task { @MainActor in self?.observeLayout() }
        }
    }

    private func compareLayout() {
        let layout = currentLayout()
        if layout != lastLayout { noteScreenChange() }
        lastLayout = layout
    }
}
