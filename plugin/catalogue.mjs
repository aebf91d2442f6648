/** Telling the app what this Harness has: its models with their windows, and any service that it lacks. */

import { debounced } from "./debounce.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Routes } from "./routes.mjs" */
/** @import { Surface } from "./surface.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Context } from "./types.mjs" */

const MAX_MODELS = 500;
const CHANGES = ["llm/adapters-updated", "settings/document-updated", "credentials/record-updated"];

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Routes} routes @param {Surface} surface */
export function reportCatalogue(ctx, link, sessions, routes, surface) {
  const changed = debounced(() => sessions.isUnloaded || sessions.attempt(report));
  for (const event of CHANGES) ctx.on(event, changed);
  link.onReady(changed);
  // Services appear one by one at the start.
  let isStarted = !ctx.get("appReady")?.onReady;
  ctx.get("appReady")?.onReady?.(() => {
    isStarted = true;
    changed();
  });

  async function report() {
    const llm = ctx.get("llm");
    if (!link.ready) return;
    /** @type {{id: string}[]} */
    const providers = llm?.listModels && llm.resolveModelInfo ? (llm.listProviders?.() ?? []) : [];
    const windows = await Promise.all(providers.map(async ({ id }) => [id, await windowsOf(llm, id)]));
    const missing = isStarted ? [...(surface.contract?.needs ?? []).flatMap(missingPart), ...routes.missing] : [];
    link.notify("catalogue", { windows: Object.fromEntries(windows), missing: [...new Set(missing)] });
  }

  /** @param {string} need A service and one of its members. */
  function missingPart(need) {
    const [service, member] = need.split(".");
    if (!ctx.get(service)) return [service];
    return ctx.get(service)[member] === undefined ? [need] : [];
  }
}

/** A route with no key has no models. @param {any} llm @param {string} route */
async function windowsOf(llm, route) {
  /** @type {Record<string, number>} */
  const windows = {};
  for (const { id } of (await llm.listModels(route).catch(() => [])).slice(0, MAX_MODELS)) {
    const window = (await llm.resolveModelInfo(route, id).catch(() => undefined))?.context?.contextWindow;
    if (window) windows[id] = window;
  }
  return windows;
}
