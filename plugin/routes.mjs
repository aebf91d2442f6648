/** Reporting the Harness's routes to the app, and making its balance requests. The app is never given a key. */

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { debounced } from "./debounce.mjs";
import { get, keyRoutes, withoutKey } from "./route-keys.mjs";
import { RouteServices } from "./route-services.mjs";
import { SIGNED_IN, SignedIn } from "./route-signed-in.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Surface } from "./surface.mjs" */
/** @import { Context } from "./types.mjs" */
/**
 * @typedef {object} Route
 * @property {string} name
 * @property {string} origin
 * @property {string} secret
 * @property {string} [path]
 * @property {boolean} [isBuiltIn]
 * @property {boolean} [signedIn]
 * @property {string} [topUpUrl]
 */

/** How long a Harness that does not say when it is ready gets to start. */
const START_MS = 3000;
/** The label that some keys begin with, such as `sk-api-`. It tells a provider's kinds of account apart. */
const KEY_LABEL = /^sk-[a-z]{2,4}-/;
const CHANGES = [
  "llm/adapters-updated",
  "settings/document-updated",
  "credentials/record-updated",
  "credentials/reference-updated",
];

export class Routes {
  /** @type {Route[]} */
  #routes = [];
  /** @type {Promise<void>} */
  #reporting = Promise.resolve();
  #hasReadySignal;
  #signedIn;
  #queued = false;
  #started = false;
  #lastReport = "";
  #stop = new AbortController();
  #ctx;
  #link;
  #surface;

  /** Whether this Harness can wake sessions. It stays true while the service goes away at shutdown. */
  resumable = false;

  /**
   * The services and methods that this Harness lacks, as of the last report, such as `llm.listProviders`.
   * A service that some profiles do without is named only when nothing stands in for it.
   * @type {string[]}
   */
  missing = [];

  /** @param {Context} ctx @param {Link} link @param {Surface} surface */
  constructor(ctx, link, surface) {
    this.#ctx = ctx;
    this.#link = link;
    this.#surface = surface;
    this.#signedIn = new SignedIn(ctx);
    link.serve("read", (request) => this.#read(request));
    link.onReady(() => {
      this.#lastReport = "";
      this.#report();
    });
    surface.onChange(() => this.#report());
    // Routes vanish one by one at shutdown. The delay lets the plugin be unloaded before it reports that.
    const changed = debounced(() => this.#report());
    for (const event of CHANGES) ctx.on(event, changed);
    ctx.inject(["sessionController"], () => {
      this.resumable = true;
      this.#report();
    });
    ctx.effect(() => () => this.#stop.abort());
    // They appear one by one at start too. Half a list would read as accounts that have gone.
    const appReady = ctx.get("appReady");
    this.#hasReadySignal = typeof appReady?.onReady === "function";
    if (this.#hasReadySignal) appReady.onReady(() => this.#begin());
    else setTimeout(() => this.#begin(), START_MS).unref();
  }

  get isReported() {
    return this.#started && (!this.#link.ready || this.#lastReport !== "");
  }

  /** For a step that comes before the first report, as the first one of a one-shot run does. @param {number} ms */
  async reportWithin(ms) {
    if (!this.#started) this.#begin();
    await Promise.race([this.#reporting, sleep(ms)]);
  }

  /** Some providers echo the key in their errors. @param {string} text */
  withoutKeys(text) {
    return this.#routes.reduce((clean, { signedIn, secret }) => (signedIn ? clean : withoutKey(clean, secret)), text);
  }

  #begin() {
    this.#started = true;
    this.#report();
  }

  #report() {
    if (!this.#started || this.#queued || this.#stop.signal.aborted) return;
    this.#queued = true;
    this.#reporting = this.#reporting.then(async () => {
      this.#queued = false;
      try {
        const services = new RouteServices(this.#ctx);
        if (!this.#hasReadySignal) services.missing.add("appReady.onReady");
        const [withKeys, signedIn] = await Promise.all([
          keyRoutes(services, this.#surface.contract?.origins ?? {}),
          this.#signedIn.routes(services),
        ]);
        const rivals = this.#rivals(services);
        this.#routes = [...withKeys.filter(({ name }) => name !== SIGNED_IN), ...signedIn];
        this.missing = [...services.missing].sort();
        this.#send(rivals);
      } catch (error) {
        if (!this.#stop.signal.aborted) this.#ctx.logger.warn(`dsh-gauge: ${this.withoutKeys(String(error))}`);
      }
    });
  }

  /** @param {RouteServices} services */
  #rivals(services) {
    try {
      return this.#surface.rivals();
    } catch {
      services.missing.add("loader.entries");
      return [];
    }
  }

  /** @param {string[]} rivals */
  #send(rivals) {
    if (!this.#link.ready) return;
    const routes = this.#routes.map((route) => ({
      name: route.name,
      origin: route.origin,
      account: this.#account(route),
      signed_in: route.signedIn,
      top_up_url: route.topUpUrl,
      path: route.path,
      key_start: route.signedIn ? undefined : KEY_LABEL.exec(route.secret)?.[0],
      is_built_in: route.isBuiltIn,
    }));
    const setup = { routes, resumable: this.resumable, rivals, version: this.#signedIn.version };
    if (JSON.stringify(setup) !== this.#lastReport) this.#link.notify("setup", setup);
    this.#lastReport = JSON.stringify(setup);
  }

  /** @param {Route} route */
  #account({ origin, secret }) {
    return createHash("sha256")
      .update(`${this.#surface.contract?.salt}\n${origin}\n${secret}`)
      .digest("hex")
      .slice(0, 16);
  }

  /** @param {{route: string, path: string, seconds: number, limit: number}} request */
  async #read({ route: name, path, seconds, limit }) {
    const route = this.#routes.find((candidate) => candidate.name === name);
    if (!route) return { error: "no_key" };
    const signal = AbortSignal.any([this.#stop.signal, AbortSignal.timeout(seconds * 1000)]);
    try {
      const reply = await (route.signedIn ? this.#signedIn.read(seconds) : get(route, path, limit, signal));
      return { account: this.#account(route), ...reply };
    } catch {
      return { error: signal.aborted ? "timeout" : "network" };
    }
  }
}
