// Brings the page into line with new HTML, and leaves alone what the person is in the middle of.

import { guardControls } from "./aim.js"
import { fieldsOf, givenValue, hasDraft, isChanged } from "./fields.js"
import { Idiomorph } from "./idiomorph/idiomorph.esm.js"
import { loadParts } from "./parts.js"
import { showTimes, slideLanes } from "./time.js"

/**
 * The HTML that has yet to be shown in full, because text was selected or a draft was in its way.
 * @type {string | undefined}
 */
let owed

/**
 * The HTML of the last update.
 * @type {string | undefined}
 */
let latest

/**
 * Returns the element of the fresh page that has the same id.
 * @param {Element} element
 * @param {Element} fresh
 */
function twinOf(element, fresh) {
  if (element.id === fresh.id) return fresh
  return element.id ? fresh.querySelector(`[id="${CSS.escape(element.id)}"]`) : null
}

/**
 * Returns the smallest part of the page that has all of the selected text and is still wanted.
 * @param {Element} shown
 * @param {Element} fresh
 */
function selectedPart(shown, fresh) {
  const selection = getSelection()
  if (!selection || selection.isCollapsed) return undefined
  /** @type {Node | null} */
  let part = selection.getRangeAt(0).commonAncestorContainer
  if (part.contains(shown)) return shown
  while (part && !(part instanceof Element && twinOf(part, fresh))) part = part.parentNode
  return part
}

/**
 * Keeps a choice even if it is no longer offered: a message must not go to someone else unnoticed.
 * @param {HTMLSelectElement} shown
 * @param {HTMLSelectElement} fresh
 */
function keepChoice(shown, fresh) {
  const chosen = shown.selectedOptions[0]
  const wanted = [...fresh.options].map((option) => option.value)
  if (chosen && !wanted.includes(chosen.value)) fresh.append(chosen.cloneNode(true))
  if (shown.innerHTML === fresh.innerHTML) return
  shown.replaceChildren(...fresh.childNodes)
  if (chosen) shown.value = chosen.value
}

/**
 * Puts a copy of each form with a draft, or of the item that it is in, into a page that no longer has it.
 * @param {Element} shown
 * @param {Element} fresh
 */
function keepDrafts(shown, fresh) {
  /** @param {Element} element */
  const twin = (element) => twinOf(element, fresh)
  const orphans = [...shown.querySelectorAll("form")].filter((form) => hasDraft(form) && !twin(form))
  for (const form of orphans) {
    if (twin(form)) continue // it came with another
    /** @type {Element} */
    let item = form
    while (item.parentElement && !twin(item.parentElement)) item = item.parentElement
    const copy = /** @type {Element} */ (item.cloneNode(true))
    copy.classList.add("outdated")
    const parent = (item.parentElement && twin(item.parentElement)) ?? fresh
    const next = item.nextElementSibling && twin(item.nextElementSibling)
    parent.insertBefore(copy, next?.parentElement === parent ? next : null)
  }
  return orphans.length > 0
}

/**
 * Returns the text of a part of the page but for its times, which change by themselves.
 * @param {Node} node
 * @returns {string}
 */
function wordsOf(node) {
  if (node instanceof HTMLTimeElement || node instanceof HTMLOutputElement) return ""
  return node.nodeValue ?? [...node.childNodes].map(wordsOf).join("")
}

/**
 * Reports whether an update may change a field. It may only where the field shows stored state and the person
 * has not changed it. If both have changed it, its label says so.
 * @param {import("./fields.js").Field} shown
 * @param {import("./fields.js").Field} fresh
 */
function mayUpdateField(shown, fresh) {
  const showsState = shown.form?.matches("[data-changes-only]")
  if (shown.type === "hidden" || (showsState && !isChanged(shown))) return true
  const began = givenValue(shown)
  if (showsState) {
    const overtaken = givenValue(fresh) !== began && givenValue(fresh) !== shown.value
    shown.closest("label")?.classList.toggle("overtaken", overtaken)
  }
  if (shown instanceof HTMLSelectElement && fresh instanceof HTMLSelectElement) {
    // What the person began with stays the given choice, so that the next update also finds the difference.
    if (showsState) for (const option of fresh.options) option.defaultSelected = option.value === began
    keepChoice(shown, fresh)
  }
  return false
}

/**
 * @param {Node} node
 * @returns {node is import("./fields.js").Field}
 */
function isField(node) {
  return node instanceof Element && node.matches("input[name], textarea, select")
}

/**
 * Reports whether the person or a script is in charge of an element's content.
 * @param {Element} shown
 * @param {Element} fresh
 */
function isLeftAlone(shown, fresh) {
  const part = shown.getAttribute("data-part")
  return shown.matches("output, [data-keep]") || (part !== null && part === fresh.getAttribute("data-part"))
}

/** The attributes that the person or a script sets. */
const ownAttributes = new Set(["open", "aria-busy", "data-unsettled", "tabindex"])

/**
 * Runs something that changes the page. If that removes what had the focus, the part around it gets the focus.
 * @param {() => void} change
 */
function keepFocus(change) {
  const focused = document.activeElement
  const around = [focused?.closest("section"), focused?.closest("main")]
  change()
  if (focused === document.body || document.activeElement !== document.body) return
  if (focused?.isConnected && focused instanceof HTMLElement) focused.focus({ preventScroll: true }) // it was moved
  if (document.activeElement !== document.body) return
  const nearest = around.find((part) => part?.isConnected)
  if (!nearest) return
  nearest.tabIndex = -1
  nearest.focus({ preventScroll: true })
}

/** @param {string} html */
export function update(html) {
  const shown = document.getElementById("app")
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("app")
  if (!shown || !fresh) return
  latest = html
  document.title = fresh.dataset.title ?? ""
  showTimes(fresh)
  owed = keepDrafts(shown, fresh) ? html : undefined
  const selected = selectedPart(shown, fresh)
  delete document.body.dataset.selecting

  const callbacks = {
    /** @type {(node: Node, wanted: Node) => boolean} */
    beforeNodeMorphed(node, wanted) {
      if (node.isEqualNode(wanted)) return false
      if (!(node instanceof Element && wanted instanceof Element)) return true
      if (isLeftAlone(node, wanted)) return false
      if (isField(node) && isField(wanted)) return mayUpdateField(node, wanted)
      if (node !== selected) return true
      owed = html
      if (wordsOf(node) !== wordsOf(wanted)) document.body.dataset.selecting = ""
      return false
    },
    /** @type {(name: string) => boolean} */
    beforeAttributeUpdated: (name) => !ownAttributes.has(name),
  }
  keepFocus(() => guardControls(() => Idiomorph.morph(shown, fresh, { callbacks })))
  slideLanes()
  loadParts()
}

/**
 * Drops what the person has changed in a form that shows stored state, so that a later Save does not send it.
 * @param {HTMLFormElement} form
 */
export function dropEdits(form) {
  form.reset()
  for (const field of fieldsOf(form)) field.closest("label")?.classList.remove("overtaken")
  if (latest) update(latest)
}

function settle() {
  if (owed && getSelection()?.isCollapsed) update(owed)
}

document.addEventListener("selectionchange", settle)
document.addEventListener("sent", settle)
