//! One task, from its grant to its report.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use the_loop_core::comment::headline;
use the_loop_core::request::{ClaimResult, ClaimStatus, RunReport};
use the_loop_functions::api::{Briefing, ClaimBody, Done, Grant, Nothing, Opened, PullRequestBody, TextBody, Upload};
use the_loop_functions::secrets::OPERATOR_TOKEN;
use tokio::sync::watch;

use super::checkout::Checkout;
use super::mirror::{FORKS_BRANCH, Mirror, Start};
use super::{Order, Places, Worker, has_status};
use crate::client::{Client, URL};

/// By then the service has given the task to another worker.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const OVER: &[u16] = &[401, 409];

struct Run<'a> {
    worker: &'a Worker,
    /// With the run's token.
    client: Client,
    task_token: &'a str,
    /// Why the agent must stop, once it must.
    halt: watch::Receiver<Option<&'static str>>,
    report: RunReport,
    /// To be removed at the end.
    litter: Vec<PathBuf>,
}

#[tracing::instrument(skip_all, fields(task = %grant.task))]
pub async fn run(worker: Arc<Worker>, grant: Grant, mut orders: watch::Receiver<Order>) {
    let Ok(client) = worker.client.with_token(&grant.run_token) else { return tracing::error!("the grant is garbled") };
    let ((give_halt, halt), task_token) = (watch::channel(None), &*grant.task_token);
    let (report, litter) = (RunReport::default(), Vec::new());
    let mut run = Run { worker: &worker, client: client.clone().patient(), task_token, halt, report, litter };
    let watch = async {
        give_halt.send_replace(Some(tokio::select! {
            why = keep_alive(&client, worker.between_heartbeats) => why,
            _ = orders.wait_for(|order| *order == Order::Halt) => "the worker was shut down",
        }));
        std::future::pending().await
    };
    let result = tokio::select! {
        result = run.carry_out() => result,
        never = watch => never,
    };

    if let Err(error) = result {
        let error = run.redact(&format!("{error:#}"));
        tracing::warn!(error, "the run did not succeed");
        run.report.error = Some(error);
    }
    match run.client.post::<Done>("/task/finish", &(), &run.report).await {
        Err(error) if !has_status(&error, OVER) => tracing::warn!(error = format!("{error:#}"), "cannot report"),
        _ => tracing::info!(cost_usd = run.report.cost_usd, "the run has ended"),
    }
    worker.folder.tidy(run.litter).await;
}

/// Ends when the task has.
async fn keep_alive(client: &Client, pause: Duration) -> &'static str {
    let mut heard = Instant::now();
    loop {
        tokio::time::sleep(pause).await;
        match client.post::<Done>("/task/heartbeat", &(), &Nothing {}).await {
            Ok(_) => heard = Instant::now(),
            Err(error) if has_status(&error, OVER) => return "the task was stopped, or ran out of time",
            Err(_) if heard.elapsed() > LONGEST_SILENCE => return "the service has been out of reach for too long",
            Err(error) => tracing::warn!(error = format!("{error:#}"), "a heartbeat failed"),
        }
    }
}

