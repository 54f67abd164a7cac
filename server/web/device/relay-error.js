// How a call to the relay fails. Every failure says whether the same call is worth making again.

import { RUN_OUT } from "./sign-in.js";

/** The relay's limits are all by the minute. */
const LONGEST_RETRY_AFTER_MS = 60_000;
const SIGNED_OUT_PAUSE_MS = 5000;

export class RelayError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {Response} [response] Left out if the reply was not the relay's own.
   */
  constructor(code, message, response) {
    super(message);
    const status = response?.status ?? 503;
    this.code = code;
    this.passing = status === 408 || status === 429 || status >= 500;
    const askedMs = 1000 * Number(response?.headers.get("Retry-After")) || 0;
    this.retryAfterMs = Math.min(askedMs, LONGEST_RETRY_AFTER_MS);
  }
}

export const unreachable = () =>
  new RelayError(
    "unreachable",
    "Can't reach the relay. Check your connection, and that the relay is running.",
  );

/** It passes, so that nothing is given up, but not before the person has acted. */
export const signedOut = () =>
  Object.assign(new RelayError("signed_out", `${RUN_OUT} at the proxy in front of the relay.`), {
    retryAfterMs: SIGNED_OUT_PAUSE_MS,
  });

export const TOO_OLD = "The relay is too old for this app. Upgrade the relay.";

/**
 * The relay's own word that a call failed. A relay that lacks the route or the method is too old.
 *
 * @param {string} path
 * @param {{ code: string, message: string }} problem
 * @param {Response} response
 */
export function errorFrom(path, { code, message }, response) {
  // On the routes of one request or one order, `not_found` is about that.
  const lacksRoute = code === "not_found" && !/^v1\/device\/(requests|sessions)\//.test(path);
  return lacksRoute || code === "method_not_allowed"
    ? new RelayError("too_old", TOO_OLD, response)
    : new RelayError(code, message, response);
}

/**
 * @param {unknown} error
 * @returns {error is RelayError} Whether it is worth a retry.
 */
export const isPassing = (error) => error instanceof RelayError && error.passing;

/**
 * @param {unknown} error
 * @returns {error is RelayError} Whether the relay has said no, and would say so again.
 */
export const isRefusal = (error) => error instanceof RelayError && !error.passing;

/**
 * @param {unknown} error
 * @param {string} code
 */
export const hasCode = (error, code) => error instanceof RelayError && error.code === code;
