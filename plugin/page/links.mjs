/** Opening the session that the address names. `core/service/page_address.py` writes such addresses. */

/** @import { Context } from "../types.mjs" */

const PARAMETER = "dsh-gauge-open";

/** @param {Context} ctx */
export function openLinkedSessions(ctx) {
  const { list } = ctx.get("sessions");
  // The list is empty at first, so this runs again whenever it changes.
  const open = () => {
    const session = new URLSearchParams(location.hash.slice(1)).get(PARAMETER);
    if (!session || !list.getSnapshot().byId[session]) return;
    history.replaceState(history.state, "", location.pathname + location.search);
    ctx.get("uiWorkspace").openSession(session);
  };
  ctx.effect(() => list.subscribe(open));
  ctx.effect(() => {
    addEventListener("hashchange", open);
    return () => removeEventListener("hashchange", open);
  });
  open();
}
