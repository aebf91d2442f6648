/**
 * The only file of ours that the Harness's page runs by itself. An error in it would replace the whole page, so it
 * needs no service and does nothing but import the rest, which can then fail with no harm.
 */

(() => {
  /** The package's name. The installer adds the version here, as it does in `package.json`. */
  const id = "dsh-gauge";
  /** After an upgrade the host half begins a moment later. A copy that does not act never serves the files. */
  const WAITS_MS = [100, 200, 400, 800, 1600, 3200, 6400, 12800];

  /** A browser remembers an import that failed, so each try has a URL of its own. @param {() => boolean} isWanted */
  async function importMain(isWanted) {
    for (const wait of WAITS_MS) {
      const url = new URL(`api/${id}/main.mjs?at=${Date.now()}`, document.baseURI);
      const main = await import(url.href).catch(() => undefined);
      if (main || !isWanted()) return main;
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }

  /** @type {any} */ (window).__ModuleLoader__.load({
    id,
    factory: (/** @type {(name: string) => any} */ require) => ({
      apply(/** @type {import("../types.mjs").Context} */ ctx) {
        let isLoaded = true;
        ctx.effect(() => () => {
          isLoaded = false;
        });
        importMain(() => isLoaded)
          .then((main) => isLoaded && main?.start(ctx, require))
          .catch((error) => console.warn(`${id}:`, error));
      },
    }),
  });
})();
