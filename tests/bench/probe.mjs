/** Loads the plugin, and records how long it holds each step's call beyond the Harness's own work. */

import { writeFileSync } from "node:fs";

export async function apply(ctx, { plugin, output }) {
  const waits = [];
  const heldBeforeStep = new Map();
  const timers = {
    "agent/pre-step": (listener) => async (position, next) => {
      const started = performance.now();
      let theirs = 0;
      const decision = await listener(position, async () => {
        const before = performance.now();
        const result = await next();
        theirs = performance.now() - before;
        return result;
      });
      heldBeforeStep.set(position.agent.session.id, performance.now() - started - theirs);
      return decision;
    },
    "llm/stream": (listener) => (options, next) => {
      const started = performance.now();
      return listener(options, () => {
        if (!options.purpose) waits.push(heldBeforeStep.get(options.sessionId) + performance.now() - started);
        return next();
      });
    },
  };
  const on = (event, listener, options) => ctx.on(event, timers[event]?.(listener) ?? listener, options);
  (await import(plugin)).apply(new Proxy(ctx, { get: (_, name) => (name === "on" ? on : ctx[name]) }));
  ctx.effect(() => () => writeFileSync(output, JSON.stringify(waits)));
}
