/** The model of each coming call: the session's own, the one that the user picks during a wait, or the app's. */

/** @import { Link } from "./link.mjs" */
/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Choice, Context, Selection, Session } from "./types.mjs" */
/** @typedef {{session: string, route: string, is_root: boolean, to: Choice, most_tokens: number}} MoveRequest */

export class Models {
  #ctx;
  #sessions;
  #reports;

  /** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Reports} reports */
  constructor(ctx, link, sessions, reports) {
    this.#ctx = ctx;
    this.#sessions = sessions;
    this.#reports = reports;

    // `agent.options` goes stale once the user picks a model; the assembled prompt has the coming step's route.
    ctx.on(
      "system-prompt/assemble",
      async (_assembly, context, next) => {
        const assembled = await next();
        const notes = context?.agent && sessions.notes(context.agent.session);
        if (!notes) return assembled;
        const own = assembled.variables ?? {};
        const isAdopted = notes.override?.provider === own.provider && notes.override?.model === own.model;
        if (isAdopted) notes.override = undefined;
        const { provider = "", model = "" } = notes.override ?? own;
        Object.assign(notes, { route: provider, model });
        return assembled;
      },
      { prepend: true },
    );

    // A repeated request would keep the model that its step began with. Nothing of that model's settings is kept,
    // because an effort that the new one lacks would fail the turn.
    ctx.on(
      "agent/request",
      async ({ agent }, next) => {
        const config = await next();
        const notes = sessions.notes(agent.session);
        Object.assign(notes, { expectsCall: true, sent: undefined });
        return notes.override ? { ...notes.override } : config;
      },
      { prepend: true },
    );

    ctx.on("session/event", (session, { type, data }) => type === "model/selection" && this.#onPick(session, data));
    link.serve("move", (request) => this.#move(request));
  }

  /** The app sends the session back to its own model as a turn begins. @param {Session} root @param {Choice} home */
  goBack(root, home) {
    this.#redirect(root, [root], selectionOf(home));
  }

  /** @param {Session} root @param {Selection} picked */
  #onPick(root, picked) {
    const notes = this.#sessions.notes(root);
    notes.task.picks += 1;
    this.#redirect(root, this.#sessions.isPaused(root) ? this.#on(root, notes.route) : [root], picked);
  }

  /** It answers with the longest conversation, and moves nothing if that is too long. @param {MoveRequest} request */
  async #move({ session, route, is_root: isRoot, to, most_tokens: mostTokens }) {
    const ctx = this.#ctx;
    const opened = this.#sessions.agentNamed(session)
      ? undefined
      : await ctx.get("sessionController").resolveAgent(session);
    if (opened?.error) throw opened.error;
    await ctx.get("llm").resolveCallConfig(selectionOf(to));
    const root = this.#sessions.agentNamed(session)?.session;
    if (!root) throw new Error("the session is closed");
    const members = [...new Set([...(isRoot ? [root] : []), ...this.#on(root, route)])];
    const tokens = Math.max(0, ...members.map((member) => ctx.get("tokenMeter")?.measure?.(member).totalTokens ?? 0));
    if (tokens > mostTokens) return { tokens };
    const previous = this.#inUse(root);
    this.#redirect(root, members, selectionOf(to));
    return { tokens, previous };
  }

  /** @param {Session} root @param {string} route */
  #on(root, route) {
    return this.#sessions.members(root).filter((member) => this.#sessions.notes(member).route === route);
  }

  /** An effort is kept only if the user chose it. @param {Session} root @returns {Choice | undefined} */
  #inUse(root) {
    const header = root.requestHeader?.();
    const used = this.#sessions.notes(root).override ?? header?.config;
    const isDefault = used === header?.config && header?.adapterDefaults?.reasoningEffort;
    return used && { route: used.provider, model: used.model, effort: isDefault ? undefined : used.reasoningEffort };
  }

  /** @param {Session} root @param {Session[]} members @param {Selection} override */
  #redirect(root, members, override) {
    for (const notes of members.map((member) => this.#sessions.notes(member))) {
      Object.assign(notes, { override, route: override.provider, model: override.model, hasNews: true });
      notes.nudge?.();
    }
    this.#reports.post(root, { busy: this.#sessions.notes(root).task.isBusy });
  }
}

/** @param {Choice} choice @returns {Selection} */
function selectionOf({ route, model, effort }) {
  return { provider: route, model, ...(effort ? { reasoningEffort: effort } : {}) };
}
