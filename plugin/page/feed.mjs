/** The page's line to the app: views come down as they change, and clicks go up. */

/** @import { Deed, View } from "./views.mjs" */

/** How long to wait after the host has refused the stream, as it does for a moment while it starts. */
const RETRY_MS = 2000;

export class Feed {
  /** The latest view, or null while the Harness cannot be reached. @type {View | null} */
  view = null;
  /** @type {Set<() => void>} */
  #listeners = new Set();
  /** The sessions on show, each with its route. @type {Set<[string, string]>} */
  #shown = new Set();
  /** @type {EventSource | undefined} */
  #source;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #connecting;
  #isOpen = false;

  /** Returns the function that closes it. */
  open() {
    const reconnect = () => this.#reconnect();
    this.#isOpen = true;
    document.addEventListener("visibilitychange", reconnect);
    reconnect();
    return () => {
      this.#isOpen = false;
      document.removeEventListener("visibilitychange", reconnect);
      reconnect();
    };
  }

  /** @param {() => void} listener */
  subscribe = (listener) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  /**
   * Ask for a session's figure and banner, until the returned function is called.
   * @param {string} session @param {string} route
   */
  watch(session, route) {
    /** @type {[string, string]} */
    const entry = [session, route];
    this.#shown.add(entry);
    this.#reconnect();
    return () => {
      this.#shown.delete(entry);
      this.#reconnect();
    };
  }

  /** Resolves to the reason why the deed was not done, or to "". @param {Deed} deed @returns {Promise<string>} */
  async send(deed) {
    const unanswered = String(this.view?.unanswered);
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(deed) };
    try {
      const { refusal } = await (await fetch(new URL("deeds", import.meta.url), request)).json();
      return typeof refusal === "string" ? refusal : unanswered;
    } catch {
      return unanswered;
    }
  }

  /** Changes that come together share one connection. */
  #reconnect(waitMs = 0) {
    clearTimeout(this.#connecting);
    this.#connecting = setTimeout(() => this.#connect(), waitMs);
  }

  #connect() {
    this.#source?.close();
    // A browser allows six connections to a host over all its tabs, so a tab that is out of sight holds none.
    if (!this.#isOpen || document.hidden) return;
    const query = new URLSearchParams(Object.fromEntries(this.#shown));
    const source = new EventSource(new URL(`views?${query}`, import.meta.url));
    source.onmessage = ({ data }) => this.#take(JSON.parse(data));
    source.onerror = () => {
      this.#take(null);
      if (source.readyState === EventSource.CLOSED) this.#reconnect(RETRY_MS);
    };
    this.#source = source;
  }

  /** @param {View | null} view */
  #take(view) {
    this.view = view;
    for (const listener of this.#listeners) listener();
  }
}
