// Remembers when this browser last looked at a team, and after a while away offers what has happened since.

import { serverNow, showTimes } from "./time.js"

const longEnough = 15 * 60_000

function check() {
  const app = document.getElementById("app")
  const offer = document.getElementById("away")
  if (document.hidden || !app?.dataset.uid || !offer) return
  const key = `teamboard.looked.${app.dataset.uid}`
  const looked = Number(localStorage.getItem(key))
  localStorage.setItem(key, String(serverNow()))
  if (!looked || serverNow() - looked < longEnough) return
  const link = offer.querySelector("a")
  if (link) link.search = `?since=${looked}`
  offer.querySelector("time")?.setAttribute("datetime", new Date(looked).toISOString())
  showTimes(offer)
  offer.classList.add("shown")
}

export function watchAbsence() {
  check()
  document.addEventListener("visibilitychange", check)
  setInterval(check, 10_000)
}
