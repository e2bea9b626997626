//! Looks at every part of a deployment, changes nothing, and says how to mend what is wrong.

mod github;
mod polling;

use std::fmt::Display;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::config::{Config, Module};
use the_loop_core::request::Runner;

use crate::bundles::{Bundles, NoActiveBundle, Verdict};
use crate::engine::{self, Engine};
use crate::secrets::WORKER_TOKEN;

/// The sweep comes every minute, so mail that is this old has been passed over.
const OLD_MAIL: Duration = Duration::from_secs(180);
const CHECK_ACCESS: &str = "deploy again to restore the stack's permissions; for `serve`, check its data folder";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Ok,
    /// Work goes on, but somebody should look.
    Warning,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub part: String,
    pub health: Health,
    pub detail: String,
    /// What to do about it. Null if it is well.
    pub mend: Option<String>,
}

/// A part of the deployment, by the name that its findings have.
#[derive(Clone, Copy)]
pub struct Part(pub &'static str);

impl Part {
    pub fn ok(self, detail: impl Display) -> Finding {
        Finding { part: self.0.into(), health: Health::Ok, detail: format!("{detail:#}"), mend: None }
    }

    pub fn warning(self, detail: impl Display, mend: impl Display) -> Finding {
        Finding { health: Health::Warning, mend: Some(mend.to_string()), ..self.ok(detail) }
    }

    pub fn failed(self, detail: impl Display, mend: impl Display) -> Finding {
        Finding { health: Health::Failed, ..self.warning(detail, mend) }
    }
}

/// Without an active config it stops early, because the config says where GitHub is.
pub async fn examine(engine: &Engine, bundles: &Bundles) -> Vec<Finding> {
    let (mut findings, stored, bundle) = tokio::join!(table(engine), ledger(bundles), engine.bundle());
    findings.extend(stored);
    let bundle = match bundle {
        Ok(bundle) => bundle,
        Err(engine::Error::NoBundle(why)) if why.is::<NoActiveBundle>() => {
            findings.push(Part("config").failed("none is active", "run `the-loop config push`"));
            return findings;
        }
        Err(error) => {
            findings.push(Part("config").failed(error, "mend the bucket, or run `the-loop config push`"));
            return findings;
        }
    };
    let config = &bundle.config;
    if !config.routing_enabled {
        findings.push(Part("config").warning("events are logged and not acted on", "set `routing.enabled: true`"));
    }
    let (on_github, polls, secrets) =
        tokio::join!(github::examine(engine, &bundle), polling::examine(engine, config), secrets(engine, config));
    [findings, on_github, polls, secrets].concat()
}

async fn table(engine: &Engine) -> Vec<Finding> {
    let figures = match engine.figures().await {
        Ok(figures) => figures,
        Err(error) => return vec![Part("table").failed(error, CHECK_ACCESS)],
    };
    let mail = match figures.mailbox_age {
        age if age < OLD_MAIL => Part("table").ok("no event is overdue"),
        age => Part("table").failed(
            format!("an event has waited {} minutes to be decided", age.as_secs() / 60),
            "read the log of `dispatch` and `poll`, and check that the stream and the schedule are enabled",
        ),
    };
    let set_aside = match engine.failures(None, None, 1).await.ok().and_then(|page| page.items.into_iter().next()) {
        Some(oldest) => Part("effects").warning(
            format!("{} set aside; the oldest is {}: {}", figures.failures, oldest.what, oldest.error),
            format!("mend the cause, then run `the-loop graph retry {}`", oldest.work_item.short()),
        ),
        None => Part("effects").ok("nothing is set aside"),
    };
    vec![mail, set_aside]
}

async fn ledger(bundles: &Bundles) -> Vec<Finding> {
    let ledger = match bundles.ledger().await {
        Ok(ledger) => ledger,
        Err(error) => return vec![Part("bucket").failed(error, CHECK_ACCESS)],
    };
    let active = ledger.active.map(|active| {
        Part("config").ok(format!("{:.12} has been active since {}", active.bundle.as_str(), active.at.whole_second()))
    });
    let refused = ledger.last_report.filter(|report| report.verdict == Verdict::Refused).map(|report| {
        let detail = format!("the last change was refused at {}", report.at.whole_second());
        Part("config").warning(detail, "`the-loop config status` shows why")
    });
    [Part("bucket").ok("it can be read")].into_iter().chain(active).chain(refused).collect()
}

/// The runner's token, and the secrets that the config names.
async fn secrets(engine: &Engine, config: &Config) -> Vec<Finding> {
    let mut wanted = Vec::new();
    let mut findings = Vec::new();
    match config.agents.runner {
        Runner::Manual => findings.push(Part("runner").ok("manual: people do the agents' steps")),
        Runner::Worker => wanted.push((Part("runner"), WORKER_TOKEN, "`the-loop work`".to_owned())),
        Runner::GithubActions => {}
    }
    for it in &config.notifications {
        wanted.push((Part("secrets"), &it.url_env, format!("the notification {}", it.name)));
    }
    for module in &config.modules {
        if let Module::Remote(it) = module {
            wanted.push((Part("secrets"), &it.secret_env, it.hooks.join(", ")));
        }
    }
    let mend = "make an SSM parameter of that name under the stack's SecretsPath; for `serve`, set the variable";
    for (part, name, user) in wanted {
        findings.push(match engine.parts().secrets.get(name).await {
            Ok(Some(_)) => part.ok(format!("{name} is set, for {user}")),
            Ok(None) if name == WORKER_TOKEN => {
                part.warning(format!("{name} is not set, so {user} has to be given the operator's token"), mend)
            }
            Ok(None) => part.failed(format!("{name} is not set, and {user} needs it"), mend),
            Err(error) => part.failed(error, CHECK_ACCESS),
        });
    }
    findings
}
