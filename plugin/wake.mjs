/** Parked sessions: reporting what they did unwatched, and waking them. */

import { rearmGoal } from "./goals.mjs";
import { isTyped, SOURCE, wakeMessage } from "./messages.mjs";
import { shared } from "./shared.mjs";
import { describeEnding } from "./turns.mjs";

/** @import { Link } from "./link.mjs" */
/** @import { Queue } from "./queue.mjs" */
/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context, Parked } from "./types.mjs" */
/** @typedef {{task: Parked, turn: number, since: number, is_unseen: boolean}} TailRequest */

/** @type {Record<string, string>} */
const ACCESS = { "session/not-found": "deleted", "session/writer-held": "elsewhere" };

/** @param {Context} ctx @param {Link} link @param {Sessions} sessions @param {Reports} reports @param {Queue} queue */
export function serveWakes(ctx, link, sessions, reports, queue) {
  /** @returns {string[]} */
  const archived = () => ctx.get("workspaceRegistry")?.archivedSessionIds ?? [];

  link.serve("parked", (/** @type {{added?: Parked[], removed?: string[], all?: string[] | null}} */ change) => {
    const all = change.all && new Set(change.all);
    for (const id of all ? [...shared.parked.keys()] : []) if (!all?.has(id)) shared.parked.delete(id);
    for (const id of change.removed ?? []) shared.parked.delete(id);
    for (const parked of change.added ?? []) {
      const agent = sessions.agentNamed(parked.session);
      // If a turn is under way, the app has not yet heard of it.
      const notes = agent && sessions.notes(agent.session);
      const isInTurn = notes !== undefined && (notes.turn > 0 || notes.wasParked);
      shared.parked.set(parked.session, isInTurn ? { ...parked, is_parked: false } : parked);
      if (agent) sessions.attempt(() => queue.restore(agent, parked));
      // The user has taken the task over before this Harness heard that it was parked.
      if (agent && notes?.turn && notes.task.typed) sessions.attempt(() => rearmGoal(ctx, agent, parked.goal));
    }
  });

  link.serve("tail", async (/** @type {TailRequest} */ request) => {
    if (archived().includes(request.task.session)) return { access: "archived" };
    const { agent, error } = await ctx.get("sessionController").resolveAgent(request.task.session);
    if (!agent) return { access: ACCESS[error.code] ?? "unavailable" };
    await queue.restore(agent, request.task);
    await catchUp(agent, request);
    return { access: "open", running: agent.status === "running", mark: markOf(agent) };
  });

  // Nothing is awaited between the last look at the session and the send, so the user cannot slip in between.
  link.serve("wake", (/** @type {{task: Parked, mark: number, text: string}} */ { task, mark, text }) => {
    const agent = sessions.agentNamed(task.session);
    if (agent?.status !== "idle" || archived().includes(task.session) || markOf(agent) !== mark) return false;
    queue.wake(agent, wakeMessage(text), task);
    // The model must hear that `critical` has passed, so the first call waits for the app.
    sessions.notes(agent.session).spareSteps = 0;
    sessions.notes(agent.session).task.woken += 1;
    reports.post(agent.session, { durable: true });
    return true;
  });

  let reported = new Set();
  ctx.on("domain/changed", () =>
    setImmediate(() =>
      sessions.attempt(() => {
        const fresh = archived().filter((id) => !reported.has(id));
        reported = new Set(archived());
        if (fresh.length > 0) link.notify("archived", { sessions: fresh.slice(-5000) });
      }),
    ).unref(),
  );

  /** @param {Agent} agent */
  const markOf = (agent) => sessions.notes(agent.session).task.reports;

  /**
   * Report the turns that were taken while no plugin watched, as one.
   * @param {Agent} agent @param {TailRequest} request
   */
  async function catchUp({ session }, { turn, since, is_unseen: isUnseen }) {
    const { task } = sessions.notes(session);
    const log = task.reportedTurn > 0 ? [] : await sessions.log(session);
    if (task.reportedTurn > 0) return;
    const stop = log.findLastIndex(({ type, time, data }) =>
      turn === 0 ? time <= since : type === "turn/end" && data.turn <= turn,
    );
    const after = log.slice(stop + 1);
    const lastStep = after.findLast(({ type }) => type === "step/start");
    const end = lastStep && after.find(({ type, data }) => type === "turn/end" && data.turn === lastStep.data.turn);
    if (end) {
      const read = after.filter(({ type }) => type === "user/message").map(({ data }) => data);
      task.typed += Number(read.some(isTyped));
      task.woken += Number(read.some(({ source }) => source.kind === SOURCE && source.form === "notice"));
      const replied = after.some(({ type, data }) => type === "assistant/message" && data.turn === end.data.turn);
      reports.post(session, { ending: { ...describeEnding(end, reports), replied }, turn: end.data.turn });
    } else if (isUnseen && log[stop]?.data.turn === turn && log[stop].data.reason?.kind === "completed") {
      task.woken += 1;
      reports.post(session, { ending: { kind: "completed", replied: true }, turn });
    }
  }
}
