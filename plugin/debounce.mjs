/** The Harness's changes come in bursts, and the plugin acts once on each burst. */

const QUIET_MS = 200;

/** A function that does the work once it has not been called for a moment. @param {() => unknown} work */
export function debounced(work) {
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, QUIET_MS).unref();
  };
}
