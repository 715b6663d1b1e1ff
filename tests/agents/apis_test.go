//go:build agents && linux

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// answer is one turn of the model: a tool call, or else text.
type answer struct {
	id     string
	call   *toolCall
	text   string
	tokens int // the size of the context that it reports
	// unfinished leaves out what ends the answer.
	unfinished bool
}

// api streams an answer as one vendor's servers do.
type api func(w io.Writer, a answer)

func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func sendData(w io.Writer, data args) { fmt.Fprintf(w, "data: %s\n\n", jsonText(data)) }

func sendEvent(w io.Writer, kind string, data args) {
	data["type"] = kind
	fmt.Fprintf(w, "event: %s\n", kind)
	sendData(w, data)
}

// refuse answers with an error, in a form that every vendor's client reads.
func refuse(w http.ResponseWriter, status int) {
	kind := "rate_limit_error"
	if status == http.StatusUnauthorized {
		kind = "authentication_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	details := args{"type": kind, "code": status, "message": http.StatusText(status)}
	fmt.Fprint(w, jsonText(args{"type": "error", "error": details}))
}

func messagesAPI(w io.Writer, a answer) {
	block, delta, stop := args{"type": "text", "text": ""}, args{"type": "text_delta", "text": a.text}, "end_turn"
	if a.call != nil {
		block = args{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.name, "input": args{}}
		delta, stop = args{"type": "input_json_delta", "partial_json": jsonText(a.call.args)}, "tool_use"
	}
	sendEvent(w, "message_start", args{"message": args{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": "mock", "content": []any{},
		"usage": args{"input_tokens": a.tokens, "output_tokens": 1},
	}})
	sendEvent(w, "content_block_start", args{"index": 0, "content_block": block})
	sendEvent(w, "content_block_delta", args{"index": 0, "delta": delta})
	if a.unfinished {
		return
	}
	sendEvent(w, "content_block_stop", args{"index": 0})
	sendEvent(w, "message_delta", args{"delta": args{"stop_reason": stop}, "usage": args{"output_tokens": 1}})
	sendEvent(w, "message_stop", args{})
}

func responsesAPI(w io.Writer, a answer) {
	item := args{"type": "message", "role": "assistant", "content": []args{{"type": "output_text", "text": a.text}}}
	if a.call != nil {
		item = args{"type": "function_call", "call_id": a.id, "name": a.call.name, "arguments": jsonText(a.call.args)}
		if a.call.namespace != "" {
			item["namespace"] = a.call.namespace
		}
		if a.call.patch != "" {
			item = args{"type": "custom_tool_call", "call_id": a.id, "name": a.call.name, "input": a.call.patch}
		}
	}
	sendEvent(w, "response.output_item.done", args{"item": item})
	if a.unfinished {
		return
	}
	usage := args{"input_tokens": a.tokens, "output_tokens": 1, "total_tokens": a.tokens + 1}
	sendEvent(w, "response.completed", args{"response": args{"id": "resp_" + a.id, "usage": usage}})
}

func chatAPI(w io.Writer, a answer) {
	delta, finish := args{"role": "assistant", "content": a.text}, "stop"
	if a.call != nil {
		function := args{"name": a.call.name, "arguments": jsonText(a.call.args)}
		delta, finish = args{"role": "assistant", "tool_calls": []args{{"index": 0, "id": a.id, "type": "function", "function": function}}}, "tool_calls"
	}
	sendData(w, args{"id": a.id, "choices": []args{{"index": 0, "delta": delta}}})
	if a.unfinished {
		return
	}
	sendData(w, args{
		"id": a.id, "choices": []args{{"index": 0, "delta": args{}, "finish_reason": finish}},
		"usage": args{"prompt_tokens": a.tokens, "completion_tokens": 1, "total_tokens": a.tokens + 1},
	})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func geminiAPI(w io.Writer, a answer) { sendData(w, geminiAnswer(a)) }

func geminiAnswer(a answer) args {
	part := args{"text": a.text}
	if a.call != nil {
		part = args{"functionCall": args{"id": a.id, "name": a.call.name, "args": a.call.args}}
	}
	if a.unfinished {
		return args{"candidates": []args{{"content": args{"role": "model", "parts": []args{part}}}}}
	}
	return args{
		"candidates":    []args{{"content": args{"role": "model", "parts": []args{part}}, "finishReason": "STOP"}},
		"usageMetadata": args{"promptTokenCount": a.tokens, "candidatesTokenCount": 1, "totalTokenCount": a.tokens + 1},
	}
}
