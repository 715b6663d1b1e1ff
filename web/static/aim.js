// A control does what it showed when the person aimed at it. One that an update has just put there, moved
// or given another meaning does nothing until there has been time to see that.

/** How many milliseconds that is. */
const timeToSee = { moved: 500, changed: 1000 }

/** @type {WeakMap<HTMLElement, number>} */
const timers = new WeakMap()

/** What the button under the pointer meant when the pointer went down. */
let pressed = ""

/** @param {EventTarget | null} target */
function controlAt(target) {
  const button = target instanceof Element ? target.closest("button") : null
  return button?.type === "submit" && button.form?.dataset.tool ? button : undefined
}

/** @param {HTMLButtonElement} button */
function meaningOf(button) {
  const hidden = [...(button.form?.querySelectorAll("input") ?? [])].filter((input) => input.type === "hidden")
  const fields = [button, ...hidden].map(({ name, value }) => [name, value])
  return JSON.stringify([button.form?.id, button.form?.dataset.tool, fields])
}

/** Returns the controls that are on the page, each with its meaning and its place. */
function survey() {
  const controls = [...document.querySelectorAll("button")].filter((b) => controlAt(b) && b.checkVisibility())
  return controls.map((button) => ({ button, meaning: meaningOf(button), place: button.getBoundingClientRect() }))
}

/**
 * @param {DOMRect} place
 * @param {DOMRect} earlier
 */
function isAbout(place, earlier) {
  return Math.abs(place.x - earlier.x) < place.width / 2 && Math.abs(place.y - earlier.y) < place.height / 2
}

/**
 * @param {HTMLButtonElement} button
 * @param {"moved" | "changed"} how
 */
function unsettle(button, how) {
  if (how === "moved" && button.dataset.unsettled === "changed") return
  clearTimeout(timers.get(button))
  button.dataset.unsettled = how
  timers.set(button, setTimeout(() => delete button.dataset.unsettled, timeToSee[how]))
}

/**
 * Runs something that changes the page, and marks the controls that it has unsettled.
 * @param {() => void} change
 */
export function guardControls(change) {
  const before = new Map(survey().map(({ meaning, place }) => [meaning, place]))
  change()
  for (const { button, meaning, place } of survey()) {
    const earlier = before.get(meaning)
    if (!earlier) unsettle(button, "changed")
    else if (!isAbout(place, earlier)) unsettle(button, "moved")
  }
}

/**
 * @param {MouseEvent} click
 * @param {HTMLButtonElement} button
 */
function isMisaimed(click, button) {
  const byKeyboard = click.detail === 0
  if (byKeyboard) return button.dataset.unsettled === "changed"
  return "unsettled" in button.dataset || pressed !== meaningOf(button)
}

/** @param {() => void} onMisaimed */
export function watchAim(onMisaimed) {
  document.addEventListener("pointerdown", ({ target }) => {
    const button = controlAt(target)
    pressed = button ? meaningOf(button) : ""
  })
  document.addEventListener("click", (click) => {
    const button = controlAt(click.target)
    if (!button) return
    if (click.detail > 1) {
      click.preventDefault() // the second half of a double click
    } else if (isMisaimed(click, button)) {
      click.preventDefault()
      onMisaimed()
    }
  })
  // A key that is held down presses a button again and again.
  document.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && controlAt(event.target)) event.preventDefault()
  })
}
