/** Telling the app which models this Harness can call, and how long a conversation each can hold. */

/** @import { Link } from "./link.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Context } from "./types.mjs" */

const MAX_MODELS = 500;
const CHANGES = ["llm/adapters-updated", "settings/document-updated", "credentials/record-updated"];
const SETTLE_MS = 200;

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions */
export function reportModels(ctx, link, sessions) {
  /** @type {NodeJS.Timeout | undefined} */
  let settling;
  const changed = () => {
    clearTimeout(settling);
    settling = setTimeout(() => sessions.isUnloaded || sessions.attempt(report), SETTLE_MS).unref();
  };
  for (const event of CHANGES) ctx.on(event, changed);
  link.onReady(changed);

  async function report() {
    const llm = ctx.get("llm");
    if (!link.ready || !llm?.listProviders || !llm.listModels || !llm.resolveModelInfo) return;
    /** @type {string[]} */
    const routes = llm.listProviders().map((/** @type {{id: string}} */ { id }) => id);
    const windows = await Promise.all(routes.map(async (route) => [route, await windowsOf(llm, route)]));
    link.notify("models", { windows: Object.fromEntries(windows) });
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
