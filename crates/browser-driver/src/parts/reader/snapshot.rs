//! The accessibility snapshot of a page: each frame's own, spliced together.

use std::{collections::BTreeMap, time::Duration};

use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};

use super::{Reader, read_a_document};
use crate::{Result, Target, cdp::Fields, tab::CHILD_FRAME_LIMIT};

/// How long a document that is still being parsed may take to get a body.
const BODY_LIMIT: Duration = Duration::from_secs(3);

/// The options of a snapshot.
#[derive(Clone, Debug, Default)]
pub struct SnapshotOptions {
    /// The element to start from, in place of the body.
    pub root: Option<Target>,
    /// How many levels to show.
    pub depth: Option<i64>,
    /// Whether each element shows its box.
    pub boxes: bool,
    /// Whether lines stay as they were in the last snapshot when a portal or a modal comes or goes.
    pub is_steady: bool,
    /// The secrets by name. A password field that holds a secret is not masked, because the caller redacts it.
    pub secrets: BTreeMap<String, String>,
}

impl SnapshotOptions {
    /// True if the snapshot covers the whole page.
    pub fn is_whole(&self) -> bool {
        self.root.is_none() && self.depth.is_none_or(|depth| depth <= 0)
    }
}

impl Reader {
    /// The snapshot as YAML. It gives out the refs that [`Locator::target`](crate::Locator::target) takes.
    pub async fn snapshot(&self, options: &SnapshotOptions) -> Result<String> {
        read_a_document("taking a snapshot", || async {
            let (frame, selector) = self.tab.frame_of(options.root.as_ref()).await?;
            Ok(self.frame_snapshot(&frame, selector, options.depth, options).await)
        })
        .await
    }

    fn frame_snapshot<'a>(
        &'a self,
        frame: &'a str,
        selector: Option<&'a str>,
        depth: Option<i64>,
        options: &'a SnapshotOptions,
    ) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let mut argument = json!({ "boxes": options.boxes, "isSteady": options.is_steady, "listsPasswords": !options.secrets.is_empty() });
            if let Some(selector) = selector {
                argument["selector"] = selector.into();
            }
            if let Some(depth) = depth {
                argument["depth"] = depth.into();
            }
            let parsed =
                self.tab.frames.until(|frames| frames.get(frame).is_none_or(|frame| frame.parsed).then_some(()));
            let mut own = self.tab.inspect(frame, "snapshot", argument.clone()).await?;
            if own.is_null() && tokio::time::timeout(BODY_LIMIT, parsed).await.is_ok() {
                own = self.tab.inspect(frame, "snapshot", argument.clone()).await?;
            }
            // A frame is sent only the secrets that it already holds.
            let held = options.secrets.iter().filter(|(_, value)| own.list("passwords").iter().any(|it| it == *value));
            let labels: Vec<Value> = held.map(|(name, value)| json!([value, password_label(name, value)])).collect();
            if !labels.is_empty() {
                argument["passwordLabels"] = labels.into();
                own = self.tab.inspect(frame, "snapshot", argument).await?;
            }
            self.tab.note_last_ref(frame, &own);
            if frame == self.tab.id() {
                self.tab.note_title(&own);
            }
            let children = join_all(own.list("frames").iter().map(|iframe| async move {
                let level = iframe.number("depth") as usize;
                let inner = async {
                    let child =
                        self.tab.content_frame(frame, &format!("aria-ref={}", iframe.text("ref"))).await.ok()??;
                    let depth = depth.filter(|depth| *depth != 0).map(|depth| depth - level as i64 - 1);
                    self.frame_snapshot(&child, None, depth, options).await.ok()
                };
                let text = tokio::time::timeout(CHILD_FRAME_LIMIT, inner).await.ok().flatten().unwrap_or_default();
                (iframe.number("line") as usize, level, text)
            }))
            .await;
            let Some(Value::String(text)) = own.get_mut("text").map(Value::take) else { return Ok(String::new()) };
            Ok(if children.is_empty() { text } else { splice(&text, &children) })
        })
    }
}

/// What a snapshot holds for a secret in a password field. A plain secret stands as it is, so that it is quoted as
/// upstream quotes it, and is redacted later. Any other is replaced here, since the snapshot would alter it.
fn password_label(name: &str, secret: &str) -> String {
    let is_plain = secret.split(' ').all(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_graphic()));
    if is_plain { secret.to_owned() } else { format!("<secret>{name}</secret>") }
}

/// Inserts each child frame's `(line, level, text)` under its line of the outer snapshot.
fn splice(outer: &str, children: &[(usize, usize, String)]) -> String {
    let mut spliced =
        String::with_capacity(outer.len() + children.iter().map(|(.., text)| text.len() * 2).sum::<usize>());
    let mut children = children.iter().filter(|(.., text)| !text.is_empty()).peekable();
    for (number, line) in outer.split('\n').enumerate() {
        spliced.extend([if number == 0 { "" } else { "\n" }, line]);
        if let Some((_, level, text)) = children.next_if(|(at, ..)| *at == number) {
            let indent = "  ".repeat(level + 1);
            spliced.push(':');
            text.split('\n').for_each(|inner| spliced.extend(["\n", &indent, inner]));
        }
    }
    spliced
}
