// A reverse proxy that puts the relay under a path, and lets a test come between it and a browser.

import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { connect, createServer as createTcpServer } from "node:net";
import { tmpdir } from "node:os";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { certify } from "./certificate.js";

const PREFIX = "/wristpass";
const PASSED_ON = /^(cache-control|content-(type|security-policy)|date)$/;

/** What `before` or `edit` returns to stall. */
export const NEVER = new Promise(() => {});

export class ReverseProxy {
  /** Given a request's path, runs before the relay sees it. If it throws, the connection drops. */
  before = (path) => path;
  /** Given a method and a path, gives a `Response` to use in place of the relay's, if any. */
  standIn = () => undefined;
  /** Given a path and a reply's bytes, gives the bytes to send on, at once or as a stream. */
  edit = (_path, body) => body;
  /** A `SignInGate` that each request must pass first, if any. */
  gate;
  /** The method and path of each request that was passed to the relay. */
  forwarded = [];
  #cut = false;
  #servers;
  /** Each browser's connection, and its continuation to the HTTP server. */
  #connections = new Map();
  /** Where the last request that was passed to the relay came from. */
  #lastPort;

  /** With `http2` it speaks that, over TLS, so a browser's requests all share one connection. */
  static async start(relay, { http2 = false } = {}) {
    const proxy = new ReverseProxy();
    const server = http2 ? secureServer() : createServer();
    server.on("request", (request, response) =>
      proxy.#forward(request, response).catch(() => response.destroy()),
    );
    // Browsers connect to this one, so that a frozen connection doesn't even answer HTTP/2's pings.
    const front = createTcpServer({ noDelay: true }, (socket) =>
      proxy.#carry(
        socket,
        connect({ host: "127.0.0.1", port: server.address().port, noDelay: true }),
      ),
    );
    proxy.#servers = [server, front];
    for (const one of proxy.#servers) await once(one.listen(0, "127.0.0.1"), "listening");
    proxy.relay = relay;
    proxy.url = `${http2 ? "https" : "http"}://127.0.0.1:${front.address().port}${PREFIX}`;
    return proxy;
  }

  /** The relay goes on welcoming devices, and no welcome that a device waits for reaches it. */
  stallWelcomes() {
    const joined = () => this.forwarded.some((line) => line.endsWith("/join"));
    this.edit = (path, body) => (path.includes("/welcome") && joined() ? NEVER : body);
  }

  /** Drops every connection, until `mend`. */
  cut() {
    this.#cut = true;
    for (const socket of [...this.#connections].flat()) socket.destroy();
  }

  mend() {
    this.#cut = false;
  }

  /** Connections stay open, and carry nothing more: `"all"`, or the `"last"` one used. New ones work. */
  freeze(which) {
    for (const [outer, inner] of this.#connections) {
      if (which === "last" && inner.localPort !== this.#lastPort) continue;
      for (const socket of [outer, inner]) socket.unpipe().removeAllListeners("close");
    }
  }

  stop() {
    for (const server of this.#servers) server.close();
    this.cut();
  }

  #carry(outer, inner) {
    this.#connections.set(outer, inner);
    outer.on("close", () => this.#connections.delete(outer));
    const join = (from, to) =>
      from
        .on("error", () => from.destroy())
        .on("close", () => to.destroySoon())
        .pipe(to);
    join(outer, inner);
    join(inner, outer);
  }

  async #forward(request, response) {
    if (this.#cut) return response.destroy();
    if (this.gate?.answers(request, response)) return;
    if (!request.url.startsWith(`${PREFIX}/`)) return response.writeHead(404).end();
    const { method, socket } = request;
    const { remotePort } = socket;
    const path = request.url.slice(PREFIX.length);
    const sent = method === "GET" ? undefined : await buffer(request);
    await this.before(path);
    this.#lastPort = remotePort;
    this.forwarded.push(`${method} ${path}`);
    const headers = pick(Object.entries(request.headers), /^(authorization|content-type)$/);
    const reply =
      this.standIn(method, path) ??
      (await fetch(this.relay + path, { method, headers, body: sent }));
    const body = await this.edit(path, Buffer.from(await reply.arrayBuffer()));
    response.writeHead(reply.status, pick([...reply.headers], PASSED_ON));
    if (body instanceof Readable) await pipeline(body, response);
    else response.end(body);
  }
}

function secureServer() {
  const folder = mkdtempSync(`${tmpdir()}/wristpass-proxy-`);
  const server = createSecureServer(certify(folder));
  rmSync(folder, { recursive: true });
  return server;
}

const pick = (headers, names) => Object.fromEntries(headers.filter(([name]) => names.test(name)));
