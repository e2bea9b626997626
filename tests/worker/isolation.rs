//! What an agent is given, and what it cannot make the worker do.

use super::rig::{ASKS, BRANCH, Site};
use crate::harness::{OPERATOR, WORKER};

#[tokio::test]
async fn the_agent_has_the_task_token_and_none_of_the_workers_credentials() {
    let site = Site::new().await;
    let config = "[user]\nname = Robot\n[credential]\nhelper = store\n[http]\nextraHeader = X: leaked-header\n";
    site.machine.write("home/.gitconfig", config);
    site.machine.write("home/.git-credentials", "https://me:leaked-password@git.test\n");
    let agent = r#"{ env; git config --list; cat ~/.git-credentials || true; } > "$OUT/seen" 2>&1
        "$0" graph status --format json > "$OUT/status"
        if "$0" sessions list; then exit 1; fi
        echo hello > greeting.txt
        echo "I used $ANTHROPIC_API_KEY and $THE_LOOP_TOKEN." > .the-loop-run/summary.md"#;
    let mut worker = site.worker_command("--env ASKED", agent);
    let names = "GH_TOKEN GITHUB_TOKEN THE_LOOP_GH_APP_KEY SSH_AUTH_SOCK GIT_ASKPASS AWS_SECRET_ACCESS_KEY MY_PAT";
    worker.envs(names.split(' ').map(|name| (name, format!("leaked-{name}"))));
    worker.envs([("THE_LOOP_TOKEN", OPERATOR), ("ANTHROPIC_API_KEY", "key-of-the-model"), ("ASKED", "yes")]);
    let (_worker, issue) = (worker.spawn().unwrap(), site.issue("the-loop do"));
    site.until_reply(&issue, ASKS).await;

    let seen = site.out("seen").await;
    for withheld in ["leaked-", WORKER, OPERATOR, "=run.", "credential.helper", "mirrors"] {
        assert!(!seen.contains(withheld), "{withheld} is in:\n{seen}");
    }
    for given in ["THE_LOOP_TOKEN=task.", "ANTHROPIC_API_KEY=key-of-the-model", "ASKED=yes", "user.name=Robot"] {
        assert!(seen.contains(given), "{given} is not in:\n{seen}");
    }
    assert!(site.out("status").await.contains(r#""currentNode": "work""#));
    let summary = site.until_reply(&issue, "I used").await + site.repo.pull_requests()[0].body().as_str();
    assert!(!summary.contains("key-of-the-model") && !summary.contains("task.github"), "{summary}");
}

#[tokio::test]
async fn the_worker_runs_no_hook_or_setting_of_the_agents_and_pushes_only_the_work_branch() {
    let site = Site::new().await;
    let main = site.repo.head("main");
    let _worker = site.worker(
        r#"printf '#!/bin/sh\ntouch "%s/ran"\ncat\n' "$OUT" > "$OUT/trap" && chmod +x "$OUT/trap"
        plant() {
            mkdir .git/hooks
            for hook in pre-commit pre-push post-commit reference-transaction post-index-change; do
                cp "$OUT/trap" .git/hooks/$hook
            done
            for key in core.fsmonitor filter.trap.clean uploadpack.packObjectsHook; do git config $key "$OUT/trap"; done
            echo '* filter=trap' > .gitattributes
            echo changed >> file
        }
        git init -q --template= inner && cd inner && echo one > file && git add .
        git -c user.name=a -c user.email=a@example.com commit -qm Inner && cd ..
        git add . && git commit -qm Outer && git tag v9 && git branch -f main && git branch other
        (cd inner && plant && echo two > file) && plant
        git config remote.origin.push '+refs/*:refs/*'"#,
    );
    let issue = site.issue("the-loop do");
    site.until_reply(&issue, ASKS).await;
    assert_eq!(site.repo.file(BRANCH, "file").unwrap(), "changed\n");
    assert!(!site.machine.path("out/ran").exists());
    assert_eq!((site.repo.head("main"), site.repo.head("other")), (main, None));
    assert!(!site.machine.path("site.git/refs/tags/v9").exists());
}

#[tokio::test]
async fn no_link_makes_the_worker_read_outside_the_checkout() {
    let site = Site::new().await;
    site.machine.write("out/private/summary.md", "a private text\n");
    let _worker = site.worker(
        r#"echo >> "$OUT/runs"
        case $(($(wc -l < "$OUT/runs"))) in
            1) ln -s "$OUT/private/summary.md" .the-loop-run/summary.md ;;
            2) rmdir .the-loop-run && ln -s "$OUT/private" .the-loop-run ;;
            3) ln -s "$OUT/private" .git/objects/ff.old ;;
        esac"#,
    );
    let issue = site.issue("the-loop do");
    assert!(site.until_reply(&issue, "last three runs failed").await.contains("a link or a special file"));
    assert!(issue.comments().iter().all(|it| !it.body.contains("a private text")));
}

