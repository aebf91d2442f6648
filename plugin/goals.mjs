/** A goal starts one paid turn after another, so it is disarmed while its task is parked. */

/** @import { Agent, Context } from "./types.mjs" */

/** @param {Context} ctx @param {Agent | undefined} agent @returns {string | undefined} */
export function armedGoal(ctx, agent) {
  const goal = agent && ctx.get("goals")?.get?.(agent);
  return goal?.phase === "active" && goal.activation === "armed" ? goal.id : undefined;
}

/** Why the goal cannot go on, if it is blocked. @param {Context} ctx @param {Agent} agent @returns {string | undefined} */
export function goalBlock(ctx, agent) {
  const goal = ctx.get("goals")?.get?.(agent);
  return goal?.phase === "blocked" ? String(goal.blockedReason?.message ?? "") : undefined;
}

/** @param {Context} ctx @param {Agent} agent @param {string} id */
export function isGoalActive(ctx, agent, id) {
  const goal = ctx.get("goals")?.get?.(agent);
  return goal?.id === id && goal.phase === "active";
}

/** @param {Context} ctx @param {Agent} agent */
export function disarmGoal(ctx, agent) {
  if (armedGoal(ctx, agent)) ctx.get("goals").disarm?.(agent);
}

/**
 * Only the goal that the stop disarmed, and not once the user has paused it.
 * @param {Context} ctx @param {Agent} agent @param {string | null | undefined} id
 */
export function rearmGoal(ctx, agent, id) {
  const goal = ctx.get("goals")?.get?.(agent);
  if (id && goal?.id === id && goal.phase === "active" && goal.activation !== "armed") {
    ctx.get("goals").resume?.(agent, { id, revision: goal.revision });
  }
}
