/** The route of the DeepSeek account that the Harness is signed in to, and that account's balance. */

import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { address } from "./route-keys.mjs";

/** @import { RouteServices } from "./route-services.mjs" */
/** @import { Route } from "./routes.mjs" */
/** @import { Context } from "./types.mjs" */

export const SIGNED_IN = "deepseek-account";
const GRANT = "deepseek-account-platform/default";
const PROFILE_MS = 1500;

export class SignedIn {
  /** The signed-in id, by the grant that it was read with. @type {{grant: string, id: string} | undefined} */
  #identity;
  /** @type {Promise<any> | undefined} */
  #balance;
  #ctx;

  /** The Harness's version, where it can be found. @type {string | undefined} */
  version;

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
    this.version = harnessVersion(ctx.get("profileContext")?.installAnchor);
  }

  /** One route, or none while signed out. @param {RouteServices} services @returns {Promise<Route[]>} */
  async routes(services) {
    if (!services.has("credentials")) return [];
    const grant = (await services.call("credentials", "readRecord", GRANT))?.payload?.token;
    const topUpUrl = grant && (await services.call("deepseekAccount", "getState"))?.links?.topUpUrl;
    if (!topUpUrl) return [];
    if (!this.version) services.missing.add("profileContext.installAnchor");
    for (const method of ["getProfile", "getBalance"]) {
      if (!this.#ctx.get("deepseekAccount")?.[method]) services.missing.add(`deepseekAccount.${method}`);
    }
    if (this.#identity?.grant !== grant) {
      // With no network the id is not to be had, and the grant stands in for it.
      const asked = this.#ask("getProfile")?.catch(() => undefined);
      const profile = await Promise.race([asked, sleep(PROFILE_MS, undefined, { ref: false })]);
      this.#identity = { grant, id: profile?.value?.id ?? grant };
    }
    const secret = this.#identity?.id ?? grant;
    return [{ name: SIGNED_IN, origin: address(topUpUrl).origin, secret, signedIn: true, topUpUrl }];
  }

  /** The Harness's own call can take 30 s and cannot be cancelled, so a second one joins it. @param {number} seconds */
  async read(seconds) {
    this.#balance ??= this.#ask("getBalance")?.finally(() => {
      this.#balance = undefined;
    });
    if (!this.#balance) return { error: "harness_lacks" };
    const balance = await Promise.race([this.#balance, sleep(seconds * 1000, "late", { ref: false })]);
    if (balance?.status === "ready") return { status: 200, body: JSON.stringify(balance) };
    return { error: balance === "late" ? "timeout" : balance ? "account_failed" : "signed_out" };
  }

  /**
   * DeepSeek is told the Harness's own version. It may refuse any other, and a refusal signs the user out.
   * @param {string} method @returns {Promise<any> | undefined} Nothing if it cannot be asked.
   */
  #ask(method) {
    if (!this.version) return undefined;
    const client = { version: this.version, locale: "en", timezoneOffsetSeconds: -60 * new Date().getTimezoneOffset() };
    return this.#ctx.get("deepseekAccount")?.[method]?.(client);
  }
}

/**
 * The version of the Harness's own packages. An app that embeds the Harness may have another one at the anchor.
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
