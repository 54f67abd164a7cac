// A keyboard or a screen reader never loses its place. When the control that has the focus goes, the
// focus moves to what came of it, or else to the screen's heading.

export function keepFocus() {
  /** @type {Element | undefined} */
  let focused;
  addEventListener("focusin", () => (focused = document.activeElement ?? undefined));

  function rescue() {
    const isGone = focused && (!focused.isConnected || focused.closest("[hidden], :disabled"));
    if (!isGone) return;
    focused = undefined;
    const place = document.querySelector(".outcome:not(:empty)") ?? document.querySelector("h1");
    if (place instanceof HTMLElement) place.focus({ preventScroll: true });
  }
  const changes = { subtree: true, childList: true, attributeFilter: ["disabled", "hidden"] };
  new MutationObserver(rescue).observe(document.body, changes);
}
