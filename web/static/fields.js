// Reads a form's fields as the arguments of a tool.
//
//   name="a.0.b"       is a field of an object in a list
//   name="more"        holds several arguments, as JSON
//   data-list          is a list: of the lines of a text, the words of a line, or the checked boxes of that name
//   data-empty         is sent for a field that is left empty, which otherwise is left out
//   data-original      is the stored text, as JSON, whose line ends a text box has turned into LF
//   data-changes-only  on the form: leaves out what the person has not changed

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @param {HTMLFormElement} form */
export function fieldsOf(form) {
  return /** @type {Field[]} */ ([...form.querySelectorAll("input[name], textarea[name], select[name]")])
}

/** @param {Field} field */
function isTyped(field) {
  return ["text", "number", "textarea"].includes(field.type)
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement & {type: "checkbox" | "radio"}}
 */
function isTicked(field) {
  return field.type === "checkbox" || field.type === "radio"
}

/**
 * Returns the value that the page gave a field.
 * @param {Field} field
 */
export function givenValue(field) {
  if (field instanceof HTMLSelectElement) {
    const given = [...field.options].find((option) => option.defaultSelected) ?? field.options[0]
    return given?.value
  }
  // A field of one line drops line breaks from its value.
  return field.type === "text" ? field.defaultValue.replace(/[\r\n]/g, "") : field.defaultValue
}

/**
 * Reports whether the person has changed a field from what the page gave.
 * @param {Field} field
 */
export function isChanged(field) {
  if (isTicked(field)) return field.checked !== field.defaultChecked
  return field.value !== givenValue(field)
}

/**
 * Reports whether a form holds something that the person has typed and not sent.
 * @param {HTMLFormElement} form
 */
export function hasDraft(form) {
  const isDraft = (/** @type {Field} */ field) => isTyped(field) && field.value !== "" && isChanged(field)
  return "tool" in form.dataset && form.checkVisibility() && fieldsOf(form).some(isDraft)
}

/**
 * Returns a required field that has nothing but spaces and invisible characters, which a browser lets through.
 * @param {HTMLFormElement} form
 */
export function blankField(form) {
  return fieldsOf(form).find((field) => field.required && /^[\s\p{Default_Ignorable_Code_Point}]*$/u.test(field.value))
}

/**
 * Gives each line of an edited text the end that it had. A new line ends as the one before it.
 * @param {string} edited
 * @param {string} original
 */
function restoreLineEnds(edited, original) {
  /** @type {Map<string, string[]>} */
  const endsOf = new Map()
  for (const [, line, end] of [...original.matchAll(/([^\r\n]*)(\r\n|\r|\n)/g)].reverse()) {
    const ends = endsOf.get(line) ?? []
    ends.push(end)
    endsOf.set(line, ends)
  }
  let lastEnd = /\r\n|\r|\n/.exec(original)?.[0] ?? "\n"
  const lines = edited.split("\n")
  const unended = lines.pop()
  const ended = lines.map((line) => {
    lastEnd = endsOf.get(line)?.pop() ?? lastEnd
    return line + lastEnd
  })
  return ended.join("") + unended
}

/**
 * Returns undefined for a field that gives no argument.
 * @param {Field} field
 * @param {Field[]} all
 */
function valueOf(field, all) {
  const { list, empty, original } = field.dataset
  if (isTicked(field) && list !== undefined) {
    const group = all.filter((other) => other.name === field.name && isTicked(other) && other.checked)
    return group.map((box) => box.value)
  }
  if (isTicked(field) && field.type === "checkbox") return field.checked
  if (isTicked(field)) return field.checked ? field.value : undefined
  if (list !== undefined) {
    const separator = field.type === "textarea" ? "\n" : /[\s,]/
    return field.value.split(separator).map((item) => item.trim()).filter(Boolean)
  }
  if (original) return restoreLineEnds(field.value, JSON.parse(original))
  const value = field.type === "text" ? field.value.trim() : field.value
  return value === "" ? empty : value
}

/**
 * @param {Record<string, any>} into
 * @param {string} name
 * @param {unknown} value
 */
function setArgument(into, name, value) {
  const [list, index, key] = name.split(".")
  if (name === "more") {
    Object.assign(into, JSON.parse(String(value)))
  } else if (key) {
    into[list] ??= []
    into[list][index] = { ...into[list][index], [key]: value }
  } else {
    into[name] = value
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
export function readArguments(form, submitter) {
  /** @type {Record<string, unknown>} */
  const found = { team: form.closest("[data-team]")?.getAttribute("data-team") ?? undefined }
  const all = fieldsOf(form)
  for (const field of all) {
    if ("changesOnly" in form.dataset && field.type !== "hidden" && !isChanged(field)) continue
    const value = valueOf(field, all)
    if (value !== undefined) setArgument(found, field.name, value)
  }
  if (submitter instanceof HTMLButtonElement && submitter.name) setArgument(found, submitter.name, submitter.value)
  for (const [name, value] of Object.entries(found)) {
    if (Array.isArray(value)) found[name] = value.flat() // drops the rows that were left empty
  }
  return found
}

/**
 * Makes a field ready for the next message.
 * @param {Field} field
 */
export function clear(field) {
  if (isTicked(field)) field.checked = field.defaultChecked
  else if (!(field instanceof HTMLSelectElement)) field.value = field.defaultValue
}

/**
 * Takes what a field holds as saved, so that it no longer counts as changed.
 * @param {Field} field
 */
export function markSaved(field) {
  field.closest("label")?.classList.remove("overtaken")
  if (field instanceof HTMLSelectElement) {
    const chosen = field.selectedOptions[0]
    for (const option of field.options) option.defaultSelected = option === chosen
  } else if (isTicked(field)) {
    field.defaultChecked = field.checked
  } else {
    field.defaultValue = field.value
  }
}
