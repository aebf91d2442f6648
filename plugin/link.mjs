/** The connection to the app. It reconnects by itself and never keeps the Harness alive. */

import { readFileSync } from "node:fs";
import { connect } from "node:net";

const PROTOCOL = 2;
const RETRY_MS = 500;
/** More than this unsent means that the app is frozen. */
const MAX_UNSENT_BYTES = 4 << 20;

export class Link {
  /** @type {import("node:net").Socket | undefined} */
  #socket;
  /** @type {NodeJS.Timeout | undefined} */
  #retry;
  /** @type {Map<number, (answer?: {result?: any}) => void>} */
  #waiting = new Map();
  /** @type {Map<string, (params: any) => unknown>} */
  #methods = new Map();
  /** @type {(() => void)[]} */
  #onReady = [];
  /** @type {(() => void)[]} */
  #onClosed = [];
  /** @type {(() => void)[]} */
  #onAbsent = [];
  #nextId = 1;
  #closed = false;
  #endpointFile;
  #hello;
  /** The token of an app that turned us away, which is not asked again. */
  #refusedBy = "";

  /** The handshake is done. */
  ready = false;
  /** An answer is overdue and nothing has come since, so nobody should wait for the app. */
  stalled = false;

  /** @param {string} endpointFile @param {object} hello */
  constructor(endpointFile, hello) {
    this.#endpointFile = endpointFile;
    this.#hello = hello;
  }

  /** @param {string} method @param {(params: any) => unknown} handler */
  serve(method, handler) {
    this.#methods.set(method, handler);
  }

  /** @param {() => void} listener */
  onReady(listener) {
    this.#onReady.push(listener);
  }

  /** @param {() => void} listener */
  onClosed(listener) {
    this.#onClosed.push(listener);
  }

  /** @param {() => void} listener Called each time that a try to connect finds no app. */
  onAbsent(listener) {
    this.#onAbsent.push(listener);
  }

  open() {
    if (this.#socket || this.#closed) return;
    clearTimeout(this.#retry);
    try {
      const { address, token } = JSON.parse(readFileSync(this.#endpointFile, "utf8"));
      if (typeof address === "string" && token !== this.#refusedBy) return this.#connect(address, token);
    } catch {
      for (const listener of this.#onAbsent) listener();
    }
    this.#retry = setTimeout(() => this.open(), RETRY_MS).unref();
  }

  close() {
    this.#closed = true;
    this.ready = false;
    clearTimeout(this.#retry);
    this.#socket?.end();
  }

  /** @param {string} method @param {object} params */
  notify(method, params) {
    if (this.ready) this.#send({ method, params });
  }

  /**
   * Resolves to the result, or to undefined if the app is away, fails or takes longer than `ms`.
   * @param {string} method @param {object} params @param {number} ms @param {AbortSignal} [signal]
   * @param {{keepsAlive: boolean}} [options] Whether the Harness is kept from exiting until the answer comes.
   * @returns {Promise<any>}
   */
  request(method, params, ms, signal, { keepsAlive } = { keepsAlive: true }) {
    if (!this.ready || signal?.aborted) return Promise.resolve(undefined);
    const id = this.#nextId++;
    return new Promise((resolve) => {
      /** @param {{result?: any}} [answer] */
      const settle = (answer) => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abandon);
        this.#waiting.delete(id);
        resolve(answer?.result);
      };
      const abandon = () => settle();
      // When the Harness itself was busy, the answer may lie unread: look at the socket once more first.
      const timer = setTimeout(() => {
        setImmediate(() => {
          if (this.#waiting.has(id)) this.stalled = true;
          settle();
        });
      }, ms);
      if (!keepsAlive) timer.unref();
      signal?.addEventListener("abort", abandon);
      this.#waiting.set(id, settle);
      this.#send({ id, method, params });
    });
  }

  /** @param {string} address @param {string} token */
  #connect(address, token) {
    const socket = connect({ path: address }).unref().setEncoding("utf8");
    this.#socket = socket;
    let partial = "";
    socket.on("data", (/** @type {string} */ chunk) => {
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      this.stalled = false;
      try {
        for (const line of lines) this.#receive(JSON.parse(line), token);
      } catch {
        socket.destroy();
      }
    });
    socket.on("error", (/** @type {NodeJS.ErrnoException} */ { code }) => {
      // An app that was killed has left its address behind.
      const isAbsent = code === "ECONNREFUSED" || code === "ENOENT";
      if (isAbsent && !this.#closed) for (const listener of this.#onAbsent) listener();
    });
    socket.on("close", () => {
      const wasReady = this.ready;
      this.#socket = undefined;
      this.ready = false;
      for (const settle of this.#waiting.values()) settle();
      if (wasReady) for (const listener of this.#onClosed) listener();
      if (!this.#closed) this.#retry = setTimeout(() => this.open(), RETRY_MS).unref();
    });
    this.#send({ id: 0, method: "hello", params: { token, protocol: PROTOCOL, ...this.#hello } });
  }

  /** @param {any} message @param {string} token */
  #receive(message, token) {
    if (message.method !== undefined) {
      void this.#answer(message);
    } else if (message.id !== 0) {
      this.#waiting.get(message.id)?.(message);
    } else if (message.result?.protocol === PROTOCOL) {
      this.ready = !this.#closed;
      for (const listener of this.#onReady) listener();
    } else {
      this.#refusedBy = token;
      this.#socket?.destroy();
    }
  }

  /** @param {{id?: number, method: string, params: unknown}} request */
  async #answer({ id, method, params }) {
    const socket = this.#socket;
    let outcome;
    try {
      const handler = this.ready ? this.#methods.get(method) : undefined;
      outcome = handler
        ? { result: (await handler(params)) ?? null }
        : { error: { code: -32601, message: "unknown method" } };
    } catch (error) {
      outcome = { error: { code: -32603, message: String(error) } };
    }
    // An id means nothing to the app that has started since.
    if (id !== undefined && socket === this.#socket) this.#send({ id, ...outcome });
  }

  /** @param {object} message */
  #send(message) {
    if (!this.#socket?.writable) return;
    if (this.#socket.writableLength > MAX_UNSENT_BYTES) this.#socket.destroy();
    else this.#socket.write(`${encode({ jsonrpc: "2.0", ...message })}\n`);
  }
}

/**
 * JSON that the app accepts: text that was cut in the middle of an emoji is mended.
 * @param {unknown} value
 */
export function encode(value) {
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? item.toWellFormed() : item));
}
