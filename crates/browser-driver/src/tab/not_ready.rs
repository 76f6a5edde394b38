//! Why an attempt at an action could not go ahead. The page scripts give the reason, and it is worded here.

use serde::Deserialize;
use serde_json::Value;

/// A line in the call log of a timeout. `Wait` in `page/inspect/actions/subject.js` is its form in the page.
#[derive(Debug, Deserialize, PartialEq, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub(crate) enum NotReady {
    #[error("element is not there")]
    Missing,
    #[error("element is not visible")]
    Hidden,
    #[error("element is not enabled")]
    Disabled,
    #[error("element is not editable")]
    ReadOnly,
    #[error("element is not stable")]
    Moving,
    #[error("element is outside of the viewport")]
    OutsideViewport,
    #[error("option being selected is not enabled")]
    OptionDisabled,
    #[error("did not find some options")]
    OptionMissing,
    /// `by` is the element that would get the input, and `within` its outermost ancestor that does not hold the target.
    #[error("{by}{} intercepts pointer events", within.as_ref().map(|it| format!(" from {it} subtree")).unwrap_or_default())]
    Covered { by: String, within: Option<String> },
    #[error("the pointer did not reach the element's frame")]
    PointerUnseen,
}

impl NotReady {
    /// The reason in a page script's answer, if the answer is to wait.
    pub fn in_answer(answer: &Value) -> Option<Self> {
        answer.get("wait").and_then(|reason| Self::deserialize(reason).ok())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::NotReady;

    #[test]
    fn an_answer_is_put_into_words() {
        let words = |answer| NotReady::in_answer(&answer).map(|reason| reason.to_string());
        assert_eq!(words(json!({ "done": true })), None);
        assert_eq!(words(json!({ "wait": "readOnly" })).unwrap(), "element is not editable");
        let covered = |within| words(json!({ "wait": { "covered": { "by": "<p>", "within": within } } })).unwrap();
        assert_eq!(covered(None), "<p> intercepts pointer events");
        assert_eq!(covered(Some("<div>")), "<p> from <div> subtree intercepts pointer events");
    }
}
