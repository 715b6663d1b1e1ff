// Tells a person who is not looking what needs them: by the count in the tab's title, and if they have asked
// for it by a notification. A hidden tab has no stream, so it asks the server now and then.

const period = 5000
const wantedKey = "teamboard.notify"
const toldKey = "teamboard.told"
/** More new alerts than this get one notification. */
const mostAtOnce = 3

/**
 * @typedef {object} Needs
 * @property {Record<string, number>} counts by team
 * @property {{id: string, team: string, text: string, path: string}[]} alerts
 */

const canNotify = isSecureContext && "Notification" in window

function isWanted() {
  return canNotify && Notification.permission === "granted" && localStorage.getItem(wantedKey) !== null
}

/** @param {Needs["counts"]} counts */
function showCount(counts) {
  const team = document.getElementById("app")?.dataset.team
  if (team && !Object.hasOwn(counts, team)) return // with very many teams, the server counts only the latest
  const inScope = Object.entries(counts).filter(([name]) => !team || name === team)
  const count = inScope.reduce((sum, [, needs]) => sum + needs, 0)
  const bare = document.title.replace(/^\(\d+\) /, "")
  document.title = count ? `(${count}) ${bare}` : bare
}

/** @param {Needs["alerts"][number]} alert */
function notify({ id, team, text, path }) {
  // The tag makes one notification of those that several tabs give.
  const notification = new Notification(team, { body: text, tag: id })
  notification.addEventListener("click", () => {
    focus()
    location.assign(path)
  })
}

/**
 * Notifies of the alerts that have come since any tab last looked. The first look only takes note.
 * @param {Needs["alerts"]} alerts
 */
function notifyOfNew(alerts) {
  const told = localStorage.getItem(toldKey)
  localStorage.setItem(toldKey, JSON.stringify(alerts.map(({ id }) => id)))
  if (told === null) return
  const known = new Set(JSON.parse(told))
  const fresh = alerts.filter(({ id }) => !known.has(id))
  if (fresh.length <= mostAtOnce) fresh.forEach(notify)
  else notify({ id: fresh[0].id, team: "teamboard", text: `${fresh.length} more things need you.`, path: "/" })
}

async function look() {
  if (!document.hidden && !isWanted()) return
  const response = await fetch("/needs").catch(() => undefined)
  if (!response?.ok) return
  /** @type {Needs} */
  const needs = await response.json()
  if (document.hidden) showCount(needs.counts)
  if (isWanted()) notifyOfNew(needs.alerts)
}

function showChoice() {
  if (canNotify) document.body.dataset.notify = isWanted() ? "on" : "off"
}

/** Returns what stands in the way, or "". */
export async function toggleNotifications() {
  localStorage.removeItem(toldKey)
  if (isWanted()) {
    localStorage.removeItem(wantedKey)
    showChoice()
    return ""
  }
  const permission = await Notification.requestPermission()
  if (permission !== "granted") return "The browser blocks notifications from this site. Allow them in its settings."
  try {
    notify({ id: "on", team: "teamboard", text: "You will be told here while a tab is open.", path: "/" })
  } catch {
    return "This browser shows no notifications from a page. For a phone, start the server with --notify."
  }
  localStorage.setItem(wantedKey, "yes")
  await look()
  showChoice()
  return ""
}

export function watchNeeds() {
  showChoice()
  addEventListener("storage", showChoice)
  document.addEventListener("visibilitychange", look)
  setInterval(look, period)
}
