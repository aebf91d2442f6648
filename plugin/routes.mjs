/** The Harness's routes, and balance requests made with their keys. A key never leaves this file. */

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** @import { Link } from "./link.mjs" */
/** @import { Surface } from "./surface.mjs" */
/** @import { Context } from "./types.mjs" */
/** @typedef {{name: string, origin: string, secret: string, signedIn?: boolean, topUpUrl?: string}} Route */

const SIGNED_IN = "deepseek-account";
const GRANT = "deepseek-account-platform/default";
const PROFILE_MS = 1500;
const SETTLE_MS = 200;
const CHANGES = [
  "llm/adapters-updated",
  "settings/document-updated",
  "credentials/record-updated",
  "credentials/reference-updated",
];

export class Routes {
  /** @type {Route[]} */
  #routes = [];
  /** The signed-in id, by the grant that it was read with. @type {{grant: string, id: string} | undefined} */
  #identity;
  /** @type {Promise<any> | undefined} */
  #balance;
  /** @type {Promise<void>} */
  #reporting = Promise.resolve();
  /** @type {NodeJS.Timeout | undefined} */
  #settling;
  #queued = false;
  #started = false;
  #lastReport = "";
  #stop = new AbortController();
  #ctx;
  #link;
  #surface;

  /** Whether this Harness can wake sessions. It stays true while the service goes away at shutdown. */
  resumable = false;

