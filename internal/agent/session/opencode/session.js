// The runner loads this plugin into `opencode acp`, for what the protocol lacks:
// a gate before every tool, the usage of every request, and word of a model that refuses.
import { connect } from "node:net"

/** @typedef {{id: string, sessionID: string, permission: string, metadata: object}} Question */

/**
 * Asks the runner about a tool.
 * @param {object} use
 * @returns {Promise<string | undefined>} why the tool must not run
 */
const askGate = (use) =>
  new Promise((resolve) => {
    const socket = connect(process.env.TEAMBOARD_GATE ?? "")
    let answer = ""
    socket.setEncoding("utf8")
    socket.on("data", (chunk) => (answer += chunk))
    socket.on("error", () => {}) // "close" follows, with no answer
    socket.on("close", () => {
      const whole = answer.endsWith("\n")
      resolve(whole ? JSON.parse(answer).reason : "teamboard: this tool did not run: the runner does not answer.")
    })
    socket.write(JSON.stringify(use))
  })

/**
 * Prints a notification among opencode's own.
 * @param {{input?: number, output?: number, cost?: number, refusal?: string}} params
 */
const report = (params) => {
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method: "_teamboard/report", params }) + "\n")
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const TeamboardSession = async ({ client, directory }) => {
  // An `opencode run` in one of the agent's commands inherits the setting that loads this file.
  if (!process.argv.includes("acp")) return {}

  /**
   * Answers a subagent's question. opencode sends only its parent's to the runner, and would wait for ever.
   * @param {Question} question
   */
  const relay = async ({ id, sessionID, permission, metadata }) => {
    const session = await client.session.get({ path: { id: sessionID } })
    if (!session.data?.parentID) return
    const refusal = await askGate({ permission: true, tool_name: permission, tool_input: metadata, cwd: directory })
    await client.postSessionIdPermissionsPermissionId({
      path: { id: sessionID, permissionID: id },
      body: { response: refusal ? "reject" : "once" },
    })
  }

  return {
    // By itself opencode runs any command. The user's own rules come later, so they still win.
    config: async (config) => {
      config.permission = { bash: "ask", ...config.permission }
    },
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      const refusal = await askGate({ tool_use_id: callID, tool_name: tool, tool_input: args, cwd: directory })
      if (refusal) throw new Error(refusal)
    },
    event: async ({ event }) => {
      // The plugin's types do not list this event yet.
      if (String(event.type) === "permission.asked") {
        void relay(/** @type {Question} */ (/** @type {unknown} */ (event.properties)))
      }
      if (event.type === "session.status" && event.properties.status.type === "retry") {
        report({ refusal: event.properties.status.message })
      }
      if (event.type === "message.part.updated" && event.properties.part.type === "step-finish") {
        const { tokens, cost } = event.properties.part
        report({
          input: tokens.input + tokens.cache.read + tokens.cache.write,
          output: tokens.output + tokens.reasoning,
          cost,
        })
      }
    },
  }
}
