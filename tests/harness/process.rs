//! The real program in a folder of its own, against the stand-in GitHub on loopback, in real time.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use serde_json::Value;
use the_loop_functions::clock::{Clock, SystemClock};
use the_loop_functions::transport::{HttpTransport, Limits, Transport, TransportError};
use the_loop_standin::StandIn;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::{SECRET, TRIAGE_CONFIG, TRIAGE_GRAPH, US, WORKER};

/// Only a test that is about to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Machine {
    pub github: StandIn,
    /// Of `serve`, besides `HOME` and `PATH`.
    pub variables: Vec<(&'static str, String)>,
    folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// What it printed, if it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }
}

/// Killed when it is dropped.
pub struct Serving {
    pub url: String,
    pub child: Child,
    transport: HttpTransport,
}

impl Machine {
    /// With no config.
    pub async fn new() -> Self {
        let github = StandIn::new(|| SystemClock.now().0);
        let variables = vec![
            ("GITHUB_API_URL", github.listen().await.unwrap()),
            ("GH_TOKEN", github.token_for(US)),
            ("THE_LOOP_GH_WEBHOOK_SECRET", SECRET.into()),
            ("THE_LOOP_WORKER_TOKEN", WORKER.into()),
        ];
        Self { github, variables, folder: tempfile::tempdir().unwrap() }
    }

    /// With [`TRIAGE_CONFIG`] and then `more`, in the usual place.
    pub async fn with_triage(more: &str) -> Self {
        let machine = Self::new().await;
        machine.write(".the-loop/cli-config.yaml", &format!("{TRIAGE_CONFIG}{more}"));
        machine.write(".the-loop/triage.yaml", TRIAGE_GRAPH);
        machine
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        the_loop_functions::blobs::write_atomically(&self.path(name), text.as_bytes()).unwrap();
    }

    /// `the-loop` with these words, and none of the service's variables.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_the-loop"));
        command.args(line.split_whitespace()).current_dir(&self.folder).stdin(Stdio::null()).kill_on_drop(true);
        command.env_clear().env("HOME", self.path("home")).envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    pub async fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line)).await
    }

    pub fn serve_command(&self, flags: &str) -> Command {
        let mut command = self.command(&format!("serve --listen 127.0.0.1:0 --data data {flags}"));
        command.envs(self.variables.clone());
        command
    }

    pub async fn serve(&self, flags: &str) -> Serving {
        let log = std::fs::File::options().create(true).append(true).open(self.path("serve.log")).unwrap();
        let mut child = self.serve_command(flags).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next_line().await.unwrap();
        let url = line.unwrap_or_else(|| panic!("serve did not start:\n{}", self.log())).replace("listening on ", "");
        Serving { url, child, transport: HttpTransport::default() }
    }

    /// What every `serve` so far has written to standard error.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("serve.log")).unwrap_or_default()
    }

    pub async fn until(&self, what: &str, mut has_happened: impl AsyncFnMut() -> bool) {
        let wait = async {
            // Ever less often, or on a busy machine the looking would starve what is waited for.
            let mut pause = Duration::from_millis(10);
            while !has_happened().await {
                tokio::time::sleep(pause).await;
                pause = (pause * 9 / 8).min(Duration::from_millis(250));
            }
        };
        assert!(tokio::time::timeout(PATIENCE, wait).await.is_ok(), "never saw {what}; serve said:\n{}", self.log());
    }
}

pub async fn finish(command: &mut Command) -> Ran {
    let output = tokio::time::timeout(PATIENCE, command.output()).await.expect("the command did not end").unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

impl Serving {
    pub async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        self.transport.send(request, Limits { timeout: PATIENCE, max_response_bytes: usize::MAX }).await
    }

    /// Every webhook that the stand-in has queued. Each must be acknowledged.
    pub async fn deliver(&self, github: &StandIn) {
        for webhook in github.take_webhooks() {
            let answer = self.send(webhook.request(&format!("{}/gh-webhook", self.url), SECRET)).await;
            assert_eq!(answer.unwrap().status(), 202);
        }
    }

    /// With SIGKILL.
    pub async fn kill(mut self) {
        self.child.kill().await.unwrap();
    }
}