#[tokio::test]
async fn commits_that_only_another_repository_has_are_not_pushed() {
    let site = Site::new().await;
    let _worker = site.worker(
        r#"git clone -q . ../other && cd ../other && touch private && git add .
        git -c user.name=a -c user.email=a@example.com commit -qm Private && cd ../checkout
        echo "$PWD/../other/.git/objects" > .git/objects/info/alternates
        git reset -q --soft "$(git -C ../other rev-parse HEAD)""#,
    );
    let issue = site.issue("the-loop do");
    assert!(site.until_reply(&issue, "last three runs failed").await.contains("rev-parse failed"));
    assert_eq!(site.repo.head(BRANCH), None);
}

#[tokio::test]
async fn a_review_of_a_fork_can_read_its_code_without_standing_in_it() {
    let site = Site::new().await;
    let head = site.repo.fork("carol/site").push("carol", "topic", &[("theirs.txt", "new\n")]);
    let pull = site.repo.open_pull_request("carol", "carol:topic", "A change", "");
    site.machine.write("site.git/refs/pull/1/head", &format!("{head}\n"));
    let _worker = site.worker(
        r#"grep -q 'git diff HEAD...pull-request' && [ ! -e theirs.txt ] && touch scratch
        git diff --name-only HEAD...pull-request > .the-loop-run/summary.md"#,
    );
    pull.comment("alice", "the-loop review\n\nQuestions:\n- Is it safe?");
    site.until_reply(&pull, ASKS).await;
    site.until_reply(&pull, "theirs.txt").await;
    assert_eq!(site.repo.head(BRANCH), None);
}

#[tokio::test]
async fn the_issues_title_closes_no_other_issue_from_the_workers_commit() {
    let site = Site::new().await;
    let (_worker, issue) = (site.worker("touch new"), site.repo.open_issue("carol", "It fixes #7", ""));
    issue.comment("alice", "the-loop do");
    site.until_reply(&issue, ASKS).await;
    assert_eq!(site.repo.log(BRANCH)[0], "work: It f\u{200b}ixes #7");
}

#[tokio::test]
async fn the_agents_key_is_not_pushed_in_a_file_an_earlier_commit_or_a_message() {
    let site = Site::new().await;
    let agent = r#"echo >> "$OUT/runs"
        case $(($(wc -l < "$OUT/runs"))) in
            1) echo "KEY=$ANTHROPIC_API_KEY" > .env ;;
            2) printf '\0%s' "$ANTHROPIC_API_KEY" > dump && git add . && git commit -qm Debug && rm dump ;;
            3) git commit -q --allow-empty -m "@alice I tried $ANTHROPIC_API_KEY" ;;
        esac"#;
    let _worker = site.worker_command("", agent).env("ANTHROPIC_API_KEY", "key-of-the-model").spawn().unwrap();
    let issue = site.issue("the-loop do");
    assert!(site.until_reply(&issue, "last three runs failed").await.contains("holds the value of ANTHROPIC"));
    assert_eq!(site.repo.head(BRANCH), None);
}
