name: tftriage
description: Label a Terraform provider's issues, find duplicates, and say which release fixed them.
branding:
  icon: tag
  color: purple

inputs:
  token:
    description: Needs to write issues, and to read contents and pull requests.
    default: ${{ github.token }}
  dry-run:
    description: Unless this is false, nothing is written, and the job summary shows what would have been.
    default: "true"
  since:
    description: Where the backlog ends, such as 2027-01-31. Issues opened since then are triaged. By default, the first run.
    default: ""
  command:
    description: For a manual run. One of sweep, undo, backtest and query, with its arguments.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install tftriage
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/tftriage-venv"
        pip=("$RUNNER_TEMP/tftriage-venv/bin/pip" install --quiet --disable-pip-version-check)
        "${pip[@]}" --requirement "$GITHUB_ACTION_PATH/requirements.txt"
        "${pip[@]}" --no-deps "$GITHUB_ACTION_PATH"
        echo "week=$(date -u +%G-%V)" >> "$GITHUB_OUTPUT"

    # Each save is a whole copy. The clone is large and quick to bring up to date, so it is saved once a week.
    - id: clone
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/tftriage/clones
        key: tftriage-clone-${{ steps.install.outputs.week }}
        restore-keys: tftriage-clone-

    - id: issues
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ runner.temp }}/tftriage/tftriage.sqlite
          ${{ runner.temp }}/tftriage/cache
        key: tftriage-issues-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: tftriage-issues-

    # The event is read from its file, so no text of an issue passes through a shell.
    - id: triage
      name: Triage
      shell: bash
      env:
        TFTRIAGE_HOME: ${{ runner.temp }}/tftriage
        TFTRIAGE_GITHUB_TOKEN: ${{ inputs.token }}
        TFTRIAGE_DRY_RUN: ${{ inputs.dry-run || 'true' }}
        TFTRIAGE_SINCE: ${{ inputs.since }}
        TFTRIAGE_COMMAND: ${{ inputs.command }}
      run: |
        case "$GITHUB_EVENT_NAME/$GITHUB_REF_TYPE" in
          schedule/branch | push/branch | workflow_dispatch/branch) echo "may-save=true" >> "$GITHUB_OUTPUT" ;;
        esac
        "$RUNNER_TEMP/tftriage-venv/bin/tftriage" action

    # `cache-ready` is set once the reports' text is out of the cache, also when the run has failed on some issue.
    - if: always() && steps.triage.outputs.may-save && steps.triage.outputs.cache-ready
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ runner.temp }}/tftriage/tftriage.sqlite
          ${{ runner.temp }}/tftriage/cache
        key: ${{ steps.issues.outputs.cache-primary-key }}

    - if: success() && steps.triage.outputs.may-save && steps.triage.outputs.cache-ready && steps.clone.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/tftriage/clones
        key: ${{ steps.clone.outputs.cache-primary-key }}
