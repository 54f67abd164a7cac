// Says on every screen that a proxy's sign-in has run out, and leads through the proxy and back.

import { HOME } from "../device/home.js";
import { RUN_OUT, signIn } from "../device/sign-in.js";
import { button, h } from "./dom.js";
import { router } from "./router.js";

/** The page's other address. The worker doesn't serve it, so the proxy gets to see the visit. */
const UNCACHED_PAGE = `${HOME}index.html`;
/** The route waits in this tab's storage: it may hold a link's secret, which is not for the proxy. */
const ROUTE_KEY = `wristpass ${HOME} route`;

export function offerSignIn() {
  const words = h("p", { role: "alert" }, `${RUN_OUT}.`);
  const bar = h(
    "aside",
    { className: "sign-in callout caution", ariaLabel: "Sign-in" },
    words,
    button("primary", goThroughProxy, "Sign in"),
  );
  function draw() {
    if (!signIn.hasRunOut) bar.remove();
    else if (!bar.isConnected) document.body.prepend(bar);
  }
  signIn.addEventListener("change", draw);
  router.addEventListener("navigate", draw);
}

function goThroughProxy() {
  sessionStorage.setItem(ROUTE_KEY, location.hash);
  location.assign(UNCACHED_PAGE);
}

/**
 * Goes back to the screen from which the person went to sign in.
 *
 * @returns {boolean} Whether that loads the page anew.
 */
export function returnFromSignIn() {
  if (location.href.startsWith(UNCACHED_PAGE)) {
    location.replace(HOME + location.hash);
    return true;
  }
  const route = sessionStorage.getItem(ROUTE_KEY);
  sessionStorage.removeItem(ROUTE_KEY);
  if (route && !location.hash) history.replaceState(null, "", route);
  return false;
}

/** What a list says of itself while no call gets through. */
export const outOfReach = () =>
  signIn.hasRunOut ? "Signed out" : "Can't reach the relay. Trying again…";
