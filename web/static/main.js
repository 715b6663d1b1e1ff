import { watchAbsence } from "./away.js"
import { takeOverForms } from "./forms.js"
import { follow } from "./live.js"
import { dropEdits } from "./morph.js"
import { toggleNotifications, watchNeeds } from "./needs.js"
import { announce } from "./outcome.js"
import { loadParts } from "./parts.js"
import { keepTime } from "./time.js"

/**
 * A letter moves to the field that names it, and Ctrl+Enter sends.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const { target, key } = event
  const command = event.ctrlKey || event.metaKey
  if (target instanceof HTMLTextAreaElement && command && key === "Enter") {
    // Pressing the button, not submitting the form, lets the check for a changed control see it.
    const send = target.form?.querySelector("button:not([type])")
    if (send instanceof HTMLElement && !event.repeat) send.click()
  }
  if (command || event.altKey || !(target instanceof Element)) return
  if (target.closest("input, textarea, select, dialog")) return
  const field = document.querySelector(`[data-shortcut="${CSS.escape(key.toLowerCase())}"]`)
  if (field instanceof HTMLElement) {
    event.preventDefault()
    field.focus()
  }
}

/**
 * Adds an empty row to a list whose fields are named like members.0.name.
 * @param {HTMLElement} list
 */
function addRow(list) {
  const row = /** @type {Element} */ (list.children[0].cloneNode(true))
  for (const input of row.querySelectorAll("input")) {
    input.name = input.name.replace(".0.", `.${list.children.length}.`)
    input.value = ""
  }
  list.append(row)
  row.querySelector("input")?.focus()
}

/**
 * Shows what a bar of the timeline stands for, since a phone has no tooltips.
 * @param {Element} bar
 */
function explainBar(bar) {
  const name = bar.closest(".lane")?.querySelector("a")?.textContent
  document.getElementById("caption")?.replaceChildren(`${name}: ${bar.textContent}`)
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  if (!(target instanceof Element)) return
  /** @param {string} attribute */
  const namedBy = (attribute) => {
    const id = target.closest(`[${attribute}]`)?.getAttribute(attribute)
    return id ? document.getElementById(id) : null
  }
  const opened = namedBy("data-opens")
  if (opened instanceof HTMLDialogElement) opened.showModal()
  const list = namedBy("data-adds")
  if (list) addRow(list)
  namedBy("data-hides")?.classList.remove("shown")
  const closer = target.closest("[data-closes]")
  closer?.closest("dialog")?.close()
  const abandoned = closer?.closest("form[data-changes-only]")
  if (abandoned instanceof HTMLFormElement) dropEdits(abandoned)
  if (target.matches(".lane rect")) explainBar(target)
  if (target.closest("#notify")) void toggleNotifications().then(announce)
}

function scrollToChosenKey() {
  const tree = document.getElementById("tree")
  const chosen = tree?.querySelector("[aria-current]")
  if (tree && chosen instanceof HTMLElement) tree.scrollTop = chosen.offsetTop - tree.clientHeight / 2
}

document.addEventListener("keydown", onKey)
document.addEventListener("click", onClick)
keepTime()
takeOverForms()
scrollToChosenKey()
if (document.body.dataset.connection) {
  follow()
  loadParts()
  watchNeeds()
  watchAbsence()
}
