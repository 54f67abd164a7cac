// The web app as it is in server/web, for working on it without rebuilding the relay after each edit.

import { existsSync, readFileSync } from "node:fs";
import { appFile } from "./released-app.js";

/** Gives a `standIn` for the proxy, which serves those files under the relay's own policy. */
export async function sourceApp(relay) {
  const policy = (await fetch(relay)).headers.get("Content-Security-Policy");
  return (_method, path) => {
    const name = path.slice(1) || "index.html";
    const file = new URL(`../../../server/web/${name}`, import.meta.url);
    if (!existsSync(file)) return undefined;
    const response = appFile(name, withModuleWorker(name, readFileSync(file)));
    response.headers.set("Content-Security-Policy", policy);
    return response;
  };
}

/** Only the relay links the worker into one script. */
const withModuleWorker = (name, bytes) =>
  name === "ui/registration.js"
    ? String(bytes).replace('("sw.js")', '("sw.js", { type: "module" })')
    : bytes;
