//! The verbs that need no service, run as the real program in a folder of their own.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");
const GRAPH: &str = "nodes: [{id: work}, {id: done, terminal: true}]\nedges: [{from: work, to: done, on: pass}]\n";
const TYPO: &str = "nodes:\n  - {id: done, terminal: true, actr: human}\n";
pub const CONFIG: &str = ".the-loop/cli-config.yaml";

pub struct Desk(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    err: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Desk {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = desk.0.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        desk
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_the-loop"));
        command.args(line.split(' ')).current_dir(&self.0).env_clear().env("HOME", self.0.path().join("home"));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    pub fn with_examples(&self, line: &str) -> Ran {
        finish(self.command(&format!("--config cli-config.yaml {line}")).current_dir(EXAMPLES))
    }

    fn parse(&self, comment: &[u8]) -> Ran {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(comment).and_then(|()| input.rewind()).unwrap();
        finish(self.command("control parse --format json").stdin(input))
    }
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

fn declaring(name: &str) -> String {
    format!("graphs: [{{name: {name}, path: g.yaml}}]")
}

#[test]
fn every_example_loads_without_a_warning() {
    let ran = Desk::with(&[]).with_examples("graph loops");
    assert_eq!((ran.code, ran.err.as_str()), (0, ""));
    insta::assert_snapshot!(ran.out, @r#"
    LOOP                    KIND      STATUS  COMMANDS             NOTES
    pdlc-work-item-loop     shipped   ok      the-loop start       x-no-placeholders
    pdlc-contribution-loop  shipped   ok      the-loop contribute  guest
    pdlc-adhoc-loop         shipped   ok      -
    pdlc-review-loop        shipped   ok      the-loop review      guest
    pdlc-pr-loop            shipped   ok      -                    inner
    team-triage             declared  ok      the-loop triage
    team-quick              declared  ok      the-loop do
    team-audit              declared  ok      the-loop audit       guest, x-findings-are-rated

    team-quick can end with no human gate: work -pass-> sign-off -timeout-> lapsed
    "#);
    let config = std::fs::read_to_string(format!("{EXAMPLES}/cli-config.yaml")).unwrap();
    for entry in std::fs::read_dir(format!("{EXAMPLES}/graphs")).unwrap() {
        assert!(config.contains(entry.unwrap().file_name().to_str().unwrap()));
    }
}

#[test]
fn the_config_is_the_first_of_flag_variable_here_and_home() {
    let first_declared = |ran: Ran| ran.json()["loops"][5]["name"].clone();
    let home = format!("home/{CONFIG}");
    let names = ["flag", "variable", "here", "home"].map(declaring);
    let desk = Desk::with(&[("a", &names[0]), ("b", &names[1]), (CONFIG, &names[2]), (&home, &names[3])]);
    let with_variable = |line, value| finish(desk.command(line).env("THE_LOOP_CLI_CONFIG", value));
    assert_eq!(first_declared(with_variable("--config a graph loops --format json", "b")), "flag");
    assert_eq!(first_declared(with_variable("graph loops --format json", "b")), "variable");
    assert_eq!(first_declared(with_variable("graph loops --format json", "")), "here");
    assert_eq!(first_declared(Desk::with(&[(&home, &names[3])]).run("graph loops --format json")), "home");

    let none = Desk::with(&[]).run("graph loops --format json");
    assert_eq!((none.code, none.json()["loops"].as_array().unwrap().len(), &none.json()["error"]), (0, 5, &json!("")));
    assert_eq!(desk.run("--config absent.yaml graph loops").code, 1);
    assert_eq!(first_declared(with_variable("graph loops --config a --format json", "b")), "flag");
}

#[test]
fn one_broken_graph_fails_its_own_row_and_is_named_from_the_current_folder() {
    let config =
        "graphs: [{name: good, path: g.yaml, guest: true}, {name: bad, path: ./bad.yaml}, {name: lost, path: x}]
routing: {control: {commands: {do: {graph: good}}, keywords: {review: ''}}}";
    let desk = Desk::with(&[(CONFIG, config), (".the-loop/g.yaml", GRAPH), (".the-loop/bad.yaml", TYPO)]);
    let ran = desk.run("graph loops --format json");
    let (listing, path) = (ran.json(), desk.0.path().canonicalize().unwrap().join(".the-loop/g.yaml"));
    assert_eq!((ran.code, &listing["error"]), (1, &json!("")));
    assert_eq!(
        listing["loops"][5],
        json!({"name": "good", "kind": "declared", "commands": ["the-loop do"], "guest": true, "inner": false,
            "status": "ok", "path": path, "extensionHooks": [], "walkWithoutAPerson": "work -pass-> done"})
    );
    assert_eq!([2, 3].map(|row| &listing["loops"][row]["commands"]), [&json!([]); 2]);
    assert_eq!([6, 7].map(|row| &listing["loops"][row]["status"]), ["error"; 2]);
    insta::assert_snapshot!(desk.run("graph loops --format github").out, @r#"
    ::error file=.the-loop/cli-config.yaml,line=1,col=101,endColumn=101,title=unreadable-file::cannot read the graph `lost` from `x`: there is no such file%0Ahelp: a relative path starts at the config's folder
    ::error file=.the-loop/bad.yaml,line=2,col=32,endColumn=35,title=unknown-key::unknown key `nodes[0].actr`%0Ahelp: did you mean `actor`?
    "#);
    assert!(desk.run("graph loops").out.contains("good can end with no human gate: work -pass-> done"));
    assert_eq!((desk.run("graph show good").code, desk.run("graph show bad").code), (0, 1));
}

#[test]
fn a_mistake_that_belongs_to_no_loop_still_fails() {
    for (config, rows) in [("graphs: 3", 0), ("routing: {promptTemplate: absent.md}", 5)] {
        let ran = Desk::with(&[(CONFIG, config)]).run("graph loops --format json");
        assert_eq!((ran.code, ran.json()["loops"].as_array().unwrap().len()), (1, rows));
        assert!(ran.json()["error"].as_str().unwrap().starts_with(".the-loop/cli-config.yaml:1:"), "{ran:?}");
    }
}

#[test]
fn lint_reads_one_file_and_no_config() {
    let hooked = format!("name: mine\n{}", GRAPH.replace("id: work", "id: work, exit: [x-legal]"));
    let desk = Desk::with(&[(CONFIG, "["), ("g.yaml", &hooked), ("typo.yaml", TYPO)]);
    let good = desk.run("graph lint g.yaml --name mine --format json");
    assert_eq!((good.code, &good.json()["extensionHooks"]), (0, &json!(["x-legal"])));
    for refused in ["g.yaml --name other", "typo.yaml", "absent.yaml", ".the-loop"] {
        assert_eq!(desk.run(&format!("graph lint {refused}")).code, 1, "{refused}");
    }
    insta::assert_snapshot!(desk.run("graph lint typo.yaml").out, @r#"
    error[unknown-key]: unknown key `nodes[0].actr`
     --> typo.yaml:2:32
      |
    2 |   - {id: done, terminal: true, actr: human}
      |                                ^^^^
      |
      = help: did you mean `actor`?

    typo.yaml: refused
    "#);
    insta::assert_snapshot!(desk.run("graph lint typo.yaml --format json").json()["diagnostics"], @r#"[{"code":"unknown-key","column":32,"endColumn":36,"file":"typo.yaml","help":"did you mean `actor`?","line":2,"message":"unknown key `nodes[0].actr`","severity":"error","snippet":"  - {id: done, terminal: true, actr: human}"}]"#);
}

#[test]
fn parse_reads_the_config_and_opens_no_graph() {
    let config = format!("{}\nrouting: {{control: {{commands: {{triage: {{graph: mine}}}}}}}}", declaring("mine"));
    let desk = Desk::with(&[(CONFIG, &config)]);
    let parse = |comment| {
        let answer = desk.parse(comment).json();
        json!([answer["command"], answer["loop"], answer["ambiguous"]])
    };
    assert_eq!(parse(b"the-loop triage\r\n\xff"), json!(["start", "mine", false]));
    assert_eq!(parse(b"the-loop triage\nthe-loop stop"), json!([null, "", true]));
    assert_eq!(parse(b""), json!([null, "", false]));

    let refused = Desk::with(&[(CONFIG, "routing: {enabld: true}")]).parse(b"the-loop start");
    assert_eq!((refused.code, refused.out.as_str()), (1, ""));
    assert!(refused.err.contains("did you mean `enabled`?"));
}

#[test]
fn show_draws_a_loop_or_a_file_in_each_format() {
    let desk = Desk::with(&[("g.yaml", GRAPH)]);
    assert!(desk.run("graph show").out.starts_with("pdlc-work-item-loop starts at phase-selection"));
    assert!(desk.run("graph show g.yaml --format dot").out.contains("n0 -> n1 [label=\"pass\"]"));
    assert!(desk.run("graph show g.yaml --format mermaid").out.contains("n0 -->|\"pass\"| n1"));
    assert!(desk.run("graph show g.yaml --at done").out.contains("style n1 "));
    assert_eq!(desk.run("graph show g.yaml --at dnoe").err, "error: there is no node `dnoe`; did you mean `done`?\n");
    assert!(desk.with_examples("graph show team-quik").err.contains("did you mean `team-quick`?"));
    let attached = desk.with_examples("graph show --format json").json();
    assert_eq!(attached["nodes"][5]["exit"][3]["hook"], "x-no-placeholders");
}

#[test]
fn hooks_lists_the_operators_own_without_running_them_or_showing_a_secret() {
    let config = "routing: {graph: {hooks: {
        modules: [{path: r.rhai}, {url: 'http://127.0.0.1:1/s3cret', hooks: [x-far], secretEnv: KEY}],
        attach: [{hook: x-near, node: work, loops: [pdlc-adhoc-loop]}]}}}";
    let desk = Desk::with(&[(CONFIG, config), (".the-loop/r.rhai", "throw 1; fn x_near(ctx) { throw 2 }")]);
    let ran = desk.run("graph hooks");
    assert_eq!(ran.code, 0, "{ran:?}");
    assert!(ran.out.contains("choose (exit, gate)\n"));
    insta::assert_snapshot!(&ran.out[ran.out.find("x-far").unwrap()..], @r#"
    x-far (from http://127.0.0.1:1)

    x-near (from r.rhai)
      Attached to the exit of work in pdlc-adhoc-loop
    "#);
    assert_eq!(desk.run("graph hooks --format json").json()["extensions"][1]["attachments"][0]["node"], "work");
    assert_eq!(Desk::with(&[(CONFIG, config)]).run("graph hooks").code, 1);
}

#[test]
fn the_starter_files_work_as_written() {
    let desk = Desk::with(&[]);
    assert!(desk.run("init").out.contains("Put your GitHub login"));
    let loops = desk.run("graph loops --format json");
    assert_eq!((loops.code, &loops.json()["diagnostics"]), (0, &json!([])));
    assert_eq!(desk.parse(b"the-loop change").json()["loop"], "team-change");
    for kind in ["config", "graph"] {
        let saved: Value = desk.read(&format!(".the-loop/schemas/{kind}.json")).parse().unwrap();
        assert_eq!(saved["title"], format!("the-loop {kind}"));
        assert_eq!(desk.run(&format!("config schema {kind}")).json(), saved);
    }
}

#[test]
fn init_authorizes_those_named_and_never_overwrites() {
    let desk = Desk::with(&[("team/.the-loop/graphs/change.yaml", GRAPH)]);
    assert_eq!(desk.run("init team --repo not-a-repo").code, 1);
    let first = desk.run("init team --user alice --user 123 --repo octo/app --format json").json();
    assert_eq!(first["kept"], json!(["team/.the-loop/graphs/change.yaml"]));
    assert_eq!(desk.run("init team --user carol --format json").json()["created"], json!([]));

    assert_eq!(desk.read("team/.the-loop/graphs/change.yaml"), GRAPH);
    let config = the_loop_core::config::Config::parse("", &desk.read(&format!("team/{CONFIG}"))).unwrap();
    assert_eq!(json!(config.authorized_users), json!(["123", "alice"]));
    assert_eq!(config.repositories.len(), 1);
}

#[test]
fn completions_know_the_verbs() {
    assert!(Desk::with(&[]).run("completions fish").out.contains("-a \"lint\""));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    // More than a pipe holds, in case another test's child has the reader open for a moment.
    let desk = Desk::with(&[("g.yaml", &format!("name: {}\n{GRAPH}", "x".repeat(1 << 20)))]);
    let ran = finish(desk.command("graph show g.yaml").stdout(Stdio::from(writer)));
    assert_eq!((ran.code, ran.err.as_str()), (141, ""));
}

#[test]
fn text_from_a_file_cannot_drive_the_terminal() {
    let name = "\u{1b}[2J\u{9b}\u{202e}";
    let desk = Desk::with(&[("g.yaml", &format!("name: \"\\e[2J\\x9b\\u202e\"\n{GRAPH}"))]);
    for line in ["show g.yaml", "show g.yaml --format dot", "lint g.yaml --name a", "lint g.yaml --format json"] {
        let out = desk.run(&format!("graph {line}")).out;
        assert!(out.contains("[2J") && !out.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{out}");
    }
    assert_eq!(desk.run("graph show g.yaml --format json").json()["name"], name);
}
