/** The routes that are paid with an API key: finding each one's address and key, and making a request with it. */

/** @import { RouteServices } from "./route-services.mjs" */
/** @import { Route } from "./routes.mjs" */

const OFFICIAL = "deepseek-official";
const MAX_PATH = 500;
const NO_ADDRESS = { origin: "", path: "" };
/** A shorter key is a placeholder, and its characters could be part of any text. */
const SHORTEST_SECRET = 8;

/**
 * @param {RouteServices} services
 * @param {Record<string, string>} usualOrigins By route, for those whose address the Harness does not list.
 * @returns {Promise<Route[]>}
 */
export async function keyRoutes(services, usualOrigins) {
  /** @type {{id: string}[] | undefined} */
  const active = await services.call("llm", "listProviders");
  const entries = (await services.call("llm", "listConfigurableProviders")) ?? [];
  const configs = await rowConfigs(services);
  const routes = [];
  for (const entry of entries) {
    const name = entry.provider;
    if (!active?.some(({ id }) => id === name)) continue;
    let config = configs?.find(({ ns }) => ns === entry.settingsNs)?.value;
    for (const step of entry.settingsPath ?? []) config = config?.[step];
    const keyName = config?.apiKeyEnv ?? (name === OFFICIAL ? "DEEPSEEK_API_KEY" : entry.nativeAuth?.env?.[0]);
    const secret = typeof keyName === "string" && (await credential(services, keyName))?.trim();
    if (!secret) continue;
    const builtIn = address(entry.defaultBaseURL ?? usualOrigins[name]);
    const chosen = config?.baseURL || (name === OFFICIAL && (await environment(services, "DEEPSEEK_BASE_URL")));
    // Without the settings, the usual address would be a guess, and the key may be meant for another one.
    const { origin, path } = configs ? (chosen ? address(chosen) : builtIn) : NO_ADDRESS;
    routes.push({ name, origin, path, secret, isBuiltIn: origin === builtIn.origin });
  }
  return routes;
}

/**
 * Only to the route's own origin, and never along a redirect.
 * @param {Route} route @param {string} path @param {number} limit @param {AbortSignal} signal
 */
export async function get({ origin, secret }, path, limit, signal) {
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
  return { status: response.status, body: withoutKey(new TextDecoder().decode(Buffer.concat(chunks)), secret) };
}

/** Some providers echo the key in their errors. @param {string} text @param {string} secret */
export function withoutKey(text, secret) {
  return secret.length >= SHORTEST_SECRET ? text.replaceAll(secret, "…") : text;
}

/** @param {unknown} text @returns {{origin: string, path: string}} */
export function address(text) {
  if (typeof text !== "string" || !/^\s*https?:/i.test(text) || !URL.canParse(text)) return NO_ADDRESS;
  const { origin, pathname } = new URL(text);
  return { origin, path: pathname.slice(0, MAX_PATH) };
}

/**
 * The settings of each row: from the settings service or, in a profile without one, as the loader has them.
 * @param {RouteServices} services @returns {Promise<{ns: string, value: any}[] | undefined>}
 */
async function rowConfigs(services) {
  const described = services.has("settings") && (await services.call("settings", "describe"));
  if (described) return described;
  const rows = await services.call("loader", "entries");
  return rows && [...rows].map(({ options }) => ({ ns: options.id, value: options.config }));
}

/**
 * As the Harness does it: from its credentials service or, in a profile without one, from the environment.
 * @param {RouteServices} services @param {string} name @returns {Promise<string | undefined>}
 */
async function credential(services, name) {
  if (!services.has("credentials")) return environment(services, name);
  return (await services.call("credentials", "resolve", name))?.value;
}

/** @param {RouteServices} services @param {string} name @returns {Promise<string | undefined>} */
async function environment(services, name) {
  return (await services.call("launchEnvironment", "get", name))?.value ?? process.env[name];
}
