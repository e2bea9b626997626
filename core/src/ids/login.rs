//! People and bots.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A GitHub login in lower case. A bot's ends in `[bot]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
pub struct Login(String);

impl Login {
    pub fn new(login: &str) -> Self {
        Self(login.trim().to_ascii_lowercase())
    }

    /// The login of an account as GitHub reports it. A deleted account has none, and a bot always gets its suffix,
    /// so that a person's entry in `authorizedUsers` can never match a bot of the same name.
    pub fn of_account(login: &str, is_bot: bool) -> Option<Self> {
        let mut login = Self::new(login);
        if is_bot && !login.is_bot() {
            login.0.push_str("[bot]");
        }
        (!matches!(login.as_str(), "" | "ghost")).then_some(login)
    }

    pub fn is_bot(&self) -> bool {
        self.0.ends_with("[bot]")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Login {
    fn from(login: String) -> Self {
        Self::new(&login)
    }
}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
