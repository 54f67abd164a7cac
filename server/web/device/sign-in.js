// A proxy in front of the relay may let a browser pass only while it is signed in, by a cookie. This
// keeps what the last call has shown of that.

class SignIn extends EventTarget {
  hasRunOut = false;

  /**
   * Fires `change` for each call that the proxy turns away, and for the first that passes again.
   *
   * @param {boolean} hasRunOut
   */
  note(hasRunOut) {
    if (!hasRunOut && !this.hasRunOut) return;
    this.hasRunOut = hasRunOut;
    this.dispatchEvent(new Event("change"));
  }
}

export const signIn = new SignIn();

export const RUN_OUT = "Your sign-in has run out";

/**
 * Whether a reply is a proxy's demand for a sign-in. The relay never redirects, forbids a device
 * nothing, and has a code of its own for a token that it doesn't know.
 *
 * @param {Response} response
 * @param {{ code?: unknown } | undefined} json
 */
export const demandsSignIn = ({ type, status }, json) =>
  type === "opaqueredirect" || status === 403 || (status === 401 && json?.code !== "unauthorized");
