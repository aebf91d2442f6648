/** React and the Harness's own controls. The page lends them only at run time, so `borrow` fills these in. */

/** @type {any} */
export let React;
/** @type {any} */
export let native;

/** @param {(name: string) => any} require */
export function borrow(require) {
  React = require("react");
  native = require("@deepseek-ai/dsh-client-ui-primitives");
}

/**
 * An element. React writes a string child as text, so nothing that a provider or a model says can become markup.
 * @param {unknown} type @param {object | null} props @param {...unknown} children
 */
export function h(type, props, ...children) {
  return React.createElement(type, props, ...children);
}
