name: kuberoom
description: Check what Kubernetes manifests request, and annotate the pull request.
inputs:
  source:
    description: Files, folders or charts, one to a line.
    required: true
  command:
    description: footprint or fit.
    default: footprint
  baseline:
    description: A baseline file. Growth beyond it fails the step.
  against:
    description: An old version to compare with, such as git:origin/main.
  profile:
    description: Globs of Helm values files, one to a line. Each file is rendered on its own.
  strict:
    description: With true, warnings fail the step.
    default: "false"
  args:
    description: Further arguments, one to a line, such as --namespace=shop.
  sarif:
    description: A file to write SARIF to.
outputs:
  verdict:
    description: pass, fail, unknown or error.
    value: ${{ steps.check.outputs.verdict }}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/kuberoom"
        "$RUNNER_TEMP/kuberoom/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: check
      shell: bash
      # Inputs reach the script as variables, so that none of their text is run.
      env:
        SOURCE: ${{ inputs.source }}
        COMMAND: ${{ inputs.command }}
        BASELINE: ${{ inputs.baseline }}
        AGAINST: ${{ inputs.against }}
        PROFILE: ${{ inputs.profile }}
        STRICT: ${{ inputs.strict }}
        ARGS: ${{ inputs.args }}
        SARIF: ${{ inputs.sarif }}
      run: |
        call=("$RUNNER_TEMP/kuberoom/bin/kuberoom" "$COMMAND")
        add() {
          while read -r line; do
            if [ -n "$line" ]; then call+=("$1$line"); fi
          done <<<"$2"
        }
        add "" "$SOURCE"
        add --baseline= "$BASELINE"
        add --against= "$AGAINST"
        add --profile= "$PROFILE"
        add "" "$ARGS"
        if [ "$STRICT" = true ]; then call+=(--strict); fi

        code=0
        "${call[@]}" -o github || code=$?
        "${call[@]}" -o markdown >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
        if [ -n "$SARIF" ]; then "${call[@]}" -o sarif >"$SARIF" 2>/dev/null || true; fi
        verdicts=(pass fail error unknown)
        echo "verdict=${verdicts[code]:-error}" >>"$GITHUB_OUTPUT"
        exit "$code"