impl Run<'_> {
    fn redact(&self, text: &str) -> String {
        self.worker.environment.redact(text, self.task_token)
    }

    fn ensure_wanted(&self) -> Result<()> {
        self.halt.borrow().map_or(Ok(()), |why| Err(anyhow!(why)))
    }

    async fn carry_out(&mut self) -> Result<()> {
        let briefing: Briefing = self.client.get("/task", &()).await?;
        let task = &briefing.assignment;
        let places = self.worker.folder.new_run(&task.work_item, task.task.number)?;
        tracing::info!(item = task.work_item.short(), node = task.node, logs = %places.root.display(), "took a task");
        self.litter = vec![places.home.clone(), places.checkout.clone(), places.history.clone()];

        let start = Mirror::lock(self.worker, &briefing).await?.check_out(&places).await?;
        let mut uploads = BTreeMap::new();
        for name in task.uploads.keys() {
            let upload: Upload = self.client.get("/task/upload", &[("name", name)]).await?;
            uploads.insert(name.clone(), upload.text);
        }
        let checkout = Checkout { places: &places, workplace: &task.workplace };
        checkout.furnish(&uploads)?;

        let last_words = self.run_agent(&briefing, &places, &start).await?;
        // Work that cannot be handed in is kept for a person to look at.
        let work = self.litter.split_off(1);
        self.report.summary = checkout.note("summary.md")?.or(last_words).map(|text| self.redact(&text));
        self.hand_in(&briefing, &checkout, &start).await?;
        self.litter.extend(work);
        Ok(())
    }

    /// Gives the closing words that it printed, if any.
    async fn run_agent(&mut self, briefing: &Briefing, places: &Places, start: &Start) -> Result<Option<String>> {
        let task = &briefing.assignment;
        let mut variables = self.worker.environment.of_agent(&places.home);
        let told = [
            (URL, self.client.url()),
            (OPERATOR_TOKEN, self.task_token),
            ("THE_LOOP_ITEM", &task.work_item.short()),
            ("THE_LOOP_NODE", &task.node),
        ];
        variables.extend(told.map(|(name, value)| (name.into(), value.into())));
        let mut prompt = task.prompt.clone();
        if start.has_fork {
            // A stranger's checkout could configure the agent itself, through files such as `.claude/settings.json`.
            prompt = format!(
                "The pull request is from a fork. Read it with `git diff HEAD...{FORKS_BRANCH}`, \
                 and neither check it out nor run it.\n\n{prompt}"
            );
        }
        self.ensure_wanted()?;
        let halted = async { self.halt.wait_for(Option::is_some).await.ok().and_then(|why| *why).unwrap_or("").into() };
        let (ending, words) = self.worker.agent.run(places, &prompt, variables, halted).await?;
        self.report.cost_usd = words.total_cost_usd;
        ending.map(|()| words.result.filter(|text| !text.trim().is_empty()))
    }

    async fn hand_in(&mut self, briefing: &Briefing, checkout: &Checkout<'_>, start: &Start) -> Result<()> {
        // It fails if the task has been stopped, and has nothing to claim if the agent has used `the-loop ask`.
        let task = self.client.get::<Briefing>("/task", &()).await?.assignment;
        let question = checkout.note("question.md")?;
        let claims = task.claims && question.is_none();

        let mut head = (start.is_on_branch && !task.read_only).then(|| start.commit.clone());
        if !task.read_only {
            let message = format!("{}: {}", task.node, headline(&task.title));
            let commit = checkout.commit(&self.worker.git, &start.commit, &message).await?;
            let has_changed = commit != start.commit;
            if has_changed {
                let additions = checkout.additions(&self.worker.git, &start.commit, &commit).await?;
                if let Some(name) = self.worker.environment.secret_in(&additions) {
                    bail!("nothing was pushed, because a commit or an uncommitted file holds the value of {name}");
                }
                let mirror = Mirror::lock(self.worker, briefing).await?;
                self.ensure_wanted()?;
                head = Some(mirror.push(&checkout.places.history, &commit, start).await?);
            }
            if task.workplace.pull_request.is_none() && (has_changed || claims && start.is_ahead) {
                let body = PullRequestBody { summary: self.report.summary.clone() };
                let Opened { pull_request } = self.client.post("/task/pull-request", &(), &body).await?;
                tracing::info!(pull_request = pull_request.short(), "linked");
            }
        }

        // Before the claim, so that people read it before the gate that follows asks them.
        if let Some(body) = self.report.summary.clone() {
            match self.client.post::<Done>("/item/comment", &(), &TextBody { body }).await {
                Ok(_) => self.report.summary = None,
                // The agent may have used up the task's comments.
                Err(error) => tracing::warn!(%error, "the summary will go with the run's report"),
            }
        }
        if let Some(question) = question {
            self.client.post::<Done>("/item/ask", &(), &TextBody { body: self.redact(&question) }).await?;
        }
        if claims {
            let claim = ClaimBody {
                commit: head.map(|head| head.parse()).transpose()?,
                outcome: checkout.note("outcome")?.filter(|_| !task.outcomes.is_empty()),
                files: checkout.uploads()?.into_iter().map(|(name, text)| (name, self.redact(&text))).collect(),
                ..ClaimBody::default()
            };
            let result: ClaimResult = self.client.post("/item/claim", &(), &claim).await?;
            ensure!(result.status != ClaimStatus::Refused, "the claim was refused: {}", result.messages.join(" "));
            tracing::info!(status = ?result.status, now_at = result.current_node, "claimed");
        }
        Ok(())
    }
}
