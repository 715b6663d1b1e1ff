import { takeOverForms } from "./forms.js"
import { follow } from "./live.js"
import { keepTime } from "./time.js"

/**
 * A letter moves to the field that names it, and Ctrl+Enter sends.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const { target, key } = event
  const command = event.ctrlKey || event.metaKey
  if (target instanceof HTMLTextAreaElement && command && key === "Enter") target.form?.requestSubmit()
  if (command || event.altKey || !(target instanceof Element) || target.closest("input, textarea, select, dialog")) return
  const field = document.querySelector(`[data-shortcut="${CSS.escape(key.toLowerCase())}"]`)
  if (field instanceof HTMLElement) {
    event.preventDefault()
    field.focus()
  }
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  if (!(target instanceof Element)) return
  const opened = document.getElementById(target.closest("[data-opens]")?.getAttribute("data-opens") ?? "")
  if (opened instanceof HTMLDialogElement) opened.showModal()
  target.closest("[data-closes]")?.closest("dialog")?.close()
}

document.addEventListener("keydown", onKey)
document.addEventListener("click", onClick)
keepTime()
takeOverForms()
if (document.body.dataset.connection) follow()

const tree = document.getElementById("tree")
const chosen = tree?.querySelector("[aria-current]")
if (tree && chosen instanceof HTMLElement) tree.scrollTop = chosen.offsetTop - tree.clientHeight / 2
