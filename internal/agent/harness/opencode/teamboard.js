// Written by `teamboard setup opencode`, which replaces any edits.
// opencode has no hooks, so this hands its events to `teamboard hook`.
import { spawn } from "node:child_process"

const program = "teamboard"

/**
 * @typedef {object} Reply
 * @property {string} [reason] why a tool is denied, or the prompt for another turn
 * @property {{additionalContext: string}} [hookSpecificOutput] text for the model
 */

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Teamboard = async ({ client, directory }) => {
  /** @type {Map<string, string>} a subagent's session and its parent's */
  const parents = new Map()
  /** @type {Map<string, boolean>} whether a session has had the briefing since it began or was compacted */
  const briefed = new Map()
  /** @type {Map<string, AbortController>} sessions that are waiting for a message */
  const waits = new Map()
  /** @type {Set<string>} sessions whose last turn failed or was stopped by the user */
  const halted = new Set()
  // `opencode run` exits as soon as a turn ends, so a message handed over then would be lost.
  const oneTurn = process.argv.includes("run")
  process.on("exit", () => waits.forEach((wait) => wait.abort()))

  /**
   * Runs the hook. If that fails, the reply is empty.
   * @param {string} event
   * @param {string} session
   * @param {object} [more] other fields of the hook's input
   * @param {AbortSignal} [signal]
   * @returns {Promise<Reply>}
   */
  const hook = (event, session, more, signal) =>
    new Promise((resolve) => {
      const parent = parents.get(session)
      const who = parent ? { session_id: parent, agent_id: session } : { session_id: session }
      const child = spawn(program, ["hook", "opencode"], { stdio: ["pipe", "pipe", "ignore"], signal })
      let output = ""
      child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
      child.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, cwd: directory, ...who, ...more }))
      child.on("error", () => resolve({}))
      child.on("close", () => resolve(output.endsWith("}\n") ? JSON.parse(output) : {}))
    })

  /**
   * Returns the briefing if the session is due one, or else "".
   * @param {string} session
   * @returns {Promise<string>}
   */
  const briefing = async (session) => {
    if (briefed.get(session)) return ""
    const source = briefed.has(session) ? "compact" : "startup"
    briefed.set(session, true)
    return (await hook("SessionStart", session, { source })).hookSpecificOutput?.additionalContext ?? ""
  }

  /**
   * Starts another turn if the hook has something to say, which it may wait for.
   * @param {string} session
   * @returns {Promise<void>}
   */
  const endTurn = async (session) => {
    if (waits.has(session) || halted.has(session)) return
    const wait = new AbortController()
    waits.set(session, wait)
    const { reason } = await hook("Stop", session, { last_turn: oneTurn || parents.has(session) }, wait.signal)
    waits.delete(session)
    if (reason) await client.session.promptAsync({ path: { id: session }, body: { parts: [{ type: "text", text: reason }] } })
  }

  return {
    event: async ({ event }) => {
      if (event.type === "session.created" && event.properties.info.parentID) {
        parents.set(event.properties.info.id, event.properties.info.parentID)
      }
      if (event.type === "session.compacted") briefed.set(event.properties.sessionID, false)
      if (event.type === "session.error" && event.properties.sessionID) halted.add(event.properties.sessionID)
      if (event.type === "session.idle") await endTurn(event.properties.sessionID)
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      waits.get(sessionID)?.abort()
      halted.delete(sessionID)
      const prompt = parts.find((part) => part.type === "text")
      const text = prompt && (await briefing(sessionID))
      if (text) prompt.text += `\n\n${text}`
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      halted.delete(sessionID)
      const { reason } = await hook("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
      if (reason) throw new Error(reason)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const brief = await briefing(sessionID)
      const reply = await hook("PostToolUse", sessionID, { tool_name: tool, tool_input: args })
      const text = [reply.hookSpecificOutput?.additionalContext, brief].filter(Boolean).join("\n\n")
      if (!text) return
      if ("content" in result && Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },
  }
}
