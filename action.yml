name: reprobot
description: Runs a bug report's snippet across a package's releases, and comments where the bug came and went.
branding:
  icon: git-commit
  color: purple

inputs:
  stage:
    description: plan, run or publish; or all, for the three in one step.
    default: all
  package:
    description: The package to vary. By default the one in .github/reprobot.yml, or else the repository's.
    default: ""
  github-token:
    description: For reading issues and writing comments. The run stage is never given it.
    default: ${{ github.token }}
  dry-run:
    description: With true, the findings go to the log and the job summary, and nothing is written to GitHub.
    default: "false"
  shard:
    description: The part of the plan that the run stage takes. By default all of it.
    default: ""
  plan-digest:
    description: The plan stage's output of that name. The other stages then refuse any other plan.
    default: ""
  head:
    description: For the event pull_request. The folder of the merged checkout, or its wheel, such as dist/*.whl.
    default: ""
  base:
    description: The same without the pull request's changes. By default the latest release.
    default: ""
  sweep:
    description: With true, the plan stage sweeps the open issues. See the workflow that `reprobot init` writes for this.
    default: "false"
  sandbox:
    description: >-
      docker, or bubblewrap on a runner that allows user namespaces. AppArmor bars them on ubuntu-latest and
      Ubuntu 24.04, and the action does not change that.
    default: docker

outputs:
  issue:
    description: The number of the issue that was answered. Empty for a scheduled run, as are the next five.
    value: ${{ steps.reprobot.outputs.issue }}
  status:
    description: reproduced, not-reproduced, unjudged or not-runnable.
    value: ${{ steps.reprobot.outputs.status }}
  headline:
    description: The answer in a line of plain text. It can quote a stranger, so pass it to a script through env.
    value: ${{ steps.reprobot.outputs.headline }}
  last-good:
    description: The last release before the bug.
    value: ${{ steps.reprobot.outputs.last-good }}
  first-bad:
    description: The first release with the bug.
    value: ${{ steps.reprobot.outputs.first-bad }}
  first-fixed:
    description: The first release without it again.
    value: ${{ steps.reprobot.outputs.first-fixed }}
  findings:
    description: A JSON list with the fields above for each issue of the run.
    value: ${{ steps.reprobot.outputs.findings }}
  work:
    description: From plan. true if there is anything to run.
    value: ${{ steps.reprobot.outputs.work }}
  shards:
    description: From plan. A JSON list for the run job's matrix.
    value: ${{ steps.reprobot.outputs.shards }}
  minutes:
    description: From plan. A time limit for a run job.
    value: ${{ steps.reprobot.outputs.minutes }}
  gpu:
    description: From plan and run. true if the shard named gpu has work.
    value: ${{ steps.reprobot.outputs.gpu }}
  gpu-runner:
    description: From plan. The runner label for that shard.
    value: ${{ steps.reprobot.outputs.gpu-runner }}
  plan-digest:
    description: From plan. The SHA-256 of plan.json.
    value: ${{ steps.reprobot.outputs.plan-digest }}

runs:
  using: composite
  steps:
    # Every wheel is checked against requirements.txt, and reprobot runs from this checkout, so nothing is built.
    - name: Install reprobot
      id: install
      shell: bash
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/reprobot-install.XXXXXX")
        cd "$home"
        awk '/^[^ ]/ { wanted = /^uv==/ } wanted' "$GITHUB_ACTION_PATH/requirements.txt" > uv.txt
        # Setting up pip takes longer than all the rest, so the runner's own is used where there is one.
        python=python3
        if ! python3 -c 'import pip' 2> /dev/null; then
          python3 -m venv with-pip
          python=with-pip/bin/python
        fi

        # uv reads neither pip.conf nor PIP_INDEX_URL and the like, so pip is asked for its settings.
        pip_settings=$("$python" -m pip config list 2> /dev/null) || true
        setting() {
          for scope in :env: install global; do
            sed -nE "s/^$scope\.$1=.(.+).$/\1/p" <<< "$pip_settings"
          done | sed -n '1s/\\n/ /g; 1p' | awk -v OFS="${2:- }" '{ $1 = $1; print }'
        }
        give_uv() { if [ -n "$2" ]; then export "$1=$2"; fi; }
        give_uv UV_DEFAULT_INDEX "${UV_DEFAULT_INDEX:-${UV_INDEX_URL:-$(setting index-url)}}"
        give_uv UV_EXTRA_INDEX_URL "${UV_EXTRA_INDEX_URL:-$(setting extra-index-url)}"
        give_uv UV_INSECURE_HOST "$(setting trusted-host)"
        give_uv SSL_CERT_FILE "$(setting cert)"
        give_uv SSL_CLIENT_CERT "$(setting client-cert)"
        give_uv HTTPS_PROXY "$(setting proxy)"
        give_uv HTTP_PROXY "$(setting proxy)"
        # Like pip, uv may look on every index: the hashes decide what is installed.
        indexes=--index-strategy=unsafe-first-match
        if setting no-index | grep -Eiqx '1|true|yes|on'; then
          indexes=--no-index
          give_uv UV_FIND_LINKS "$(setting find-links ,)"
        fi

        # Any part of a mirror's or proxy's address can be a secret, and pip and uv quote them when they fail.
        trap 'rm -f output.txt' EXIT
        guarded() {
          "$@" > output.txt 2>&1 && return
          if grep -Eiq '^[^=]*(index|links|mirror|proxy)[^=]*=.' <<< "$pip_settings"$'\n'"$(env)"; then
            grep -Eio -e 'no matching distribution found for [a-z0-9_.=-]+|not found in the package registry' \
              -e 'do not match the hashes|hash mismatch|HTTP error [0-9]{3}|unauthorized|forbidden|certificate' \
              -e 'connection refused|timed out|no interpreter found' output.txt | sort -u || true
            echo "The rest of the output is left out, since it can quote the address of a mirror or proxy."
          else
            cat output.txt
          fi
          echo "::error::Cannot install reprobot. Check that pip on this runner can get the wheels in requirements.txt."
          return 1
        }
        guarded "$python" -m pip install --quiet --disable-pip-version-check --no-input --no-cache-dir --no-compile \
          --target bootstrap --require-hashes --only-binary :all: -r uv.txt
        guarded bootstrap/bin/uv venv --quiet --no-config --no-project --python '>=3.11' venv
        guarded bootstrap/bin/uv pip install --quiet --no-config --no-cache --python venv/bin/python "$indexes" \
          --require-hashes --only-binary :all: -r "$GITHUB_ACTION_PATH/requirements.txt"
        site=$(venv/bin/python -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
        echo "$GITHUB_ACTION_PATH/src" > "$site/reprobot.pth"
        echo "python=$home/venv/bin/python" >> "$GITHUB_OUTPUT"
        echo "label=${home##*/}" >> "$GITHUB_OUTPUT"

    # -I keeps a checked-out repository from shadowing a module. exec lets a cancellation reach reprobot.
    - name: Run reprobot
      id: reprobot
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        REPROBOT_RUN_LABEL: ${{ steps.install.outputs.label }}
        GITHUB_TOKEN: ${{ inputs.stage != 'run' && inputs.github-token || '' }}
        STAGE: ${{ inputs.stage }}
        PACKAGE: ${{ inputs.package }}
        SANDBOX: ${{ inputs.sandbox }}
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        SHARD: ${{ inputs.shard }}
        PLAN_DIGEST: ${{ inputs.plan-digest }}
        DRY_RUN: ${{ inputs.dry-run != 'false' && inputs.dry-run != '' && '--dry-run' || '' }}
        SWEEP: ${{ inputs.sweep == 'true' && '--sweep' || '' }}
      run: |
        exec "$PYTHON" -I -m reprobot action --folder="$RUNNER_TEMP/reprobot" --stage="$STAGE" --package="$PACKAGE" \
          --sandbox="$SANDBOX" --shard="$SHARD" --plan-digest="$PLAN_DIGEST" --base="$BASE" --head="$HEAD" \
          ${DRY_RUN:+"$DRY_RUN"} ${SWEEP:+"$SWEEP"}

    - name: Remove what a cancelled run left
      if: >-
        always() && steps.install.outcome == 'success' && steps.reprobot.outcome != 'success' &&
        (inputs.stage == 'run' || inputs.stage == 'all')
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        REPROBOT_RUN_LABEL: ${{ steps.install.outputs.label }}
      run: exec "$PYTHON" -I -m reprobot action --stage=cleanup
