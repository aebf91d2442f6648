/** Knowing the route of each coming call, and following the model picker while a task waits. */

/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Context, Selection, Session } from "./types.mjs" */

/** @param {Context} ctx @param {Sessions} sessions @param {Reports} reports */
export function followModels(ctx, sessions, reports) {
  // `agent.options` goes stale once the user picks a model; the assembled prompt has the coming step's route.
  ctx.on(
    "system-prompt/assemble",
    async (_assembly, context, next) => {
      const session = context?.agent?.session;
      const notes = session && sessions.notes(session);
      // From this step on the Harness uses a root session's pick by itself.
      if (notes && !sessions.isSubagent(session)) notes.picked = undefined;
      const assembled = await next();
      const { provider = "", model = "" } = notes?.picked ?? assembled.variables ?? {};
      if (notes) Object.assign(notes, { route: provider, model });
      return assembled;
    },
    { prepend: true },
  );

  // A repeated request would keep the model that its step began with.
  ctx.on(
    "agent/request",
    async ({ agent }, next) => {
      const config = await next();
      const notes = sessions.notes(agent.session);
      Object.assign(notes, { expectsCall: true, sent: undefined });
      return notes.picked ? { ...notes.picked } : config;
    },
    { prepend: true },
  );

  ctx.on("session/event", (session, { type, data }) => type === "model/selection" && onPick(session, data));

  /** @param {Session} root @param {Selection} picked */
  function onPick(root, picked) {
    const { route, task } = sessions.notes(root);
    const followers = sessions.isPaused(root) ? sessions.members(root) : [root];
    for (const notes of followers.map((member) => sessions.notes(member)).filter((notes) => notes.route === route)) {
      Object.assign(notes, { picked, route: picked.provider, model: picked.model, hasNews: true });
      notes.nudge?.();
    }
    if (task.isBusy || sessions.isParked(root)) reports.post(root, { busy: task.isBusy });
  }
}