  /** @param {Context} ctx @param {Link} link @param {Surface} surface */
  constructor(ctx, link, surface) {
    this.#ctx = ctx;
    this.#link = link;
    this.#surface = surface;
    link.serve("read", (request) => this.#read(request));
    link.onReady(() => {
      this.#lastReport = "";
      this.#report();
    });
    surface.onChange(() => this.#report());
    // Routes vanish one by one at shutdown, and the pause lets the plugin go first.
    const changed = () => {
      clearTimeout(this.#settling);
      this.#settling = setTimeout(() => this.#report(), SETTLE_MS).unref();
    };
    for (const event of CHANGES) ctx.on(event, changed);
    ctx.inject(["sessionController"], () => {
      this.resumable = true;
      this.#report();
    });
    ctx.effect(() => () => this.#stop.abort());
    // They appear one by one at start too. Half a list would read as accounts that have gone.
    ctx.get("appReady")?.onReady(() => this.#begin());
  }

  get isReported() {
    return this.#started && (!this.#link.ready || this.#lastReport !== "");
  }

  /** For a step that comes before the first report, as the first one of a one-shot run does. @param {number} ms */
  async reportWithin(ms) {
    this.#begin();
    await Promise.race([this.#reporting, sleep(ms)]);
  }

  /** Some providers echo the key in their errors. @param {string} text */
  withoutKeys(text) {
    const keys = this.#routes.filter(({ signedIn, secret }) => !signedIn && secret.length >= 8);
    return keys.reduce((clean, { secret }) => clean.replaceAll(secret, "…"), text);
  }

  #begin() {
    if (this.#started) return;
    this.#started = true;
    this.#report();
  }

  #report() {
    if (!this.#started || this.#queued) return;
    this.#queued = true;
    this.#reporting = this.#reporting.then(async () => {
      this.#queued = false;
      try {
        const found = await Promise.all([this.#keyRoutes(), this.#signedInRoute()]);
        this.#routes = found.flat();
        this.#send();
      } catch (error) {
        if (!this.#stop.signal.aborted) this.#ctx.logger.warn(`dsh-gauge: ${this.withoutKeys(String(error))}`);
      }
    });
  }

  #send() {
    if (!this.#link.ready) return;
    const routes = this.#routes.map((route) => ({
      name: route.name,
      origin: route.origin,
      account: this.#account(route),
      signed_in: route.signedIn,
      top_up_url: route.topUpUrl,
    }));
    const setup = { routes, resumable: this.resumable, rivals: this.#surface.rivals() };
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

  /** @returns {Promise<Route[]>} */
  async #keyRoutes() {
    const ctx = this.#ctx;
    const llm = ctx.get("llm");
    const active = new Set(llm?.listProviders().map((/** @type {{id: string}} */ { id }) => id));
    /** @type {{ns: string, value: any}[]} */
    const settings = ctx.get("settings")?.describe() ?? [];
    const routes = [];
    for (const entry of llm?.listConfigurableProviders() ?? []) {
      const name = entry.provider;
      if (!active.has(name) || name === SIGNED_IN) continue;
      let config = settings.find(({ ns }) => ns === entry.settingsNs)?.value;
      for (const step of entry.settingsPath) config = config?.[step];
      const official = name === "deepseek-official";
      const fromEnvironment = official ? this.#environment("DEEPSEEK_BASE_URL") : undefined;
      const url = config?.baseURL || fromEnvironment || entry.defaultBaseURL || this.#surface.contract?.origins[name];
      const keyName = config?.apiKeyEnv ?? (official ? "DEEPSEEK_API_KEY" : entry.nativeAuth?.env?.[0]);
      const key = keyName && (await this.#credential(keyName))?.trim();
      if (key && URL.canParse(url)) routes.push({ name, origin: new URL(url).origin, secret: key });
    }
    return routes;
  }

  /**
   * As the Harness does it: from its credentials service or, in a profile without one, from the environment.
   * @param {string} name @returns {Promise<string | undefined>}
   */
  async #credential(name) {
    const credentials = this.#ctx.get("credentials");
    return credentials ? (await credentials.resolve(name))?.value : this.#environment(name);
  }

  /** @param {string} name @returns {string | undefined} */
  #environment(name) {
    return this.#ctx.get("launchEnvironment")?.get(name)?.value ?? process.env[name];
  }

  /** @returns {Promise<Route[]>} */
  async #signedInRoute() {
    const account = this.#ctx.get("deepseekAccount");
    const grant = account && (await this.#ctx.get("credentials")?.readRecord(GRANT))?.payload?.token;
    if (!grant) return [];
    if (this.#identity?.grant !== grant) {
      // With no network the id is not to be had, and the grant stands in for it.
      const asked = account.getProfile(client()).catch(() => undefined);
      const profile = await Promise.race([asked, sleep(PROFILE_MS, undefined, { ref: false })]);
      this.#identity = { grant, id: profile?.value?.id ?? grant };
    }
    const { topUpUrl } = (await account.getState()).links;
    const secret = this.#identity?.id ?? grant;
    return [{ name: SIGNED_IN, origin: new URL(topUpUrl).origin, secret, signedIn: true, topUpUrl }];
  }

  /** @param {{route: string, path: string, seconds: number, limit: number}} request */
  async #read({ route: name, path, seconds, limit }) {
    const route = this.#routes.find((candidate) => candidate.name === name);
    if (!route) return { error: "no_key" };
    const signal = AbortSignal.any([this.#stop.signal, AbortSignal.timeout(seconds * 1000)]);
    try {
      const reply = await (route.signedIn ? this.#readSignedIn(seconds) : get(route, path, limit, signal));
      return { account: this.#account(route), ...reply };
    } catch {
      return { error: signal.aborted ? "timeout" : "network" };
    }
  }

  /** The Harness's own call can take 30 s and cannot be cancelled, so a second one joins it. @param {number} seconds */
  async #readSignedIn(seconds) {
    this.#balance ??= this.#ctx
      .get("deepseekAccount")
      .getBalance(client())
      .finally(() => {
        this.#balance = undefined;
      });
    const balance = await Promise.race([this.#balance, sleep(seconds * 1000, "late", { ref: false })]);
    if (balance?.status === "ready") return { status: 200, body: JSON.stringify(balance) };
    return { error: balance === "late" ? "timeout" : balance ? "account_failed" : "signed_out" };
  }
}

const client = () => ({
  version: "dsh-gauge",
  locale: "en",
  timezoneOffsetSeconds: -60 * new Date().getTimezoneOffset(),
});

/**
 * Only to the route's own origin, and never along a redirect.
 * @param {Route} route @param {string} path @param {number} limit @param {AbortSignal} signal
 */
async function get({ origin, secret }, path, limit, signal) {
  const url = new URL(path, origin);
  if (url.origin !== origin) return { error: "no_key" };
  const headers = { authorization: `Bearer ${secret}`, accept: "application/json" };
  const response = await fetch(url, { headers, redirect: "manual", signal });
  const chunks = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > limit) return { error: "too_large" };
    chunks.push(chunk);
  }
  const body = new TextDecoder().decode(Buffer.concat(chunks));
  return { status: response.status, body: secret.length >= 8 ? body.replaceAll(secret, "…") : body };
}
