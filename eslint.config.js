import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", ".venv"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
];
