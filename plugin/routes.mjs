/** The Harness's routes, and balance requests made with their keys. A key never leaves this file. */

import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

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

const SIGNED_IN = "deepseek-account";
const GRANT = "deepseek-account-platform/default";
const PROFILE_MS = 1500;
const SETTLE_MS = 200;
/** How long a Harness that does not say when it is ready gets to start. */
const START_MS = 3000;
const MAX_PATH = 500;
const NO_ADDRESS = { origin: "", path: "" };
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
  /** The signed-in id, by the grant that it was read with. @type {{grant: string, id: string} | undefined} */
  #identity;
  /** @type {Promise<any> | undefined} */
  #balance;
  /** @type {Promise<void>} */
  #reporting = Promise.resolve();
  /** @type {NodeJS.Timeout | undefined} */
  #settling;
  /** What the report under way has found missing. @type {string[]} */
  #lacking = [];
  #hasReadySignal;
  #version;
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
    this.#version = harnessVersion(ctx.get("profileContext")?.installAnchor);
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
    const keys = this.#routes.filter(({ signedIn, secret }) => !signedIn && secret.length >= 8);
    return keys.reduce((clean, { secret }) => clean.replaceAll(secret, "…"), text);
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
        this.#lacking = this.#hasReadySignal ? [] : ["appReady.onReady"];
        const found = await Promise.all([this.#keyRoutes(), this.#signedInRoute()]);
        const rivals = this.#rivals();
        this.#routes = found.flat();
        this.missing = this.#lacking.sort();
        this.#send(rivals);
      } catch (error) {
        if (!this.#stop.signal.aborted) this.#ctx.logger.warn(`dsh-gauge: ${this.withoutKeys(String(error))}`);
      }
    });
  }

  #rivals() {
    try {
      return this.#surface.rivals();
    } catch {
      this.#lack("loader.entries");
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
    const setup = { routes, resumable: this.resumable, rivals, version: this.#version };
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

  /**
   * Call a method of one of the Harness's services. If it is missing or fails, it is named in `missing`.
   * @param {string} name @param {string} method @param {unknown[]} parameters @returns {Promise<any>}
   */
  async #call(name, method, ...parameters) {
    const service = this.#ctx.get(name);
    try {
      return await service[method](...parameters);
    } catch {
      this.#lack(service ? `${name}.${method}` : name);
    }
  }

  /** @param {string} name */
  #lack(name) {
    if (!this.#lacking.includes(name)) this.#lacking.push(name);
  }

  /** @returns {Promise<Route[]>} */
  async #keyRoutes() {
    /** @type {{id: string}[] | undefined} */
    const active = await this.#call("llm", "listProviders");
    const entries = (await this.#call("llm", "listConfigurableProviders")) ?? [];
    const configs = await this.#configs();
    const routes = [];
    for (const entry of entries) {
      const name = entry.provider;
      if (name === SIGNED_IN || !active?.some(({ id }) => id === name)) continue;
      let config = configs?.find(({ ns }) => ns === entry.settingsNs)?.value;
      for (const step of entry.settingsPath ?? []) config = config?.[step];
      const official = name === "deepseek-official";
      const keyName = config?.apiKeyEnv ?? (official ? "DEEPSEEK_API_KEY" : entry.nativeAuth?.env?.[0]);
      const secret = typeof keyName === "string" && (await this.#credential(keyName))?.trim();
      if (!secret) continue;
      const builtIn = address(entry.defaultBaseURL ?? this.#surface.contract?.origins[name]);
      const chosen = config?.baseURL || (official && (await this.#environment("DEEPSEEK_BASE_URL")));
      // Without the settings, the usual address would be a guess, and the key may be meant for another one.
      const { origin, path } = configs ? (chosen ? address(chosen) : builtIn) : NO_ADDRESS;
      routes.push({ name, origin, path, secret, isBuiltIn: origin === builtIn.origin });
    }
    return routes;
  }

  /**
   * The settings of each row: from the settings service or, in a profile without one, as the loader has them.
   * @returns {Promise<{ns: string, value: any}[] | undefined>}
   */
  async #configs() {
    const described = this.#ctx.get("settings") && (await this.#call("settings", "describe"));
    if (described) return described;
    const rows = await this.#call("loader", "entries");
    return rows && [...rows].map(({ options }) => ({ ns: options.id, value: options.config }));
  }

  /**
   * As the Harness does it: from its credentials service or, in a profile without one, from the environment.
   * @param {string} name @returns {Promise<string | undefined>}
   */
  async #credential(name) {
    if (!this.#ctx.get("credentials")) return this.#environment(name);
    return (await this.#call("credentials", "resolve", name))?.value;
  }

  /** @param {string} name @returns {Promise<string | undefined>} */
  async #environment(name) {
    return (await this.#call("launchEnvironment", "get", name))?.value ?? process.env[name];
  }

  /** @returns {Promise<Route[]>} */
  async #signedInRoute() {
    // One-shot profiles have neither service.
    if (!this.#ctx.get("credentials")) return [];
    const grant = (await this.#call("credentials", "readRecord", GRANT))?.payload?.token;
    const topUpUrl = grant && (await this.#call("deepseekAccount", "getState"))?.links?.topUpUrl;
    if (!topUpUrl) return [];
    if (!this.#version) this.#lack("profileContext.installAnchor");
    for (const method of ["getProfile", "getBalance"]) {
      if (!this.#ctx.get("deepseekAccount")?.[method]) this.#lack(`deepseekAccount.${method}`);
    }
    if (this.#identity?.grant !== grant) {
      // With no network the id is not to be had, and the grant stands in for it.
      const asked = this.#askAccount("getProfile")?.catch(() => undefined);
      const profile = await Promise.race([asked, sleep(PROFILE_MS, undefined, { ref: false })]);
      this.#identity = { grant, id: profile?.value?.id ?? grant };
    }
    const secret = this.#identity?.id ?? grant;
    return [{ name: SIGNED_IN, origin: address(topUpUrl).origin, secret, signedIn: true, topUpUrl }];
  }

  /**
   * DeepSeek is told the Harness's own version. It may refuse any other, and a refusal signs the user out.
   * @param {string} method @returns {Promise<any> | undefined} Nothing if it cannot be asked.
   */
  #askAccount(method) {
    if (!this.#version) return undefined;
    const timezoneOffsetSeconds = -60 * new Date().getTimezoneOffset();
    return this.#ctx
      .get("deepseekAccount")
      ?.[method]?.({ version: this.#version, locale: "en", timezoneOffsetSeconds });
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
    this.#balance ??= this.#askAccount("getBalance")?.finally(() => {
      this.#balance = undefined;
    });
    if (!this.#balance) return { error: "harness_lacks" };
    const balance = await Promise.race([this.#balance, sleep(seconds * 1000, "late", { ref: false })]);
    if (balance?.status === "ready") return { status: 200, body: JSON.stringify(balance) };
    return { error: balance === "late" ? "timeout" : balance ? "account_failed" : "signed_out" };
  }
}

/** @param {unknown} text @returns {{origin: string, path: string}} */
function address(text) {
  if (typeof text !== "string" || !/^\s*https?:/i.test(text) || !URL.canParse(text)) return NO_ADDRESS;
  const { origin, pathname } = new URL(text);
  return { origin, path: pathname.slice(0, MAX_PATH) };
}

/**
 * The version of the Harness's own packages. An app that embeds the Harness has another version at the anchor.
 * @param {string | undefined} anchor The `package.json` that the Harness resolves its packages from.
 * @returns {string | undefined}
 */
function harnessVersion(anchor) {
  try {
    return anchor && createRequire(anchor)("@deepseek-ai/dsh-app-boot/package.json").version;
  } catch {
    return undefined;
  }
}

/**
 * Only to the route's own origin, and never along a redirect.
 * @param {Route} route @param {string} path @param {number} limit @param {AbortSignal} signal
 */
async function get({ origin, secret }, path, limit, signal) {
  const url = new URL(path, origin);
  if (url.origin !== origin) return { error: "other_origin" };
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
