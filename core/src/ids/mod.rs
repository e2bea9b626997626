//! Names of people, repositories, items and commits. Each is normalised once, in its constructor.

mod hash;
mod item;
mod login;
mod repo;

pub use hash::{Digest, Sha};
pub use item::{ItemKey, ItemRef, TaskId};
pub use login::Login;
pub use repo::{GITHUB_COM, Repo, RepoName, is_host};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not {expected}")]
pub struct BadName {
    text: String,
    expected: &'static str,
}

fn bad(text: &str, expected: &'static str) -> BadName {
    BadName { text: text.chars().take(200).flat_map(char::escape_debug).collect(), expected }
}

/// Stores a type as the text of its `Display` and reads it back through the function named.
macro_rules! stored_as_text {
    ($($name:ident: $read:ident),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::$read(&<String as serde::Deserialize>::deserialize(deserializer)?).map_err(serde::de::Error::custom)
            }
        }
    )*};
}
use stored_as_text;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_ref_names_the_same_item() {
        for text in [
            "Octo/Repo#15",
            "github:octo/repo#15",
            " github.com/octo/repo#15 ",
            "https://github.com/octo/repo/issues/15#issuecomment-1",
            "https://github.com/octo/repo/pull/15/files",
        ] {
            let item: ItemRef = text.parse().unwrap();
            assert_eq!((item.to_string().as_str(), item.spec_id().as_str()), ("github:octo/repo#15", "issue-15"));
        }
    }

    #[test]
    fn a_crafted_ref_cannot_leave_the_spec_folder() {
        for text in ["../repo#1", "octo/..#1", "octo/repo#../1", "octo/repo#+1", "octo/repo#0", "a/b/c#1", "o/r%2f#1"] {
            assert!(text.parse::<ItemRef>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_bot_never_shares_a_login_with_a_person() {
        assert_eq!(Login::of_account("Copilot", true), Some(Login::new("copilot[bot]")));
        assert_eq!(Login::of_account("ghost", false), None);
    }

    #[test]
    fn a_stored_ref_to_the_repositorys_own_mailbox_reads_back() {
        let mailbox = "ghe.example.com/octo/repo".parse::<RepoName>().unwrap().item(0);
        assert_eq!(serde_json::from_value::<ItemRef>(serde_json::json!(mailbox)).unwrap(), mailbox);
    }

    #[test]
    fn a_task_id_reads_back() {
        let task = TaskId { item: "ghe.example.com:8443/42/7".parse().unwrap(), number: 3 };
        assert_eq!(task.to_string().parse(), Ok(task));
    }
}
