// Brings the page into line with new HTML, and leaves alone what the person is in the middle of.

import { hasDraft } from "./forms.js"
import { Idiomorph } from "./idiomorph/idiomorph.esm.js"
import { showTimes, slideLanes } from "./time.js"

/**
 * The HTML that has yet to be shown in full, because text was selected or a draft was in its way.
 * @type {string | undefined}
 */
let owed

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

/** @param {string} html */
export function update(html) {
  const shown = document.getElementById("app")
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("app")
  if (!shown || !fresh) return
  document.title = fresh.dataset.title ?? ""
  showTimes(fresh)
  owed = keepDrafts(shown, fresh) ? html : undefined
  const selected = selectedPart(shown, fresh)
  delete document.body.dataset.selecting

  Idiomorph.morph(shown, fresh, {
    callbacks: {
      /** @type {(node: Node, wanted: Node) => boolean} */
      beforeNodeMorphed(node, wanted) {
        if (node.isEqualNode(wanted)) return false
        if (!(node instanceof Element)) return true
        if (node instanceof HTMLSelectElement && wanted instanceof HTMLSelectElement) keepChoice(node, wanted)
        if (node === selected) {
          owed = html
          if (wordsOf(node) !== wordsOf(wanted)) document.body.dataset.selecting = ""
          return false
        }
        return !node.matches("input[id], textarea, select, output")
      },
      /** @type {(name: string) => boolean} */
      beforeAttributeUpdated: (name) => name !== "open" && name !== "aria-busy",
    },
  })
  slideLanes()
}

function settle() {
  if (owed && getSelection()?.isCollapsed) update(owed)
}

document.addEventListener("selectionchange", settle)
document.addEventListener("sent", settle)
