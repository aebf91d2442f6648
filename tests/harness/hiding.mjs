/** The plugin, with the services and methods that the file `hidden` names taken away from it. */

import { readFileSync } from "node:fs";

export async function apply(ctx, { plugin, hidden }) {
  const narrowed = (real) => ({
    get(service) {
      const found = real.get(service);
      const names = readFileSync(hidden, "utf8").split(" ");
      if (!found || names.includes(service)) return undefined;
      const bound = (value) => (typeof value === "function" ? value.bind(found) : value);
      return new Proxy({}, { get: (_, key) => (names.includes(`${service}.${String(key)}`) ? undefined : bound(found[key])) });
    },
    logger: real.logger,
    on: (...parameters) => real.on(...parameters),
    inject: (services, run) => real.inject(services, (inner) => run(narrowed(inner))),
    effect: (...parameters) => real.effect(...parameters),
  });
  (await import(plugin)).apply(narrowed(ctx));
}
