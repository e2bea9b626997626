//! The operator's own `x-` hooks. Whether a script or a remote service answers, it can hold a walk but never steer it.

mod script;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::Value;

pub use script::Script;

use crate::diagnostic::one_line;
use crate::text::single_spaced;

const MOST_MESSAGES: usize = 20;
const LONGEST_MESSAGE: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Pass,
    Skip,
    Wait,
    Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: Status,
    /// A bounded number, each on one line and of bounded length.
    pub messages: Vec<String>,
    /// It named an outcome or skips, which have been dropped.
    pub tried_to_route: bool,
}

impl Answer {
    /// Reads `{"status": "block", "messages": ["…"]}`. Whatever is not an answer is an error, and so never a pass.
    pub fn from_json(json: &str) -> Result<Self, String> {
        Self::from_value(&serde_json::from_str(json).map_err(|error| format!("the answer is not JSON: {error}"))?)
    }

    fn from_value(answer: &Value) -> Result<Self, String> {
        let status = answer["status"].as_str().and_then(|_| Status::deserialize(&answer["status"]).ok());
        let status = status.ok_or("the answer needs a `status` of `pass`, `skip`, `wait` or `block`")?;
        let messages = match &answer["messages"] {
            Value::Null => &[],
            Value::Array(messages) => messages.as_slice(),
            message => std::slice::from_ref(message),
        };
        let messages = messages.iter().take(MOST_MESSAGES).map(|message| message.as_str().map(bounded));
        let routes = |part: &Value| ["outcome", "skips", "to"].iter().any(|key| !part[key].is_null());
        Ok(Self {
            status,
            messages: messages.collect::<Option<_>>().ok_or("the answer's `messages` must be text")?,
            tried_to_route: routes(answer) || routes(&answer["data"]),
        })
    }
}

fn bounded(text: &str) -> String {
    let start: String = text.chars().take(LONGEST_MESSAGE).collect();
    let ending = if start.len() < text.len() { "…" } else { "" };
    one_line(&single_spaced(&start)) + ending
}
