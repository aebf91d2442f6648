/** The Harness plugin of dsh-gauge. It reports facts and carries out orders; the app decides. */

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { serveAddress } from "./address.mjs";
import { reportCatalogue } from "./catalogue.mjs";
import { guardCalls } from "./gate.mjs";
import { Link } from "./link.mjs";
import { Models } from "./models.mjs";
import { Outbox } from "./outbox.mjs";
import { servePage } from "./page-host.mjs";
import { pauseCalls } from "./pauses.mjs";
import { Queue } from "./queue.mjs";
import { Reports } from "./reports.mjs";
import { Routes } from "./routes.mjs";
import { Sessions } from "./sessions.mjs";
import { shared } from "./shared.mjs";
import { Spending } from "./spending.mjs";
import { startAppWhenAbsent } from "./starter.mjs";
import { Stops } from "./stops.mjs";
import { Surface } from "./surface.mjs";
import { watchTurns } from "./turns.mjs";
import { serveWakes } from "./wake.mjs";

/** @import { Context } from "./types.mjs" */

export const name = "dsh-gauge";
/** @type {string[]} */
export const inject = [];

/** The version in this copy's path, if the app installed it. */
const INSTALLED_AS = /\/plugin\/(\w+)\/index\.mjs/.exec(import.meta.url)?.[1];
/** Copies of the plugin in this process, oldest first. The first acts; the next takes over when it goes. */
const COPIES = Symbol.for("dsh-gauge.copies");

/** @param {Context} ctx */
export function apply(ctx) {
  const globals = /** @type {Record<symbol, (() => void)[]>} */ (/** @type {unknown} */ (globalThis));
  globals[COPIES] ??= [];
  const copies = globals[COPIES];
  const act = () => {
    try {
      start(ctx);
    } catch (error) {
      ctx.logger.warn(`dsh-gauge: ${error}`);
    }
  };
  ctx.effect(() => () => {
    const wasActing = copies[0] === act;
    copies.splice(copies.indexOf(act), 1);
    const next = copies[0];
    // A moment later, when this copy's tools and commands have been withdrawn.
    if (wasActing && next) setTimeout(() => copies[0] === next && next(), 50).unref();
  });
  if (copies.push(act) === 1) act();
  else if (INSTALLED_AS) unloadBundle(ctx);
}

/** The copy that the app installed always fits the app, while a bundle may be older. @param {Context} ctx */
function unloadBundle(ctx) {
  const rows = [...(ctx.get("loader")?.entries?.() ?? [])];
  rows.find(({ options }) => options.id === "gauge-bundle")?.fiber?.dispose?.();
}

/** @param {Context} ctx */
function start(ctx) {
  const profile = ctx.get("profileContext");
  const folder = join(profile?.home ?? (process.env.DSH_HOME?.trim() || join(homedir(), ".dsh")), "gauge");
  const link = new Link(join(folder, "endpoint.json"), {
    role: "harness",
    profile: profile?.name ?? "",
    pid: process.pid,
    boot: shared.boot,
    supported: profile !== undefined,
    plugin: INSTALLED_AS ?? "bundle",
  });
  // Before 0.2 the Harness has no profile context, and a message of ours could leave a session unloadable.
  // There the plugin only connects, so that the app can say why it does nothing.
  ctx.effect(() => () => link.close());
  if (profile) startAppWhenAbsent(ctx, link, folder);
  link.open();
  if (profile) serve(ctx, link, folder);
  else console.warn(JSON.parse(readFileSync(join(folder, "agent.json"), "utf8")).unsupported);
}

/** @param {Context} ctx @param {Link} link @param {string} folder */
function serve(ctx, link, folder) {
  const outbox = new Outbox(join(folder, "outbox"));
  const sessions = new Sessions(ctx);
  const surface = new Surface(ctx, link, sessions, join(folder, "agent.json"));
  const routes = new Routes(ctx, link, surface);
  const reports = new Reports(ctx, link, sessions, routes, outbox);
  const queue = new Queue(ctx, sessions, reports);
  const stops = new Stops(ctx, link, sessions, reports);
  const models = new Models(ctx, link, sessions, reports);
  const spending = new Spending(link, sessions, reports, outbox);
  reportCatalogue(ctx, link, sessions, routes, surface);
  guardCalls(ctx, { link, sessions, routes, reports, queue, models, spending, surface });
  pauseCalls(ctx, link, sessions, reports, stops, surface);
  watchTurns(ctx, link, sessions, reports, stops);
  serveWakes(ctx, link, sessions, reports, queue);
  serveAddress(ctx, link, sessions);
  servePage(ctx, link, sessions, surface);
  ctx.effect(() => () => {
    spending.close();
    outbox.close();
  });
}
