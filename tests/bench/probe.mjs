/** Loads the plugin, and records how long its pre-step listener holds each step beyond the Harness's own work. */

import { writeFileSync } from "node:fs";

export async function apply(ctx, { plugin, output }) {
  const waits = [];
  const timed = (listener) => async (position, next) => {
    const started = performance.now();
    let theirs = 0;
    const decision = await listener(position, async () => {
      const before = performance.now();
      const result = await next();
      theirs = performance.now() - before;
      return result;
    });
    waits.push(performance.now() - started - theirs);
    return decision;
  };
  const on = (event, listener, options) => ctx.on(event, event === "agent/pre-step" ? timed(listener) : listener, options);
  (await import(plugin)).apply(new Proxy(ctx, { get: (_, name) => (name === "on" ? on : ctx[name]) }));
  ctx.effect(() => () => writeFileSync(output, JSON.stringify(waits)));
}
