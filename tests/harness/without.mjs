/** The plugin in the real Harness, with some of the Harness's services or methods hidden from it. */

import { renameSync, writeFileSync } from "node:fs";
import { narrowed } from "./hiding.mjs";

export const name = "dsh-gauge-without";

export async function apply(ctx, { plugin, hidden, output, asks }) {
  const lacking = narrowed(ctx, () => hidden.split(" "));
  await record(lacking, plugin, output, asks);
  (await import(plugin)).apply(lacking);
}

/** Plays the app to a second `Routes`: writes down its report, what it finds missing, and its answers to `asks`. */
async function record(ctx, plugin, output, asks) {
  const { Routes } = await import(new URL("routes.mjs", plugin));
  let read;
  let report = {};
  const note = (facts) => {
    report = { ...report, ...facts, missing: routes.missing };
    writeFileSync(`${output}.tmp`, JSON.stringify(report));
    renameSync(`${output}.tmp`, output);
  };
  const link = {
    ready: true,
    serve(_method, handler) {
      read = handler;
    },
    onReady() {},
    async notify(_method, setup) {
      note(setup);
      const ask = (path) => read({ route: "deepseek-official", path, seconds: 10, limit: 10_000 });
      note({ answers: await Promise.all(asks.map(ask)) });
    },
  };
  const routes = new Routes(ctx, link, { contract: { salt: "", origins: {} }, onChange() {}, rivals: () => [] });
  setInterval(() => note({}), 100).unref();
}
