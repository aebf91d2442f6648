/** Mends two things that keep the page of the Harness's wheel from loading in a scratch home. */

import { writeFileSync } from "node:fs";
import { registerHooks } from "node:module";

export const name = "dsh-gauge-page-fix";

const PICKER = "@deepseek-ai/dsh-host-directory-picker";
const BESIDE_PICKER = `file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/${PICKER}-native/lib/index.js`;

/** @param {any} ctx */
export function apply(ctx) {
  // The wheel holds this package in a place where the workspace controller does not look for it.
  registerHooks({
    resolve: (specifier, context, next) =>
      next(specifier, specifier === PICKER ? { ...context, parentURL: BESIDE_PICKER } : context),
  });
  ctx.inject(["workspaceController"], () => writeFileSync(String(process.env.DSH_GAUGE_PAGE_FILE), ""));
  // On a machine with no network the browser calls itself offline, and the page would not connect even to loopback.
  const text = 'Object.defineProperty(navigator, "onLine", { value: true });';
  ctx.on("webserver/index-inject", (/** @type {object[]} */ rows) =>
    rows.push({ kind: "script", placement: "head", text }),
  );
}
