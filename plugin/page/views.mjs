/**
 * What the app sends. `core/views/page.py` and `page_section.py` explain the fields.
 *
 * @typedef {{action: string, target: string, value?: string}} Deed
 *
 * @typedef {object} Button
 * @property {string} label
 * @property {Deed | null} deed
 * @property {string} hint
 * @property {string | null} url
 * @property {Button[]} choices
 * @property {boolean} is_primary
 *
 * @typedef {{text: string, level: string, hint: string}} Figure
 * @typedef {{title: string, until: string, reason: string, tone: string, buttons: Button[]}} Banner
 *
 * @typedef {object} Field
 * @property {string} key
 * @property {"amount" | "text" | "switch" | "choice"} kind
 * @property {string} label
 * @property {string | boolean} value
 * @property {string} help
 * @property {string} unit
 * @property {{id: string, label: string}[]} options
 * @property {string} warning
 *
 * @typedef {object} Card
 * @property {string} id
 * @property {string} name
 * @property {string} left
 * @property {string} level
 * @property {string} state
 * @property {number} fill
 * @property {string[]} lines
 * @property {Button[]} buttons
 *
 * @typedef {object} Section
 * @property {string} title
 * @property {string} headline
 * @property {string[]} notes
 * @property {string[]} problems
 * @property {Card[]} cards
 * @property {{title: string, fields: Field[]}[]} groups
 * @property {string} save
 * @property {string} saved
 *
 * @typedef {object} View
 * @property {Section} section
 * @property {string} unanswered
 * @property {Record<string, Figure | null>} figures
 * @property {Record<string, Banner>} banners
 * @property {Figure | null} usual_figure
 */

export {};
