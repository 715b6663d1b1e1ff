// Words the server's times, and moves them and the timeline on as time passes. It asks the server nothing.

let serverAhead = 0

/** @param {number} now the server's clock, which every time on the page is from */
export function setServerTime(now) {
  serverAhead = now - Date.now()
}

export function serverNow() {
  return Date.now() + serverAhead
}

/** @param {number} seconds */
function roughly(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)}s`
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`
  if (seconds < 2 * 86400) return `${Math.floor(seconds / 3600)}h`
  return `${Math.floor(seconds / 86400)}d`
}

const full = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" })

/** @type {Record<string, (seconds: number, at: Date) => string>} */
const styles = {
  ago: (seconds) => (seconds < 5 ? "just now" : `${roughly(seconds)} ago`),
  since: roughly,
  clock: (_, at) => full.format(at),
}

/** @param {Element} root */
export function showTimes(root) {
  const now = serverNow()
  const selection = getSelection()
  for (const time of root.querySelectorAll("time")) {
    if (!time.dateTime) continue
    const at = new Date(time.dateTime)
    const text = styles[time.dataset.style ?? "clock"](Math.max(0, now - at.getTime()) / 1000, at)
    if (time.textContent === text || (!selection?.isCollapsed && selection?.containsNode(time, true))) continue
    time.textContent = text
    time.title = full.format(at)
  }
}

export function slideLanes() {
  for (const lanes of document.querySelectorAll("[data-drawn]")) {
    if (!(lanes instanceof HTMLElement)) continue
    const passed = Math.max(0, serverNow() - Number(lanes.dataset.drawn))
    // Once all that has ended is out of sight, there is nothing more to slide.
    lanes.style.setProperty("--passed", `${Math.min(200, (100 * passed) / Number(lanes.dataset.length))}%`)
  }
}

export function keepTime() {
  setServerTime(Number(document.body.dataset.now))
  showTimes(document.body)
  setInterval(() => {
    if (document.hidden) return
    showTimes(document.body)
    if (document.body.dataset.connection === "live") slideLanes()
  }, 500)
}
