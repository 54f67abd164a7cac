// What differs from one kind of device to the next, as far as a page can tell.

const { userAgent, maxTouchPoints } = navigator;

/** An iPad calls itself a Mac, but has a touch screen. */
const isIpad = /iPad/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1);

export const isIos = isIpad || /iPhone/.test(userAgent);

export const isAndroid = /Android/.test(userAgent);

export const isInstalled =
  matchMedia("(display-mode: standalone)").matches ||
  ("standalone" in navigator && navigator.standalone === true);

/** On iOS only a Home Screen app gets pushes, and it doesn't share Safari's storage. */
export const mustInstall = isIos && !isInstalled;

/** A name for this device that the person will know in `wristpass devices`. */
export function suggestedName() {
  if (isIos) return isIpad ? "iPad" : "iPhone";
  if (isAndroid) return "Android";
  const browser = ["Firefox", "Edg", "Chrome", "Safari"].find((name) => userAgent.includes(name));
  const system = ["Mac", "Windows", "Linux"].find((name) => userAgent.includes(name));
  return [browser?.replace("Edg", "Edge") ?? "Browser", system].filter(Boolean).join(" on ");
}

/** How to undo a refusal of notifications, which a page can't ask about twice. */
export const UNBLOCKING = isIos
  ? "Open Settings, then Notifications, then Wristpass, and turn on Allow Notifications."
  : "Open this site's settings, from the icon beside the address or from the app's info, and " +
    "allow notifications.";
