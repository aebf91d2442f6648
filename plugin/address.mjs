/** Telling the app where this Harness's page is. The address signs a browser in, so it is given only on request. */

/** @import { Link } from "./link.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Context } from "./types.mjs" */

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions */
export function serveAddress(ctx, link, sessions) {
  link.serve("address", async (/** @type {{session: string | null}} */ { session }) => {
    const root = ctx.get("webApp")?.getAdvertisedUrl?.();
    const url = (root && ctx.get("connection")?.authenticatedUrl?.(root)) ?? "";
    return { url, has_session: session !== null && (await mayExist(session)) };
  });

  /** A Harness that cannot say is given the benefit of the doubt. @param {string} session */
  async function mayExist(session) {
    const stored = ctx.get("sessionPersistence");
    if (sessions.agentNamed(session) || !stored?.stat) return true;
    return (await stored.stat(session).catch(() => undefined)) !== undefined;
  }
}
