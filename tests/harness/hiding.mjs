/** The plugin, with the services and methods that the file `hidden` names taken away from it. */

import { readFileSync } from "node:fs";

export async function apply(ctx, { plugin, hidden }) {
  (await import(plugin)).apply(narrowed(ctx, () => readFileSync(hidden, "utf8").split(" ")));
}

/** A context that lacks what `hiddenNames` returns, such as `goals` or `llm.listModels`. */
export function narrowed(real, hiddenNames) {
  return {
    get(service) {
      const found = real.get(service);
      const names = hiddenNames();
      if (!found || names.includes(service)) return undefined;
      const bound = (value) => (typeof value === "function" ? value.bind(found) : value);
      return new Proxy({}, { get: (_, key) => (names.includes(`${service}.${String(key)}`) ? undefined : bound(found[key])) });
    },
    logger: real.logger,
    on: (...parameters) => real.on(...parameters),
    inject: (services, run) => real.inject(services, (inner) => run(narrowed(inner, hiddenNames))),
    effect: (...parameters) => real.effect(...parameters),
  };
}
