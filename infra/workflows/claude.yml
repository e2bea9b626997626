# Runs the-loop's tasks with Claude Code. It needs the-loop.sh beside it on the default branch,
# the Actions variable THE_LOOP_URL and the secret ANTHROPIC_API_KEY.
name: the-loop
run-name: the-loop ${{ inputs.task }}

on:
  workflow_dispatch:
    inputs:
      task:
        description: The task's id. the-loop fills it in.
        required: true
        type: string

permissions: {}

env:
  THE_LOOP_URL: ${{ vars.THE_LOOP_URL }}
  TASK_ID: ${{ inputs.task }}

jobs:
  take:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      id-token: write
    outputs:
      taken: ${{ steps.take.outputs.taken }}
      minutes: ${{ steps.take.outputs.minutes }}
    steps:
      - uses: actions/checkout@v6
        with:
          sparse-checkout: .github/workflows
      - id: take
        run: bash .github/workflows/the-loop.sh take
      - if: steps.take.outputs.taken == 'true'
        uses: actions/upload-artifact@v6
        with:
          name: task
          path: ${{ runner.temp }}/the-loop/task
          retention-days: 1

  # The agent can use whatever this job can. Give it no write permission, no id-token and no other secret.
  agent:
    needs: take
    if: needs.take.outputs.taken == 'true' && github.run_attempt == '1'
    runs-on: ubuntu-latest
    timeout-minutes: ${{ fromJSON(needs.take.outputs.minutes || '60') }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v7
        with:
          name: task
          path: ${{ runner.temp }}/the-loop/task
      # Install your project's tools here.
      - run: bash "$RUNNER_TEMP/the-loop/task/the-loop.sh" prepare
      - id: agent
        uses: anthropics/claude-code-action@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          # Without this, the action would fetch a token that can write.
          github_token: ${{ github.token }}
          # the-loop has given this run its task and its prompt, so whoever dispatched it chooses nothing.
          allowed_bots: ${{ github.actor }}
          prompt: Your task is in .the-loop-run/prompt.md. Read all of it, then do it.
          claude_args: --allowedTools Bash,Read,Edit,Write,Glob,Grep,Skill
      - name: Read the cost and the last message
        if: ${{ !cancelled() }}
        env:
          TRANSCRIPT: ${{ steps.agent.outputs.execution_file }}
        run: |
          jq 'last(.[] | select(.type == "result")).total_cost_usd' "$TRANSCRIPT" > .the-loop-run/cost
          jq -r 'last(.[] | select(.type == "result")).result // ""' "$TRANSCRIPT" > .the-loop-run/last-message.md
      - if: ${{ !cancelled() }}
        env:
          # Work that holds it is not pushed, and it is taken out of what the agent says.
          MODEL_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: bash "$RUNNER_TEMP/the-loop/task/the-loop.sh" collect
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: result
          path: ${{ runner.temp }}/the-loop/result
          retention-days: 1

  # On a machine that the agent never touched. It runs none of the agent's code.
  deliver:
    needs: [take, agent]
    if: always() && needs.take.outputs.taken == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      id-token: write
    steps:
      # A push with the job's own token does not start CI unattended. One with an App's token does.
      - id: app
        if: vars.THE_LOOP_PUSH_APP_ID != ''
        uses: actions/create-github-app-token@v2
        with:
          app-id: ${{ vars.THE_LOOP_PUSH_APP_ID }}
          private-key: ${{ secrets.THE_LOOP_PUSH_APP_KEY }}
          permission-contents: write
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          token: ${{ steps.app.outputs.token || github.token }}
      # A failed job may have left none, and its run must still be ended.
      - uses: actions/download-artifact@v7
        continue-on-error: true
        with:
          name: result
          path: ${{ runner.temp }}/the-loop/result
      - env:
          AGENT_RESULT: ${{ needs.agent.result }}
        run: bash .github/workflows/the-loop.sh deliver
