// An element with data-part is large and never changes, as a diff is. Updates leave out its content, which is
// fetched from that address unless the element has data-complete.

/** @type {WeakMap<Element, string>} */
const loading = new WeakMap()

/** @param {Element} part */
async function load(part) {
  const address = part.getAttribute("data-part") ?? ""
  if (loading.get(part) === address) return
  loading.set(part, address)
  const response = await fetch(address).catch(() => undefined)
  const html = response?.ok ? await response.text().catch(() => undefined) : undefined
  if (part.getAttribute("data-part") !== address) return
  loading.delete(part)
  if (html === undefined) {
    setTimeout(loadParts, 5000)
    return
  }
  const fresh = new DOMParser().parseFromString(html, "text/html")
  for (const shown of part.querySelectorAll("details")) {
    fresh.getElementById(shown.id)?.toggleAttribute("open", shown.open)
  }
  part.replaceChildren(...fresh.body.childNodes)
  part.toggleAttribute("data-complete", true)
}

export function loadParts() {
  for (const part of document.querySelectorAll("[data-part]:not([data-complete])")) void load(part)
}
