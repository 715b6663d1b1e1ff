// Tells the person what came of a form.

/**
 * @typedef {object} Answer
 * @property {{code: string, message: string}} [error]
 * @property {string[]} [warnings]
 * @property {string} [team]
 * @property {string} [name]
 * @property {string} [token]
 * @property {string} [path]
 * @property {{name: string, token: string}[]} [members]
 */

/** @typedef {string | Node} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Content[]} content
 */
function element(name, ...content) {
  const made = document.createElement(name)
  made.append(...content)
  return made
}

/**
 * What to show for the calls that hand something over.
 * @type {Record<string, (answer: Answer) => Content[]>}
 */
const handovers = {
  team_add_member: ({ name, token = "" }) => [
    `Added ${name}. Its token is shown only this once:`,
    element("code", token),
  ],
  viewer_link: ({ path }) => [
    "This link signs one browser in to read, within a day. It is shown only this once:",
    element("code", location.origin + path),
  ],
  team_create({ team = "", members = [] }) {
    const link = element("a", `Open ${team}`)
    link.href = `/teams/${encodeURIComponent(team)}`
    link.className = "button"
    const tokens = members.flatMap(({ name, token }) => [element("p", name), element("code", token)])
    const summary = element("summary", "Tokens for agents that you start yourself, shown only this once")
    return [element("p", `Created ${team}.`), element("details", summary, ...tokens), link]
  },
}

/**
 * Shows a sentence that stays whatever happens to the page, until it is closed. "" takes it away.
 * @param {string} text
 */
export function announce(text) {
  document.getElementById("outcome-text")?.replaceChildren(text)
  document.getElementById("outcome")?.classList.toggle("shown", text !== "")
}

/**
 * @param {HTMLFormElement} form
 * @param {{code: string, message: string}} error
 */
export function showError(form, { code, message }) {
  const output = form.querySelector("output")
  const conflict = form.dataset.conflict ?? "Nothing was changed: someone else has written this key."
  const text = code === "version_conflict" ? conflict : message
  if (!output || !form.checkVisibility()) {
    announce(text)
    return
  }
  output.replaceChildren(text)
  output.className = "problem"
  output.dataset.code = code
}

/** @param {HTMLOutputElement} output */
export function empty(output) {
  output.replaceChildren()
  output.className = ""
  delete output.dataset.code
}

/**
 * Reports whether the form now holds something that the person has yet to take.
 * @param {HTMLFormElement} form
 * @param {Answer} answer
 */
export function showSuccess(form, answer) {
  // The form itself may be gone with the next update, so a warning is not put into it.
  announce(answer.warnings?.join(" ") ?? "")
  const output = form.querySelector("output")
  if (!output) return false
  empty(output)
  const handover = handovers[form.dataset.tool ?? ""]
  output.append(...(handover?.(answer) ?? [form.dataset.done ?? ""]).filter(Boolean))
  output.classList.toggle("handover", Boolean(handover))
  return Boolean(handover)
}
