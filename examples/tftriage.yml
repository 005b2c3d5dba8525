# Save as .github/workflows/tftriage.yml in the provider's repository.
name: tftriage

on:
  issues:
    types: [opened, edited, reopened, closed]
  issue_comment:
    types: [created, edited]
  release:
    types: [published, released]
  push:
    branches: [main] # your default branch
  schedule:
    - cron: "17 */2 * * *"
  workflow_dispatch:
    inputs:
      command:
        description: "sweep, undo, backtest or query, with its arguments. Empty only syncs."
        required: false

permissions: {}

jobs:
  triage:
    if: ${{ !github.event.issue.pull_request }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      issues: write
      pull-requests: read
    # One run at a time, so that two never write the same comment. The next run makes up for one that was cancelled.
    concurrency:
      group: tftriage
      cancel-in-progress: false
    steps:
      - uses: OWNER/tftriage@main # where you keep tftriage; pin it to a commit
        with:
          dry-run: true # read a few job summaries, then set it to false
          command: ${{ inputs.command }}
