# Consolidates the wiki every night, and proposes the result as one pull request.
#
# Allow Actions to create pull requests (Settings > Actions > General), and set these repository variables:
#   WIKIMEM_INSTALL   where pip gets wikimem: a git URL such as git+https://HOST/OWNER/wikimem@TAG, or a path
#   WIKIMEM_MODEL     optional, such as anthropic:NAME, with its key as a secret. Without it, sources that need an LLM wait.
#   OPENAI_BASE_URL   for an openai: model that is not OpenAI's
name: Consolidate

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency: wikimem-consolidate

jobs:
  consolidate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
      pull-requests: write
    env:
      WIKIMEM_DIR: "."
      BRANCH: wikimem/consolidate
      # It tells this workflow's commits from those that wikimem makes for a person.
      GIT_COMMITTER_NAME: wikimem nightly
      GIT_COMMITTER_EMAIL: nightly@wikimem.invalid
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install
        env:
          FROM: ${{ vars.WIKIMEM_INSTALL }}
        run: |
          if [ -z "$FROM" ] && [ -d src/wikimem ]; then FROM=.; fi
          if [ -z "$FROM" ]; then
            echo "::error::Set the repository variable WIKIMEM_INSTALL to wikimem's git URL."
            exit 1
          fi
          case "$FROM" in
            *://*) python -m pip install "wikimem[all] @ $FROM" ;;
            *) python -m pip install "${FROM}[all]" ;;
          esac

      - name: Consolidate
        env:
          WIKIMEM_MODEL: ${{ vars.WIKIMEM_MODEL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
        run: |
          options=(--report "$RUNNER_TEMP/report.md")
          if [ -z "$WIKIMEM_MODEL" ]; then options+=(--no-model); fi
          status=0
          wikimem consolidate "${options[@]}" || status=$?
          cat "$RUNNER_TEMP/report.md" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"

      # Also after a source has failed, so that one bad file does not hold up the rest.
      - name: Open or update the pull request
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ ! -f "$RUNNER_TEMP/report.md" ]; then exit 0; fi
          number=$(gh pr list --head "$BRANCH" --state open --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            git fetch --quiet --depth=1 origin "$BRANCH"
            if [ "$(git log -1 --format=%cn FETCH_HEAD)" != "$GIT_COMMITTER_NAME" ]; then
              echo "::notice::Pull request $number has a person's commits, so it is left as it is."
              exit 0
            fi
          fi
          if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
            if [ -n "$number" ]; then gh pr close "$number" --comment "Nothing is left to consolidate."; fi
            exit 0
          fi
          git push --force origin "HEAD:refs/heads/$BRANCH"
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/report.md"
          else
            gh pr create --head "$BRANCH" --title "Consolidate the wiki" --body-file "$RUNNER_TEMP/report.md"
          fi
