name: goldpath
description: Run golden tests for infrastructure-as-code output, and check that every machine can boot.
inputs:
  command:
    description: "`test`, `check` or `tftest`."
    default: test
  arguments:
    description: Further arguments, one on each line.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  wheel:
    description: A wheel's path or URL, or a folder of wheels. Without it, goldpath is built from the action's own source.
    default: ""
runs:
  using: composite
  steps:
    - name: Install goldpath
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: |
        home=$RUNNER_TEMP/goldpath
        if [[ -z $WHEEL ]]; then
          cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$home"
        elif [[ -d $WHEEL ]]; then
          python -m pip install --upgrade --target "$home" --no-index --find-links "$WHEEL" goldpath
        else
          python -m pip install --upgrade --target "$home" --no-index "$WHEEL"
        fi
        echo "$home/bin" >>"$GITHUB_PATH"
    - name: Run goldpath
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        words=("$COMMAND")
        while IFS= read -r word; do
          [[ -z $word ]] || words+=("$word")
        done <<<"$ARGUMENTS"
        status=0
        goldpath "${words[@]}" --format github || status=$?
        if ((status == 1)); then
          goldpath "${words[@]}" --format markdown >>"$GITHUB_STEP_SUMMARY" || true
        fi
        exit "$status"
