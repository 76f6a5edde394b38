//! Replaces the text of a field. A code editor, and a code with a box for each character, are checked afterwards.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::Elements;
use crate::{
    Error, Result, Target,
    cdp::CallArgument,
    scripts::Bundle,
    tab::{Attempts, call_in},
};

const SELECT_ALL: &str = "ControlOrMeta+a";
/// How long an editor may take to apply a paste.
const APPLYING_TIME: Duration = Duration::from_millis(600);
const POLL: Duration = Duration::from_millis(30);

/// What is left to do once the page script has given a field the focus.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", tag = "fill")]
enum Filling {
    Done,
    /// The old text is selected.
    Insert,
    Editor,
    Boxes {
        count: usize,
    },
}

/// What a field holds.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    text: String,
    /// False if only what is drawn could be read, which has line numbers too, and may lack lines.
    is_exact: bool,
}

impl Content {
    fn is(&self, wanted: &str) -> bool {
        if self.is_exact {
            return self.text.trim_end().lines().eq(wanted.trim_end().lines());
        }
        let bare = |text: &str| String::from_iter(text.split_whitespace());
        let ends = [wanted.trim().lines().next(), wanted.trim().lines().next_back()];
        let shows_an_end = ends.into_iter().any(|line| bare(&self.text).contains(&bare(line.unwrap_or_default())));
        // Line numbers and the marks of folds have no letters, and old text that has stayed does.
        let letters = |text: &str| String::from_iter(text.chars().filter(|it| it.is_alphabetic()));
        let all_letters = letters(wanted);
        self.text.trim().is_empty()
            || shows_an_end && self.text.lines().all(|line| all_letters.contains(&letters(line)))
    }
}

impl Elements {
    /// Replaces the text of a field, as a paste would.
    pub(super) async fn fill(&self, target: &Target, text: &str, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let filled = async {
            let (frame, answer) = self.tab.when_ready(&attempts, "fill", json!({ "value": text })).await?;
            match Filling::deserialize(answer).map_err(|error| Error::Script(error.to_string()))? {
                Filling::Done => Ok(()),
                Filling::Insert => self.replace_selection(text).await,
                Filling::Editor => self.fill_editor(&frame, text).await,
                Filling::Boxes { count } => self.fill_boxes(&frame, count, text, || async { Ok(()) }).await,
            }
        };
        attempts.within(limit, filled).await
    }

    /// Enters `text` into the target if `may_have` accepts the origin of its document. The text then goes only to that
    /// document, even if the focus moves or the frame navigates. With `as_keys` the text is appended key by key.
    pub async fn enter_bound_text(
        &self,
        target: &Target,
        text: &str,
        as_keys: bool,
        limit: Duration,
        may_have: impl FnOnce(&str) -> Result<()>,
    ) -> Result<()> {
        let attempts = Attempts::new(target);
        let (frame, _) = attempts.within(limit, self.tab.when_ready(&attempts, "focus", json!({}))).await?;
        let world = self.tab.world_with(Bundle::Support, &frame).await?;
        let origin = world.invoke("() => self.origin", Vec::new(), true).await?;
        may_have(origin.value.as_str().unwrap_or_default())?;
        let ask = async |function, text: &str| {
            let answer =
                call_in(&world, Bundle::Support, function, vec![CallArgument::Value(text.into())], true).await?;
            let refusal = || {
                Error::Refused(
                    "The field has lost the focus or takes no text, so the secret was not typed whole.".into(),
                )
            };
            (answer.value == true).then_some(()).ok_or_else(refusal)
        };
        if !as_keys {
            let count = self.tab.inspect(&frame, "countBoxes", json!({})).await?.as_u64().unwrap_or_default() as usize;
            if count > 0 {
                return self.fill_boxes(&frame, count, text, || ask("hasKeyboard", "")).await;
            }
            self.fill(target, "", limit).await?;
            self.focus(target, limit).await?;
            return ask("insertText", text).await;
        }
        for character in text.chars() {
            ask("hasKeyboard", "").await?;
            self.input.type_text(character.encode_utf8(&mut [0; 4])).await?;
        }
        Ok(())
    }

    async fn replace_selection(&self, text: &str) -> Result<()> {
        if text.is_empty() { self.input.press("Delete").await } else { self.input.insert_text(text).await }
    }

    async fn fill_editor(&self, frame: &str, text: &str) -> Result<()> {
        self.input.press(SELECT_ALL).await?;
        if text.is_empty() || self.tab.inspect(frame, "pasteInEditor", json!({ "value": text })).await? != true {
            self.replace_selection(text).await?;
        }
        let deadline = Instant::now() + APPLYING_TIME;
        loop {
            self.input.press(SELECT_ALL).await?;
            let other = self.content(frame, "readEditor").await?.filter(|content| !content.is(text));
            if other.is_none() || Instant::now() >= deadline {
                self.input.press("ArrowRight").await?;
                return other.map_or(Ok(()), |content| Err(Error::Mistyped(content.text)));
            }
            sleep(POLL).await;
        }
    }

    /// Types one character into each box. `check_focus` is awaited before each.
    async fn fill_boxes<F: Future<Output = Result<()>>>(
        &self,
        frame: &str,
        count: usize,
        text: &str,
        check_focus: impl Fn() -> F,
    ) -> Result<()> {
        // A code is often written in groups.
        let code = if text.chars().count() > count { text.replace([' ', '-'], "") } else { text.to_owned() };
        let length = code.chars().count();
        if length > count {
            return Err(Error::Refused(format!("The field has {count} boxes, and the text has {length} characters.")));
        }
        let focus = async |index: usize| self.tab.inspect(frame, "focusBox", json!({ "index": index })).await;
        // The boxes are emptied first, since the page may send the code as soon as all of them are full.
        for index in (0..count).rev() {
            if focus(index).await? == true {
                self.input.press("Backspace").await?;
            }
        }
        for (index, character) in code.chars().enumerate() {
            focus(index).await?;
            check_focus().await?;
            self.input.type_text(character.encode_utf8(&mut [0; 4])).await?;
        }
        match self.content(frame, "readBoxes").await? {
            Some(content) if !content.text.eq_ignore_ascii_case(&code) => Err(Error::Mistyped(content.text)),
            _ => Ok(()),
        }
    }

    /// `None` if the page has gone on, and the field cannot be read any more.
    async fn content(&self, frame: &str, function: &str) -> Result<Option<Content>> {
        match self.tab.inspect(frame, function, json!({})).await {
            Err(Error::DocumentGone) => Ok(None),
            answer => Ok(Content::deserialize(answer?).ok()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Content;

    #[test]
    fn the_drawn_lines_of_an_editor_may_be_fewer_than_were_typed_but_no_others() {
        let holds = |drawn: &str| Content { text: drawn.into(), is_exact: false }.is("let a;\nlet b;\nrun(a, b)");
        assert!(holds("2\n3\nlet b;\nrun(a, b)"));
        assert!(!holds("let b;\nrun(a, b)old()"));
        assert!(!holds("old()\nlet a;"));
    }
}
