/** What the plugin remembers about one live session. It is plain data, and goes when the session does. */

import { randomUUID } from "node:crypto";

/** @import { Failure, Memo, Message, Order, Pending, Selection, Session, Subagent } from "./types.mjs" */

export class Notes {
  /** The turn and step that are open. The turn is 0 between turns. */
  turn = 0;
  step = 0;
  /** The route and model of the coming call. */
  route = "";
  model = "";
  /** The model to use, for as long as the Harness would take another. @type {Selection | undefined} */
  override;
  /** The user has typed something that this step holds, or that any step of this turn held. */
  isStepPrompted = false;
  isTurnPrompted = false;
  /** The app's record of what the model was told. @type {Memo | undefined} */
  memo;
  /** The length of the conversation at the last reply. @type {{route: string, model: string, tokens: number} | undefined} */
  context;
  replied = false;
  lastWords = "";
  /** It has been through a compaction or a pause since its last snapshot. */
  isAfresh = false;
  compactionError = "";

  /** The gate's answer for the call that comes next. @type {Order | undefined} */
  order;
  /** A snapshot that has not yet reached the log. @type {Message | undefined} */
  untold;
  /** The next call on this session is its step's own. */
  expectsCall = false;
  /** A compaction has taken so long that the gate must be asked anew. */
  hasCompacted = false;
  /** How many more steps may go without the app's word. */
  spareSteps = Infinity;
  /** The coming step is the first since the task was parked. */
  wasParked = false;
  /** The answer for which a call was turned back before it was sent. @type {Order | undefined} */
  turnedBack;
  /** How the last call that was sent went. @type {{route: string, isTry: boolean, billed: boolean, isOut: boolean, failure?: Failure} | undefined} */
  sent;
  /** Why its call waits at the gate: for a live read, or for a blocker. @type {"check" | "pause" | undefined} */
  waits;
  /** The app has news for the waiting call. */
  hasNews = false;
  /** Ends the waiting call's sleep. @type {(() => void) | undefined} */
  nudge;
  /** The turn is ending because its call could wait no longer. */
  isAbandoned = false;

  /** Only root sessions use this. */
  task = new TaskNotes();
}

class TaskNotes {
  /** Names this stay of the session in memory. Reports, typed prompts and wakes are counted within it. */
  opening = randomUUID();
  reports = 0;
  typed = 0;
  woken = 0;
  picks = 0;
  /** How many more calls a cap lets the task make without the app's word. */
  spareCalls = Infinity;
  /** The last turn that was reported, and whether the last report said that work goes on. */
  reportedTurn = 0;
  isBusy = false;
  /** The outbox file that the next report makes needless. @type {string | undefined} */
  replaceable;
  /** The id of the goal that is armed, or that this turn's end disarms. @type {string | undefined} */
  goal;
  /** The goal that was disarmed when the task parked itself. @type {string | undefined} */
  parkedGoal;
  /** Why its goal came to be blocked during this work. @type {string | undefined} */
  goalBlock;
  /** What its sessions wait to hear from the user. @type {Set<object>} */
  questions = new Set();
  /** The subagents that are in a turn. @type {Map<Session, Subagent>} */
  subagents = new Map();
  /** Those that have failed since the model last spoke. @type {Subagent[]} */
  dead = [];

  /** Input that a step has taken from the inbox and not yet written to the log. @type {readonly Message[]} */
  claimed = [];
  /** The last of the claimed input was a queued prompt, and not input for the next step. */
  claimedQueued = false;
  /** Input that is in the log, but perhaps not yet on disk. @type {Set<Message>} */
  unflushed = new Set();
  /** The queue that was last changed. */
  lastTarget = "next-turn";
  /** Input that has just been removed, by the user or by a shutdown. @type {Map<string, Pending>} */
  discarded = new Map();
  /** Queued input that the user removed. @type {Set<string>} */
  withdrawn = new Set();
  /** A single prompt is being taken out of the queue. */
  isRemovingOne = false;
  /** The plugin itself is changing the inbox. */
  isRearranging = false;
  /** Putting back what an earlier stay had queued. @type {Promise<void> | undefined} */
  restoring;
  isRestored = false;

  /** Its last turn ended with the work unfinished. This holds before the app has said so, and without the app. */
  parksItself = false;
  /** A call of the open turn was given up because a cap is set, and the app was not there to count it. */
  isUncounted = false;
  /** The user has stopped the task, and the news that a subagent was stopped must not start it again. */
  isStopped = false;
  /** The next turn would only bring that news, so it is given back. */
  skipsTurn = false;
  /** The open turn was given back without a step. */
  isTurnSkipped = false;
}
