//! The tools of the `debug` family, and the short lists that they answer with.

pub(super) mod audit;
pub(super) mod compare;
mod credentials;
pub(super) mod har;
pub(super) mod marks;
mod pixels;
pub(crate) mod profile;
pub(super) mod styles;

use browser_driver::{NamedElement, Page, SourceLocation};

use super::{Context, lean::trouble::shortened};
use crate::{
    answer::{Line, counted},
    error::Result,
};

/// About 1,000 tokens.
const MAX_ANSWER_CHARS: usize = 2700;
const MAX_WORDS_CHARS: usize = 40;

/// Findings of one kind, worst first. The texts are redacted already.
struct Group {
    head: String,
    items: Vec<String>,
}

impl Group {
    fn line(head: String) -> Self {
        Self { head, items: Vec::new() }
    }

    /// Returns `None` if there are no items.
    fn of(head: impl Into<String>, items: impl IntoIterator<Item = String>) -> Option<Self> {
        Some(Self { head: head.into(), items: items.into_iter().collect() }).filter(|group| !group.items.is_empty())
    }

    fn text(&self, most: usize) -> String {
        let more = self.items.len().checked_sub(most).filter(|more| *more > 0).map(|more| format!("{more} more"));
        let items = self.items.iter().take(most).chain(&more).map(|item| format!("\n  - {item}"));
        format!("- {}{}", self.head, items.collect::<String>())
    }
}

/// As much of each group as fits an answer, and whether that is all.
fn fitted(groups: &[Group]) -> (String, bool) {
    let longest = groups.iter().map(|group| group.items.len()).max().unwrap_or_default();
    let text = |count: usize, most| groups[..count].iter().map(|it| it.text(most)).collect::<Vec<_>>().join("\n");
    let by_items = (1..=longest.clamp(1, 100)).rev().map(|most| (groups.len(), most));
    let by_groups = (1..groups.len()).rev().map(|count| (count, 1));
    let fits = |(count, most): &(usize, usize)| text(*count, *most).chars().count() <= MAX_ANSWER_CHARS;
    let (count, most) = by_items.chain(by_groups).find(fits).unwrap_or((groups.len().min(1), 1));
    (text(count, most), count == groups.len() && most >= longest)
}

/// Words what comes from a page for one line of an answer.
struct Wording<'a> {
    cx: &'a Context<'a>,
    address: String,
}

impl Wording<'_> {
    fn short(&self, text: &str) -> String {
        shortened(text, &self.address, self.cx.caller)
    }

    fn element(&self, NamedElement { r#ref, kind, words }: &NamedElement) -> String {
        let words = self.short(words);
        let cut = words.char_indices().nth(MAX_WORDS_CHARS).map(|(end, _)| format!("{}…", &words[..end]));
        let quoted = Some(cut.unwrap_or(words)).filter(|it| !it.is_empty()).map(|it| format!(" {it:?}"));
        format!("{}{} [ref={ref}]", self.short(kind), quoted.unwrap_or_default())
    }

    fn place(&self, place: &SourceLocation) -> String {
        // A development server adds a query that changes with each edit.
        let file = place.url.split(['?', '#']).next().unwrap_or_default();
        let file = self.short(&file[file.rfind("node_modules/").unwrap_or(0)..]);
        if place.line == 0 { file } else { format!("{file}:{}", place.line) }
    }

    fn unread_maps(&self, maps: &[(String, String)]) -> Option<Group> {
        let items = maps.iter().map(|(url, why)| format!("{}: {}", self.short(url), self.short(why)));
        Group::of("These source maps cannot be read, so places are those of the served files", items)
    }
}

impl Context<'_> {
    fn wording(&self, page: &Page) -> Wording<'_> {
        Wording { cx: self, address: page.url() }
    }

    /// Looks into a page, unless it navigates or a dialog opens meanwhile.
    async fn examine<T>(&self, page: &Page, work: impl Future<Output = browser_driver::Result<T>>) -> Result<T> {
        Ok(page.dialogs.unless_modal(page.in_one_document(work)).await.ok_or_else(|| self.blocked())??)
    }

    /// The groups as far as they fit, with a link to a file that has them all if they do not.
    async fn list(&mut self, file_prefix: &'static str, groups: &[Group]) -> Result<Vec<Line>> {
        let (text, is_whole) = fitted(groups);
        let mut lines = vec![Line::own(text)];
        if !is_whole {
            let whole: String = groups.iter().map(|group| group.text(usize::MAX) + "\n").collect();
            lines.push(self.save("The whole list", None, (file_prefix, "md"), whole.into()).await?.1);
        }
        Ok(lines)
    }

    async fn report(&mut self, file_prefix: &'static str, groups: &[Group]) -> Result<()> {
        let lines = self.list(file_prefix, groups).await?;
        self.reply.results.extend(lines);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_group_keeps_its_worst_before_any_keeps_more() {
        let group = |name: &str, count| Group::of(name, (0..count).map(|n| format!("{name} {n:>50}"))).unwrap();
        assert_eq!(fitted(&[group("a", 1)]), (format!("- a\n  - a {:>50}", 0), true));
        let (text, is_whole) = fitted(&[group("a", 500), group("b", 2)]);
        assert!(!is_whole && text.len() <= MAX_ANSWER_CHARS, "{text}");
        assert!(text.contains(" more\n- b\n") && text.ends_with(" 1"), "{text}");
    }
}
