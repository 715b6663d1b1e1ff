// Written by `teamboard setup opencode`, which replaces any edits.
// opencode has no hooks, so this hands its events to `teamboard hook`.
import { spawn } from "node:child_process"

const program = "teamboard"

/**
 * @typedef {object} Reply
 * @property {string} [reason] why a tool is denied, or the prompt for another turn
 * @property {{additionalContext: string}} [hookSpecificOutput] text for the model
 * @property {string} [systemMessage] text for the person
 */

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Teamboard = async ({ client, directory }) => {
  // The runner gives a live session its messages, and checks its tools.
  if (process.env.TEAMBOARD_SESSION === "live") return {}

  /** @type {Map<string, string>} a subagent's session and its parent's */
  const parents = new Map()
  /** @type {Map<string, boolean>} whether a session has had the briefing since it began or was compacted */
  const briefed = new Map()
  /** @type {Map<string, AbortController>} sessions that are waiting for a message */
  const waits = new Map()
  /** @type {Map<string, {name: string, data: object}>} why a session's last turn failed or was stopped */
  const halted = new Map()
  // `opencode run` exits as soon as a turn ends, so a message handed over then would be lost.
  const oneTurn = process.argv.includes("run")

  /**
   * Runs the hook, and shows the person what it has for them. If that fails, the reply is empty.
   * @param {string} event
   * @param {string} session
   * @param {object} [more] other fields of the hook's input
   * @param {{signal?: AbortSignal, flags?: string[]}} [options]
   * @returns {Promise<Reply>}
   */
  const hook = async (event, session, more, { signal, flags = [] } = {}) => {
    const parent = parents.get(session)
    const who = parent ? { session_id: parent, agent_id: session } : { session_id: session }
    const input = JSON.stringify({ hook_event_name: event, cwd: directory, ...who, ...more })
    /** @type {Reply} */
    const reply = await new Promise((resolve) => {
      const args = ["hook", "opencode", "--revision=2", ...flags]
      const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"], signal })
      let output = ""
      child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
      child.stdin.on("error", () => {}).end(input)
      child.on("error", () => resolve({}))
      child.on("close", () => resolve(output.endsWith("}\n") ? JSON.parse(output) : {}))
    })
    if (reply.systemMessage && !oneTurn) {
      client.tui.showToast({ body: { message: reply.systemMessage, variant: "info" } }).catch(() => {})
    }
    return reply
  }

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
   * Tells the hook how a turn has ended.
   * @param {string} session
   * @param {AbortSignal} signal
   * @returns {Promise<Reply>}
   */
  const reportEnd = (session, signal) => {
    const error = halted.get(session)
    if (!error) return hook("Stop", session, { last_turn: oneTurn || parents.has(session) }, { signal })
    if (error.name === "MessageAbortedError") return hook("Interrupt", session, {}, { signal })
    return hook("StopFailure", session, { error: "message" in error.data ? error.data.message : error.name }, { signal })
  }

  /**
   * Starts another turn once the hook has something to say, however long that takes.
   * @param {string} session
   * @returns {Promise<void>}
   */
  const endTurn = async (session) => {
    if (waits.has(session)) return
    const wait = new AbortController()
    waits.set(session, wait)
    let reply = await reportEnd(session, wait.signal)
    if (!reply.reason && !oneTurn && !parents.has(session) && !wait.signal.aborted) {
      reply = await hook("Stop", session, {}, { signal: wait.signal, flags: ["--listen"] })
    }
    if (waits.get(session) === wait) waits.delete(session)
    if (!reply.reason) return
    await client.session.promptAsync({ path: { id: session }, body: { parts: [{ type: "text", text: reply.reason }] } })
  }

  /**
   * Tells the hook of a permission prompt. The plugin's types lag behind these two events.
   * @param {{type: string, properties: unknown}} event
   * @returns {Promise<void>}
   */
  const reportPermission = async ({ type, properties }) => {
    const { sessionID, permission } = /** @type {{sessionID: string, permission?: string}} */ (properties)
    if (type === "permission.asked") await hook("PermissionRequest", sessionID, { tool_name: permission })
    if (type === "permission.replied") await hook("PermissionAnswered", sessionID)
  }

  return {
    event: async ({ event }) => {
      if (event.type === "session.created" && event.properties.info.parentID) {
        parents.set(event.properties.info.id, event.properties.info.parentID)
      }
      if (event.type === "session.compacted") briefed.set(event.properties.sessionID, false)
      if (event.type === "session.error" && event.properties.sessionID) {
        halted.set(event.properties.sessionID, event.properties.error ?? { name: "unknown", data: {} })
      }
      if (event.type.startsWith("permission.")) await reportPermission(event)
      if (event.type === "session.idle") await endTurn(event.properties.sessionID)
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      waits.get(sessionID)?.abort()
      waits.delete(sessionID)
      halted.delete(sessionID)
      const prompt = parts.find((part) => part.type === "text")
      if (!prompt) return
      const brief = await briefing(sessionID)
      const reply = await hook("UserPromptSubmit", sessionID)
      prompt.text = [prompt.text, brief, reply.hookSpecificOutput?.additionalContext].filter(Boolean).join("\n\n")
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
