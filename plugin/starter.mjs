/** Starting the app when it is not running, as its `start.json` orders. Quit removes that file. */

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { performance } from "node:perf_hooks";

/** @import { Link } from "./link.mjs" */
/** @import { Context } from "./types.mjs" */
/** @typedef {{command: string[], variables: string[], back_off_ms: number[], failed: string}} StartOrder */

/** @param {Context} ctx @param {Link} link @param {string} folder */
export function startAppWhenAbsent(ctx, link, folder) {
  let starts = 0;
  let startedAt = -Infinity;
  let readyAt = 0;
  let lastRunMs = 0;
  let hasWarned = false;

  link.onReady(() => {
    readyAt = performance.now();
  });
  link.onClosed(() => {
    lastRunMs = performance.now() - readyAt;
  });
  link.onAbsent(() => {
    try {
      if (existsSync(join(folder, "start.json"))) startIfDue(readJson(join(folder, "start.json")));
      else if (!readyAt && !hasWarned && !existsSync(join(folder, "agent.json"))) warnOnce(howToGetTheApp(ctx));
    } catch {
      // A damaged order starts nothing. The app writes it anew when the user starts it.
    }
  });

  /** @param {StartOrder} order */
  function startIfDue(order) {
    const waits = order.back_off_ms;
    if (lastRunMs >= Math.max(...waits)) starts = 0;
    if (starts > 0 && performance.now() - startedAt < waits[Math.min(starts, waits.length) - 1]) return;
    starts += 1;
    startedAt = performance.now();
    lastRunMs = 0;
    const [program, ...args] = order.command;
    // It runs outside the workspace, because Windows cannot remove a folder that a process is in.
    const env = inherited(ctx, order.variables);
    const app = spawn(program, args, { cwd: homedir(), env, detached: true, stdio: "ignore" });
    app.on("error", () => warnOnce(order.failed)).unref();
  }

  /** @param {string} line */
  function warnOnce(line) {
    if (!hasWarned) console.warn(line);
    hasWarned = true;
  }
}

/**
 * A workspace's `.env` is in `process.env` too. That comes with a clone, so it is left out.
 * @param {Context} ctx @param {string[]} names
 */
function inherited(ctx, names) {
  const launch = ctx.get("launchEnvironment");
  const read = (/** @type {string} */ name) =>
    launch?.getFrom ? launch.getFrom(name, ["process", "user-env"])?.value : process.env[name];
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

/** This sentence cannot come from the app. It names the place that the plugin was added from. @param {Context} ctx */
function howToGetTheApp(ctx) {
  const { home, name } = ctx.get("profileContext");
  const sentences = readJson(new URL("no-app.json", import.meta.url));
  const sentence = sentences[new Intl.Locale(Intl.DateTimeFormat().resolvedOptions().locale).language] ?? sentences.en;
  const source = readJson(join(home, "profiles", name, "package.json")).dependencies["dsh-gauge"];
  return sentence.replace("{source}", () => source.replace(/(?<=https?:\/\/)[^/]*@/, ""));
}

/** @param {string | URL} path */
function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}
