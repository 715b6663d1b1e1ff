// A form with data-tool calls that tool, with its fields as the arguments.

/**
 * @typedef {object} Answer
 * @property {{code: string, message: string}} [error]
 * @property {string[]} [warnings]
 * @property {string} [name]
 * @property {string} [token]
 */

/**
 * What each form last sent without getting an answer. Sending the same again under its key does it only once.
 * @type {WeakMap<HTMLFormElement, {fields: string, key: string}>}
 */
const unanswered = new WeakMap()

/** @param {HTMLFormElement} form */
function textFields(form) {
  return /** @type {(HTMLInputElement | HTMLTextAreaElement)[]} */ ([...form.querySelectorAll("textarea, input:not([type])")])
}

/**
 * Reports whether a form holds something that the person has typed and not sent.
 * @param {HTMLFormElement} form
 */
export function hasDraft(form) {
  return form.checkVisibility() && textFields(form).some((field) => field.value !== "" && field.value !== field.defaultValue)
}

/**
 * A field named "more" holds several arguments, as JSON.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 * @returns {Record<string, unknown>}
 */
function readFields(form, submitter) {
  const { more = "{}", ...fields } = Object.fromEntries(new FormData(form, submitter))
  for (const field of textFields(form)) {
    fields[field.name] = "crlf" in field.dataset ? field.value.replaceAll("\n", "\r\n") : field.value
  }
  return { team: document.getElementById("app")?.dataset.team, ...fields, ...JSON.parse(String(more)) }
}

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} fields
 * @returns {Promise<Answer>}
 */
async function call(form, fields) {
  const attempt = { fields: JSON.stringify(fields), key: crypto.getRandomValues(new Uint32Array(4)).join("-") }
  const last = unanswered.get(form)
  if (last?.fields === attempt.fields) attempt.key = last.key
  unanswered.set(form, attempt)
  try {
    const body = JSON.stringify({ ...fields, idempotency_key: attempt.key })
    const response = await fetch(`/actions/${form.dataset.tool}`, { method: "POST", body, signal: AbortSignal.timeout(30_000) })
    const answer = await response.json()
    if (response.ok) unanswered.delete(form)
    return answer
  } catch {
    return { error: { code: "unavailable", message: "The server did not answer. Send it again: it will not be done twice." } }
  }
}

/**
 * @param {Answer} answer
 * @returns {(string | Node)[]}
 */
function describe({ error, warnings = [], name, token }) {
  if (error?.code === "version_conflict") return ["Nothing was changed: someone else has written this key. Your text is still here."]
  if (error) return [error.message]
  if (!token) return [warnings.join(" ")]
  const code = document.createElement("code")
  code.textContent = token
  return [`Added ${name}. Its token is shown only this once:`, code]
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function submit(form, submitter) {
  if (form.ariaBusy) return
  const fields = readFields(form, submitter)
  const sent = new Map(textFields(form).map((field) => [field, field.value]))
  form.ariaBusy = "true"
  const answer = await call(form, fields)
  form.ariaBusy = null
  const output = form.querySelector("output")
  output?.replaceChildren(...describe(answer).filter(Boolean))
  output?.classList.toggle("problem", Boolean(answer.error))
  if (answer.error) return

  const { then, thenField } = form.dataset
  for (const [field, value] of sent) {
    if (then) field.defaultValue = field.value
    else if (field.value === value) field.value = field.defaultValue // what was typed meanwhile stays
  }
  if (then) location.assign(then + (thenField ? encodeURIComponent(String(fields[thenField])) : ""))
  if (!output?.textContent) {
    form.closest("details")?.removeAttribute("open")
    form.closest("dialog")?.close()
  }
  document.dispatchEvent(new Event("sent"))
}

export function takeOverForms() {
  document.addEventListener("submit", (event) => {
    if (!(event.target instanceof HTMLFormElement && event.target.dataset.tool)) return
    event.preventDefault()
    void submit(event.target, event.submitter)
  })
  document.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement && target.form?.matches("[data-instant]")) target.form.requestSubmit()
  })
  addEventListener("beforeunload", (event) => {
    if ([...document.forms].some(hasDraft)) event.preventDefault()
  })
}
