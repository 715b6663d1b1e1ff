// A form with data-tool calls that tool, with its fields as the arguments. Once that has worked, data-then is
// where to go, followed by the value of the field data-then-field, and data-done is what to say.
// data-conflict is what to say instead if the thing is no longer as the form showed it.

import { watchAim } from "./aim.js"
import { blankField, clear, fieldsOf, hasDraft, markSaved, readArguments } from "./fields.js"
import { announce, empty, showError, showSuccess } from "./outcome.js"

const noAnswer = { code: "no_answer", message: "The server did not answer. Send it again: it will not be done twice." }
const blank = { code: "blank", message: "Nothing was sent: this needs more than spaces." }

/**
 * What each form last sent without getting an answer. Sending the same again under its key does it only once.
 * @type {WeakMap<HTMLFormElement, {sent: string, key: string}>}
 */
const unanswered = new WeakMap()

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, unknown>} args
 * @returns {Promise<import("./outcome.js").Answer>}
 */
async function call(form, args) {
  const attempt = { sent: JSON.stringify(args), key: crypto.getRandomValues(new Uint32Array(4)).join("-") }
  const last = unanswered.get(form)
  if (last?.sent === attempt.sent) attempt.key = last.key
  unanswered.set(form, attempt)
  try {
    const response = await fetch(`/actions/${form.dataset.tool}`, {
      method: "POST",
      body: JSON.stringify({ ...args, idempotency_key: attempt.key }),
      signal: AbortSignal.timeout(30_000),
    })
    const answer = await response.json()
    if (response.ok) unanswered.delete(form)
    return answer
  } catch {
    return { error: noAnswer }
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function submit(form, submitter) {
  if (form.hasAttribute("aria-busy")) return
  const blankOne = blankField(form)
  if (blankOne) {
    showError(form, blank)
    blankOne.focus()
    return
  }
  const args = readArguments(form, submitter)
  const sent = new Map(fieldsOf(form).map((field) => [field, field.value]))
  form.setAttribute("aria-busy", "true")
  const answer = await call(form, args)
  form.removeAttribute("aria-busy")
  if (answer.error) {
    showError(form, answer.error)
    return
  }

  const { then, thenField } = form.dataset
  const keepsValues = then || "changesOnly" in form.dataset
  for (const [field, value] of sent) {
    if (field.value !== value) continue // what was typed meanwhile stays
    if (keepsValues) markSaved(field)
    else clear(field)
  }
  const staysOpen = showSuccess(form, answer)
  if (then) location.assign(then + (thenField ? encodeURIComponent(String(args[thenField])) : ""))
  if (!staysOpen) {
    form.closest("details")?.removeAttribute("open")
    form.closest("dialog")?.close()
  }
  document.dispatchEvent(new Event("sent"))
}

/**
 * Takes away what no longer holds: a token once its dialog is closed, or "Saved" once there is more to save.
 * @param {ParentNode | null | undefined} part
 * @param {string} selector
 */
function forget(part, selector) {
  for (const output of part?.querySelectorAll("output") ?? []) {
    if (output.matches(selector)) empty(output)
  }
}

export function takeOverForms() {
  watchAim(() => announce("The page changed just as you pressed, so nothing was done. Look again, then press."))
  document.addEventListener("submit", (event) => {
    if (!(event.target instanceof HTMLFormElement && event.target.dataset.tool)) return
    event.preventDefault()
    void submit(event.target, event.submitter)
  })
  document.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement && target.form?.matches("[data-instant]")) target.form.requestSubmit()
  })
  document.addEventListener("input", ({ target }) => {
    if (target instanceof Element) forget(target.closest("form"), ':not(.handover, .problem), [data-code="blank"]')
  })
  // A dialog's close event does not bubble.
  document.addEventListener("close", ({ target }) => target instanceof Element && forget(target, "*"), true)
  document.addEventListener("reconnected", () => {
    for (const output of document.querySelectorAll("output")) {
      if (output.dataset.code !== noAnswer.code) continue
      empty(output)
      output.append("The server is back. If this does not show as done, send it again: it will not be done twice.")
    }
  })
  addEventListener("beforeunload", (event) => {
    if ([...document.forms].some(hasDraft)) event.preventDefault()
  })
}
