/** Reports wait here, one file each, until the app has stored them and removes the file. */

import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const RETRY_MS = 2000;

export class Outbox {
  /** @type {Map<string, {text: string, durable: boolean}>} */
  #unwritten = new Map();
  /** @type {NodeJS.Timeout | undefined} */
  #retry;
  #folder;

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = folder;
  }

  /**
   * Returns the file's path.
   * @param {string} name @param {string} text @param {boolean} durable Whether to wait for the disk.
   */
  post(name, text, durable) {
    const path = join(this.#folder, `${name}.json`);
    this.#unwritten.set(path, { text, durable });
    this.#write();
    return path;
  }

  /** @param {string} path */
  withdraw(path) {
    this.#unwritten.delete(path);
    try {
      rmSync(path, { force: true });
    } catch {
      // The app has it open, and will remove it.
    }
  }

  close() {
    this.#write();
    clearTimeout(this.#retry);
  }

  #write() {
    clearTimeout(this.#retry);
    try {
      for (const [path, { text, durable }] of this.#unwritten) {
        mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
        writeFileSync(`${path}.tmp`, text, { mode: 0o600, flush: durable });
        renameSync(`${path}.tmp`, path);
        this.#unwritten.delete(path);
      }
    } catch {
      // A full disk: they stay in memory until there is room.
      this.#retry = setTimeout(() => this.#write(), RETRY_MS).unref();
    }
  }
}
