/**
 * The parts of the Harness that the plugin uses, and the file that the app writes for it.
 * A plugin loaded by path cannot import the Harness's packages, so they are described here.
 *
 * @typedef {object} Context
 * @property {(name: string) => any} get
 * @property {(event: string, listener: (...args: any[]) => any, options?: {prepend: boolean}) => () => void} on
 * @property {(services: string[], run: (ctx: Context) => void) => void} inject
 * @property {(run: () => () => void) => () => void} effect
 * @property {{warn: (message: string) => void}} logger
 *
 * @typedef {{id: string, role: string, content: object[], source: {kind: string, [key: string]: unknown}}} Message
 * @typedef {{type: string, seq: number, time: number, data: any}} SessionEvent
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {{cwd?: string, origin?: string, parentSession?: string}} header
 * @property {() => readonly SessionEvent[]} snapshotEvents
 *
 * @typedef {object} Inbox
 * @property {readonly Message[]} nextTurn
 * @property {readonly Message[]} nextStep
 * @property {(target: string, message: Message) => void} append
 * @property {(target: string, message: Message) => void} prepend
 * @property {(id: string) => boolean} remove
 *
 * @typedef {{id: string, session: Session, status: string, inbox: Inbox, steer: (message: Message) => void}} Agent
 * @typedef {{id: string, target: string, message: Message}} Pending
 *
 * @typedef {object} Contract
 * @property {string} salt
 * @property {Record<string, string>} origins
 * @property {Record<string, string[]>} rivals
 * @property {string | null} policy
 * @property {string} offline
 * @property {string} unsupported
 * @property {{name: string}[]} tools
 * @property {{name: string}[]} commands
 */

/** The `source.kind` of every message that the plugin adds. */
export const SOURCE = "dsh-gauge";
