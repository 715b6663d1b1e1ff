import js from "@eslint/js"

export default [
  { ignores: ["web/static/idiomorph"] },
  js.configs.recommended,
  // tsc knows each runtime's globals, and reports any other name.
  { rules: { "no-undef": "off" } },
]
