//! What a review should look into.

use super::form::{Form, bounded};
use crate::ids::{ItemRef, RepoName};
use crate::links;

const MAX_LIST_BYTES: usize = 2400;

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub struct Brief {
    pub questions: Vec<String>,
    pub angles: Vec<String>,
    pub validations: Vec<String>,
    /// The first [`links::MAX_LINKS`] that it names.
    pub pull_requests: Vec<ItemRef>,
}

/// Needs at least one bullet under `Questions`, `Angles` or `Validations`.
pub fn parse(body: &str, own_repo: &RepoName) -> Option<Brief> {
    let form = Form::read(body)?;
    let lists = ["questions", "angles", "validations"].map(|name| bounded(&form.list(&[name]), MAX_LIST_BYTES));
    if lists.iter().all(Vec::is_empty) {
        return None;
    }
    let pull_request = |entry: &str| match entry.parse::<u64>() {
        Ok(number) => (number > 0).then(|| own_repo.item(number)),
        Err(_) => links::reference(entry.split_whitespace().next()?, own_repo),
    };
    let pull_requests =
        links::first_distinct(form.list(&["pull requests", "prs"]).into_iter().filter_map(pull_request));
    let [questions, angles, validations] = lists;
    Some(Brief { questions, angles, validations, pull_requests })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brief(body: &str) -> Option<Brief> {
        parse(body, &"octo/repo".parse().unwrap())
    }

    #[test]
    fn each_list_is_read_under_its_label() {
        let brief =
            brief("**Questions:**\r\n- Is it safe?\r\n- <another>\r\n### angles\r\n\r\n* [ ] Cost\r\n").unwrap();
        assert_eq!([brief.questions, brief.angles, brief.validations], [&["Is it safe?"][..], &["Cost"], &[]]);
    }

    #[test]
    fn pull_requests_become_refs_without_repeats() {
        let body = "Angles\n- Cost\nPRs:\n- 9\n- #9\n- `github:Other/Lib#2` (draft)\n- <https://github.com/octo/repo/pull/4>\n\
                    - ghe.example.com/a/b#5\n- 3 of them\n- 0\n- the last one";
        let refs: Vec<_> = brief(body).unwrap().pull_requests.iter().map(ToString::to_string).collect();
        assert_eq!(
            refs,
            ["github:octo/repo#9", "github:other/lib#2", "github:octo/repo#4", "github:ghe.example.com/a/b#5"]
        );
    }

    #[test]
    fn placeholders_and_pull_requests_alone_are_no_brief() {
        for body in ["Questions:\n- <question>\nPull requests:\n- #9", "Questions remain\n- why", "Questions: why\n- a"]
        {
            assert_eq!(brief(body), None, "{body}");
        }
    }

    #[test]
    fn a_huge_brief_is_bounded() {
        let list: String = (1..3000).map(|number| format!("- {number}\n")).collect();
        let brief = brief(&format!("Questions\n{list}Angles\n{list}Validations\n{list}PRs\n{list}")).unwrap();
        assert!(serde_json::to_vec(&brief).unwrap().len() < 8192);
    }
}
