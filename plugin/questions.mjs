/** A session looks as if it were running while it waits for the user, so approvals and questions are reported. */

/** @import { Reports } from "./reports.mjs" */
/** @import { Sessions } from "./sessions.mjs" */
/** @import { Agent, Context } from "./types.mjs" */

/** Many approvals are answered by a policy within this time, with no person involved. */
const UNANSWERED_MS = 300;

/** @param {Context} ctx @param {Sessions} sessions @param {Reports} reports */
export function watchQuestions(ctx, sessions, reports) {
  watch("approval/request", "approval", (request) => request.reason ?? request.toolName);
  watch("user-questions/request", "question", (request) => request.questions?.[0]?.question);

  /** @param {string} event @param {string} kind @param {(request: any) => unknown} textOf */
  function watch(event, kind, textOf) {
    /** @param {{agent?: Agent, signal?: AbortSignal}} request @param {() => Promise<unknown>} next */
    const listener = async (request, next) => {
      if (!request.agent) return next();
      const root = sessions.root(request.agent.session);
      const { questions } = sessions.notes(root).task;
      const question = { kind, text: reports.withoutKeys(String(textOf(request) ?? "")).slice(0, 400), at: new Date() };
      const post = () => sessions.attempt(() => reports.post(root));
      const timer = setTimeout(() => questions.add(question) && post(), UNANSWERED_MS).unref();
      const end = () => {
        clearTimeout(timer);
        // After a Stop or a shutdown, the end of the turn is the news.
        if (questions.delete(question) && !request.signal?.aborted) post();
      };
      request.signal?.addEventListener("abort", end);
      try {
        return await next();
      } finally {
        request.signal?.removeEventListener("abort", end);
        end();
      }
    };
    ctx.on(event, listener, { prepend: true });
  }
}
