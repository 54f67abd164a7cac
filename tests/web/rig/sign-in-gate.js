// What an identity-aware proxy does in front of a site: no request passes without its cookie, and a
// browser is sent to a sign-in page that leads back to where it was.

import { randomUUID } from "node:crypto";

const SIGN_IN = "/sign-in";
const GRANT = "/signed-in";

export class SignInGate {
  /** Such proxies turn a script's call away in different ways: with a redirect, a 401 or a 403. */
  status = 302;
  #cookie = `session=${randomUUID()}`;

  /** Ends every sign-in. */
  expire() {
    this.#cookie = `session=${randomUUID()}`;
  }

  /** Answers a request itself, unless that may pass. Gives whether it has answered. */
  answers({ url, headers }, response) {
    const { pathname, search, searchParams } = new URL(url, "http://proxy");
    if (pathname === SIGN_IN) {
      response.writeHead(200, { "Content-Type": "text/html" });
      response.end(`<a href="${GRANT}${search}">Log in</a>`);
    } else if (pathname === GRANT) {
      const cookie = `${this.#cookie}; Path=/; HttpOnly; SameSite=Lax`;
      response.writeHead(302, { Location: searchParams.get("to"), "Set-Cookie": cookie }).end();
    } else if (headers.cookie === this.#cookie) {
      return false;
    } else if (this.status === 302 || headers["sec-fetch-mode"] === "navigate") {
      response.writeHead(302, { Location: `${SIGN_IN}?to=${encodeURIComponent(url)}` }).end();
    } else {
      response.writeHead(this.status, { "Content-Type": "application/json" });
      response.end(JSON.stringify({ code: "login_required", message: "Log in." }));
    }
    return true;
  }
}
