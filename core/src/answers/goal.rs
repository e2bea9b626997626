//! What a piece of work is for, and how to tell that it is finished.

use super::form::{Form, bounded};

const MAX_CRITERIA_BYTES: usize = 6000;

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub struct Goal {
    pub goal: String,
    pub criteria: Vec<String>,
}

/// Needs a line `Goal: …`, and a list under a line `Success criteria`.
pub fn parse(body: &str) -> Option<Goal> {
    let form = Form::read(body)?;
    let criteria = bounded(&form.list(&["success criteria"]), MAX_CRITERIA_BYTES);
    Some(Goal { goal: form.value("goal")?, criteria }).filter(|goal| !goal.criteria.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_may_be_decorated() {
        let expected =
            Goal { goal: "Log in *fast*er".into(), criteria: vec!["p95 < 1 s".into(), "`a_b` is gone".into()] };
        for body in [
            "the-loop contribute\nGoal: Log in *fast*er\nSuccess criteria:\n- p95 < 1 s\n- `a_b` is gone\nThanks\n- no",
            "\u{feff}## GOAL: Log in *fast*er \r\n\r\n## Success Criteria\r\n\r\n* [ ] p95 < 1 s\r\n* [x] `a_b` is gone\r\n",
            "**Goal:** Log in *fast*er\n__Success criteria__:\n- p95 < 1 s\n-\n- `a_b` is gone\n\n- no",
            "> **Goal: Log in *fast*er**\n> **Success criteria:**\n> - p95 < 1 s\n> - `a_b` is gone <!-- hint -->",
            "> Goal: <what>\n> Success criteria:\n> - <how>\n\nGoal: Log in *fast*er\nSuccess criteria\n- p95 < 1 s\n- `a_b` is gone",
        ] {
            assert_eq!(parse(body).as_ref(), Some(&expected), "{body}");
        }
    }

    #[test]
    fn an_unfilled_or_partial_template_is_no_goal() {
        for body in [
            "Goal: <one sentence>\nSuccess criteria:\n- fast",
            "Goal: Speed\nSuccess criteria:\n- [ ] <criterion>\n- `<another>`",
            "Goal:\nSuccess criteria:\n- fast",
            "Goals: Speed\nSuccess criteria:\n- fast",
            "Goal: Speed\nSuccess criteria:\nfast\n- fast",
            "Goal: Speed",
            "<!--\nGoal: Speed\nSuccess criteria:\n- fast\n-->",
            &crate::comment::finish("Goal: Speed\nSuccess criteria:\n- fast", "k"),
        ] {
            assert_eq!(parse(body), None, "{body}");
        }
    }

    #[test]
    fn a_huge_goal_is_bounded_and_says_so() {
        let long = "🚀".repeat(600);
        let goal = parse(&format!("Goal: {long}\nSuccess criteria\n{}", format!("- {long}\n").repeat(50))).unwrap();
        assert!(serde_json::to_vec(&goal).unwrap().len() < 8192);
        assert_eq!(goal.criteria.last().unwrap(), "… and 48 more, in the comment itself");
    }
}
