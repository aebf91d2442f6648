/** Calls to the Harness's services for one report of its routes. Any service or method may be missing. */

/** @import { Context } from "./types.mjs" */

export class RouteServices {
  /** The names of those that were needed and are not there. @type {Set<string>} */
  missing = new Set();
  #ctx;

  /** @param {Context} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /** For a service that some profiles do without. @param {string} name */
  has(name) {
    return Boolean(this.#ctx.get(name));
  }

  /**
   * Gives nothing for a method that is missing or fails.
   * @param {string} name @param {string} method @param {unknown[]} parameters @returns {Promise<any>}
   */
  async call(name, method, ...parameters) {
    const service = this.#ctx.get(name);
    try {
      return await service[method](...parameters);
    } catch {
      this.missing.add(service ? `${name}.${method}` : name);
    }
  }
}
