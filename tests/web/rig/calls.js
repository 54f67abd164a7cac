// Tool calls, as Claude Code puts them to a hook.

export const bash = (command, description) => ({
  tool_name: "Bash",
  tool_input: { command, description },
});

export const NPM_TEST = {
  ...bash("npm test", "Run the test suite"),
  permission_suggestions: [
    {
      type: "addRules",
      rules: [{ toolName: "Bash", ruleContent: "npm test *" }],
      behavior: "allow",
      destination: "localSettings",
    },
  ],
};

export const FORCE_PUSH = bash("git push --force origin main", "Publish the rebased history");

export const write = (file_path, content) => ({
  tool_name: "Write",
  tool_input: { file_path, content },
});

export const edit = (file_path, old_string, new_string) => ({
  tool_name: "Edit",
  tool_input: { file_path, old_string, new_string },
  permission_suggestions: [{ type: "setMode", mode: "acceptEdits", destination: "session" }],
});

export const QUESTIONS = {
  tool_name: "AskUserQuestion",
  tool_input: {
    questions: [
      {
        question: "Where should orders be stored?",
        header: "Database",
        multiSelect: false,
        options: [
          { label: "Postgres", description: "Needs a server, and scales further" },
          { label: "SQLite", description: "One file, with nothing to run" },
        ],
      },
      {
        question: "Which checks should run in CI?",
        header: "Checks",
        multiSelect: true,
        options: [
          { label: "Lint", description: "A few seconds" },
          { label: "Unit tests", description: "About a minute" },
        ],
      },
    ],
  },
};

export const PLAN = `# Add discount codes

## Steps
1. Add a \`discounts\` table, with a migration.
2. Apply the code in \`cart.total()\`, before tax.
3. Show the saving on the checkout page.

## Tests
- An expired code is refused.
- A total never falls below zero.
`;

export const plan = (text) => ({ tool_name: "ExitPlanMode", tool_input: { plan: text } });

/** The end of a turn, in a session of its own unless one is named. */
export const finished = (message, session_id = message) => ({
  hook_event_name: "Stop",
  session_id,
  last_assistant_message: message,
});
