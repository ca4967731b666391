# Written by `reprobot init`. The settings are in .github/reprobot.yml.
# The jobs that run strangers' code have no permissions. Add no cache to them: a run could poison it.
name: reprobot

# A comment is only read as data, no pull request is checked out, and the plan checks the sender's role.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  schedule:
    - cron: "12 3 * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: An issue's number. Leave it empty to re-check, as the schedule does.
        type: string
      command:
        description: The command for that issue, such as /bisect 1.0..1.4
        type: string
        default: /repro
      dry-run:
        description: Run, but write nothing to GitHub
        type: boolean
        default: false

permissions: {}

jobs:
  plan:
    name: Plan
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' ||
      (!github.event.issue.pull_request && github.event.sender.type != 'Bot' &&
      (github.event.label.name == 'needs-repro' ||
      contains(github.event.comment.body, '/repro') || contains(github.event.comment.body, '/bis')))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # the settings file
      issues: write # the reaction, and the line that says a run has started
    # By person too, so that a stranger's comment cannot displace a triager's.
    concurrency:
      group: reprobot-${{ github.event.issue.number || inputs.issue || 'recheck' }}-${{ github.actor }}
    outputs:
      work: ${{ steps.plan.outputs.work }}
      shards: ${{ steps.plan.outputs.shards }}
      minutes: ${{ steps.plan.outputs.minutes }}
      gpu: ${{ steps.plan.outputs.gpu }}
      gpu-runner: ${{ steps.plan.outputs.gpu-runner }}
      plan-digest: ${{ steps.plan.outputs.plan-digest }}
    steps:
      - id: plan
        uses: acme/reprobot@v1 # zizmor: ignore[unpinned-uses]
        with:
          stage: plan
      - if: always() && steps.plan.outputs.work == 'true'
        uses: actions/upload-artifact@v7 # zizmor: ignore[unpinned-uses]
        with:
          name: reprobot-plan
          path: ${{ runner.temp }}/reprobot/plan.json
          overwrite: true
          retention-days: 3

  run:
    name: Run
    needs: plan
    if: needs.plan.outputs.work == 'true' && needs.plan.outputs.shards != '[]'
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.work == 'true' && needs.plan.outputs.shards || '[]') }}
    runs-on: ubuntu-latest
    timeout-minutes: ${{ fromJSON(needs.plan.outputs.minutes) }}
    outputs:
      gpu: ${{ steps.run.outputs.gpu }}
    steps:
      - uses: actions/download-artifact@v8 # zizmor: ignore[unpinned-uses]
        with:
          name: reprobot-plan
          path: ${{ runner.temp }}/reprobot
      - id: run
        uses: acme/reprobot@v1 # zizmor: ignore[unpinned-uses]
        with:
          stage: run
          shard: ${{ matrix.shard }}
          plan-digest: ${{ needs.plan.outputs.plan-digest }}
      - if: always()
        uses: actions/upload-artifact@v7 # zizmor: ignore[unpinned-uses]
        with:
          name: reprobot-results-${{ matrix.shard }}
          path: ${{ runner.temp }}/reprobot/results/shard-${{ matrix.shard }}.jsonl
          if-no-files-found: ignore
          overwrite: true
          retention-days: 3

  gpu:
    name: Run on a GPU
    needs: [plan, run]
    if: >-
      !cancelled() && needs.plan.result == 'success' &&
      (needs.plan.outputs.gpu == 'true' || needs.run.outputs.gpu == 'true')
    runs-on: ${{ needs.plan.outputs.gpu-runner }}
    timeout-minutes: ${{ fromJSON(needs.plan.outputs.minutes) }}
    steps:
      - uses: actions/download-artifact@v8 # zizmor: ignore[unpinned-uses]
        continue-on-error: true
        with:
          pattern: reprobot-results-*
          merge-multiple: true
          path: ${{ runner.temp }}/reprobot/results
      - uses: actions/download-artifact@v8 # zizmor: ignore[unpinned-uses]
        with:
          name: reprobot-plan
          path: ${{ runner.temp }}/reprobot
      - id: run
        uses: acme/reprobot@v1 # zizmor: ignore[unpinned-uses]
        with:
          stage: run
          shard: gpu
          plan-digest: ${{ needs.plan.outputs.plan-digest }}
      - if: always()
        uses: actions/upload-artifact@v7 # zizmor: ignore[unpinned-uses]
        with:
          name: reprobot-results-gpu
          path: ${{ runner.temp }}/reprobot/results/shard-gpu.jsonl
          if-no-files-found: ignore
          overwrite: true
          retention-days: 3

  publish:
    name: Publish
    needs: [plan, run, gpu]
    if: always() && needs.plan.outputs.work == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      issues: write # the comment and the labels
    steps:
      - uses: actions/download-artifact@v8 # zizmor: ignore[unpinned-uses]
        continue-on-error: true
        with:
          pattern: reprobot-results-*
          merge-multiple: true
          path: ${{ runner.temp }}/reprobot/results
      - uses: actions/download-artifact@v8 # zizmor: ignore[unpinned-uses]
        with:
          name: reprobot-plan
          path: ${{ runner.temp }}/reprobot
      - uses: acme/reprobot@v1 # zizmor: ignore[unpinned-uses]
        with:
          stage: publish
          plan-digest: ${{ needs.plan.outputs.plan-digest }}
