#!/usr/bin/env bash
# The steps of the-loop.yml, which is beside this file. It needs git, curl and jq.
#
#   take      gets the task from the-loop
#   prepare   sets up the checkout for the agent
#   collect   packs up what the agent left
#   deliver   pushes the work, claims the step and ends the run
#
# `prepare` and `collect` share the agent's machine, so `deliver` believes nothing that they say about the task.
set -euo pipefail
shopt -s inherit_errexit

task=$RUNNER_TEMP/the-loop/task
result=$RUNNER_TEMP/the-loop/result
run=.the-loop-run
scratch=$(mktemp -d)
answer=$scratch/answer.json
token=none
why='a command failed'
trap 'rm -rf "$scratch"' EXIT

fail() {
    why=${1//[$'\r\n']/ }
    echo "::error::$why"
    exit 1
}

# send PATH [CURL-ARGUMENT...] sets $status, and leaves the body in $answer.
send() {
    status=$(curl --silent --show-error --retry 8 --retry-connrefused --max-time 40 \
        --output "$answer" --write-out '%{http_code}' --header @<(echo "Authorization: Bearer $token") \
        --header "Idempotency-Key: $GITHUB_RUN_ID" --header 'Content-Type: application/json' \
        "${@:2}" "${THE_LOOP_URL%/}/api/v1$1") || fail "the-loop cannot be reached at $THE_LOOP_URL"
}

expect_success() {
    [[ $status == 200 ]] || fail "$1 answered $status: $(jq -r .message "$answer" 2>/dev/null || true)"
}

get() {
    send "$@"
    expect_success "$1"
}

# post PATH JQ-ARGUMENT... sends what jq prints.
post() {
    jq "${@:2}" >"$scratch/body.json"
    get "$1" --data-binary "@$scratch/body.json"
}

field() { jq -r "$1" "$task/briefing.json"; }
holds() { [[ $(field "$1") == true ]]; }
reported() { jq -r "$1" "$scratch/report.json"; }
pushed_head() { git rev-parse --quiet --verify "refs/remotes/origin/$1" || true; }

commit_as_the_job() {
    git config user.name 'github-actions[bot]'
    git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
}

# Proves which run this is and gets its token. Ends the step if the task is over, or is another run's.
exchange() {
    [[ -n $THE_LOOP_URL ]] || fail 'set the Actions variable THE_LOOP_URL to the address of the-loop'
    curl --silent --show-error --fail --retry 3 --max-time 40 --get --data-urlencode "audience=the-loop:$TASK_ID" \
        --header @<(echo "Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN") \
        --output "$scratch/proof.json" "$ACTIONS_ID_TOKEN_REQUEST_URL"
    jq '{task: env.TASK_ID, token: .value}' "$scratch/proof.json" >"$scratch/body.json"
    send /tasks/exchange --data-binary "@$scratch/body.json"
    if [[ $status == 409 ]]; then
        echo "::notice::Nothing to do: $(jq -r .message "$answer")"
        exit 0
    fi
    expect_success /tasks/exchange
    token=$(jq -r .runToken "$answer")
    echo "::add-mask::$token"
}

read_briefing() {
    get /task
    mkdir -p "$task"
    cp "$answer" "$task/briefing.json"
}

take() {
    exchange
    echo taken=true >>"$GITHUB_OUTPUT"
    read_briefing
    echo "minutes=$(field '[1, ((.deadline[:19] + "Z" | fromdate) - now) / 60 | ceil] | max')" >>"$GITHUB_OUTPUT"
    : >"$task/uploads.json"
    field '.uploads | keys[]' | while IFS= read -r name; do
        get /task/upload --get --data-urlencode "name=$name"
        jq -c --arg name "$name" '{$name, text}' "$answer" >>"$task/uploads.json"
    done
    # The work branch may have another version of this file, or none.
    cp "$0" "$task/the-loop.sh"
}

prepare() {
    local branch folder pull head advice
    branch=$(field .workplace.branch) folder=$(field .workplace.specFolder)
    pull=$(field '.workplace.pullRequest // "" | sub(".*#"; "")')
    commit_as_the_job
    if ! holds .readOnly; then
        head=$(pushed_head "$branch")
        git switch --quiet --no-track --force-create "$branch" "${head:-HEAD}"
        advice='You are on the work branch. If you cannot commit, leave your changes: they are committed for you.'
    elif [[ -n $pull ]]; then
        # Checking it out would let whoever wrote it configure the agent.
        git fetch --quiet origin "+refs/pull/$pull/head:refs/heads/under-review"
        advice='The pull request is the local branch "under-review". Read it with git diff and git show.'
        advice+=' Do not check it out or run it.'
    fi
    git rev-parse HEAD >"$task/base"

    rm -rf "$run"
    mkdir -p "$run" .git/info
    echo "/$run/" >>.git/info/exclude
    if holds .workplace.guest; then echo "/$folder/" >>.git/info/exclude; fi
    { field .prompt; echo "${advice:-}"; } >"$run/prompt.md"
    while IFS= read -r upload; do
        name=$folder/$(jq -r .name <<<"$upload")
        mkdir -p "$(dirname "$name")"
        jq -j .text <<<"$upload" >"$name"
    done <"$task/uploads.json"
}

# Whether a message or an added line of a commit since $1 holds the model's key.
holds_the_key() {
    [[ -n $key ]] || return 1
    git log --format=%B --text --no-ext-diff --no-textconv --unified=0 --diff-merges=first-parent --patch \
        --output-indicator-old=$'\1' "$1..HEAD" -- >"$scratch/log" || fail "the agent's commits cannot be read"
    LC_ALL=C grep -av $'^[\1@]' "$scratch/log" >"$scratch/additions"
    LC_ALL=C grep -aqFf <(echo "$key") "$scratch/additions"
}

# Whoever can read the repository can download what this leaves in $result, so the key must stay out of it.
collect() {
    local base folder
    export key=${MODEL_KEY:-}
    key=${key//[[:space:]]/}
    base=$(<"$task/base") folder=$(field .workplace.specFolder)
    mkdir -p "$result" "$run"
    : >"$scratch/files.json"
    if holds .workplace.guest && [[ -d $folder ]]; then
        find "$folder" -type f -printf '%P\0' | while IFS= read -rd '' name; do
            jq -Rs --arg name "$name" '{($name): .}' <"$folder/$name" >>"$scratch/files.json"
        done
    fi
    touch "$run"/{summary.md,last-message.md,question.md,outcome,cost}
    jq -n --arg base "$base" --slurpfile files "$scratch/files.json" --rawfile cost "$run/cost" \
        --rawfile summary "$run/summary.md" --rawfile last "$run/last-message.md" \
        --rawfile question "$run/question.md" --rawfile outcome "$run/outcome" \
        '{$base, $question, $outcome, files: ($files | add), costUsd: ([$cost | fromjson? | numbers][0]),
          summary: (if $summary | test("\\S") then $summary else $last end)}
         | walk(if type == "string" and env.key != "" then split(env.key) | join("[secret]") else . end)' \
        >"$result/report.json"

    if holds .readOnly; then return; fi
    git add --all
    git reset --quiet -- "$run"
    if holds .workplace.guest; then git reset --quiet -- "$folder"; fi
    git diff --cached --quiet || git commit --quiet --no-verify --message "$(field '"Do the step " + .node')"
    if holds_the_key "$base"; then
        touch "$result/holds-the-key"
    elif [[ -n $(git rev-list -1 "$base..HEAD") ]]; then
        git bundle create --quiet "$result/work.bundle" "$base..HEAD"
    fi
}

# The agent could have written anything in its report, or none.
read_report() {
    local plain='def text: (strings | select(test("\\S"))) // null;
        {base: (.base | text), summary: (.summary | text), question: (.question | text), outcome: (.outcome | text),
         files: ((.files | objects) // {}), costUsd: ((.costUsd | numbers | select(. >= 0)) // null)}'
    jq --exit-status --slurp ".[0] | objects | $plain" "$result/report.json" >"$scratch/read.json" || return 1
    mv "$scratch/read.json" "$scratch/report.json"
}

# Sets $head. It never forces: if somebody pushed meanwhile, the agent's commits go on top of theirs.
push_work() {
    local branch=$1 base work
    base=$(reported .base)
    [[ $branch != "$(field .defaultBranch)" ]] || fail 'the work branch is the default branch, which is never pushed to'
    work=$(git bundle unbundle "$result/work.bundle" HEAD | cut -d' ' -f1) || fail "the agent's commits cannot be read"
    [[ $base =~ ^[0-9a-f]+$ && $work =~ ^[0-9a-f]+$ ]] || fail "the agent's commits cannot be read"
    if [[ -n $head && $head != "$base" ]]; then
        commit_as_the_job
        git worktree add --quiet --detach "$scratch/tree" "$work"
        git -C "$scratch/tree" rebase --quiet --onto "$head" "$base" || fail 'the work conflicts with a newer push'
        work=$(git -C "$scratch/tree" rev-parse HEAD)
    fi
    git push --quiet origin "$work:refs/heads/$branch" 2>"$scratch/refusal" ||
        fail "the push was refused: $(head -c 1000 "$scratch/refusal")"
    head=$work
}

# An earlier run may have pushed, and failed to open one.
lacks_a_pull_request() {
    [[ -n $head && -n $(git rev-list -1 "refs/remotes/origin/$(field .defaultBranch)..$head") ]] || return 1
    get /item
    [[ $(jq '.pullRequests | length' "$answer") == 0 ]]
}

# However `deliver` ends, so that the slot is freed and the cost counted.
finish() {
    local code=$? error=
    ((code == 0)) || error="$why (run $GITHUB_RUN_ID)"
    # shellcheck disable=SC2016
    (post /task/finish --arg error "$error" '{costUsd, error: (if $error == "" then null else $error end)}' \
        "$scratch/report.json") || code=1
    rm -rf "$scratch"
    exit "$code"
}

deliver() {
    local branch head='' report=$scratch/report.json has_report=true
    exchange
    echo '{}' >"$report"
    trap finish EXIT
    read_report || has_report=false
    [[ $AGENT_RESULT == success ]] || fail "the agent's job ended as $AGENT_RESULT"
    $has_report || fail "the agent's job left no report"
    [[ ! -e $result/holds-the-key ]] || fail "nothing was pushed, because a commit or a file holds the model's key"
    read_briefing

    if ! holds .readOnly; then
        branch=$(field .workplace.branch)
        head=$(pushed_head "$branch")
        if [[ -f $result/work.bundle ]]; then push_work "$branch"; fi
        if [[ -f $result/work.bundle ]] || lacks_a_pull_request; then
            post /task/pull-request '{summary}' "$report"
        fi
    fi
    # Before the claim, so that people read it before the gate's question.
    if [[ $(reported '.summary != null') == true ]]; then post /item/comment '{body: .summary}' "$report"; fi
    if [[ $(reported '.question != null') == true ]]; then
        post /item/ask '{body: .question}' "$report"
    elif holds .claims; then
        # shellcheck disable=SC2016
        post /item/claim --arg head "$head" --slurpfile task "$task/briefing.json" '{
            commit: (if $head == "" then null else $head end),
            outcome: (if $task[0].outcomes == [] then null else .outcome end),
            files: (if $task[0].workplace.guest then .files else {} end)}' "$report"
        echo "The claim: $(jq -c '{status, messages}' "$answer")"
        [[ $(jq -r .status "$answer") != refused ]] || fail "the claim was refused: $(jq -r '.messages[]' "$answer")"
    fi
}

case ${1:-} in
take | prepare | collect | deliver) "$1" ;;
*) fail 'name a step: take, prepare, collect or deliver' ;;
esac
