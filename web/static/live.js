// Keeps the page up to date from its own URL. Each event has all of the page, so catching up takes only a new
// connection.

import { update } from "./morph.js"
import { setServerTime } from "./time.js"

// The server speaks every 15 s.
const silenceLimit = 40_000
const longestRetry = 4000

/** @type {EventSource | undefined} */
let source
/** @type {number | undefined} */
let timer
let failures = 0

/** @param {"connecting" | "live" | "lost" | "failed" | "signedout"} state */
function show(state) {
  document.body.dataset.connection = state
}

function disconnect() {
  source?.close()
  clearTimeout(timer)
}

/** @param {"lost" | "failed"} state */
function retry(state) {
  disconnect()
  show(state)
  timer = setTimeout(connect, Math.min(longestRetry, 250 * 2 ** failures))
  failures++
}

function expectNews() {
  clearTimeout(timer)
  timer = setTimeout(() => retry("lost"), silenceLimit)
}

/**
 * Asks why the server refused a stream, which EventSource does not tell.
 * @param {EventSource} refused
 */
async function explain(refused) {
  const response = await fetch(refused.url, { headers: { Accept: "text/event-stream" } }).catch(() => undefined)
  const answer = response?.ok ? await response.body?.cancel() : await response?.json().catch(() => undefined)
  if (source !== refused) return
  if (answer?.error?.code === "unauthenticated") {
    disconnect()
    show("signedout")
  } else {
    document.getElementById("failure")?.replaceChildren(answer?.error?.message ?? "")
    retry(answer?.error ? "failed" : "lost")
  }
}

function connect() {
  disconnect()
  // A browser has six connections to a server for all of its tabs, so a hidden one gives its up.
  if (document.hidden) return
  source = new EventSource(location.pathname + location.search)
  expectNews()
  source.addEventListener("now", (event) => {
    setServerTime(Number(event.data))
    expectNews()
  })
  source.addEventListener("page", (event) => {
    if (failures > 0) document.dispatchEvent(new Event("reconnected"))
    failures = 0
    update(JSON.parse(event.data))
    show("live")
  })
  source.addEventListener("error", () => {
    if (source?.readyState === EventSource.CLOSED) void explain(source)
    else retry("lost")
  })
}

export function follow() {
  document.addEventListener("visibilitychange", connect)
  addEventListener("online", connect)
  addEventListener("pagehide", disconnect)
  addEventListener("pageshow", (event) => event.persisted && connect())
  connect()
}
