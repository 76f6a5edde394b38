//! The lines of a tab's frames as they were last read, joined into one tree.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use browser_driver::{Aspect, FrameLook, LinesVersion, PdfState};

use super::{
    node::{Head, Key, Node, Piece},
    patch::LineOptions,
};
use crate::error::Result;

const UNANSWERED: &str = "text: (This frame has no document yet, or does not answer.)";

/// A page or an element at one moment.
#[derive(Clone)]
pub(super) struct PageState {
    /// The parent of the top-level lines. It is never printed.
    pub root: Arc<Node>,
    pub on_screen: HashSet<Key>,
    pub popups: HashSet<Key>,
    pub modals: HashSet<Key>,
    /// What is drawn differently than at the last look, each with the key of its nearest line.
    pub restyled: Vec<(Option<Key>, Aspect)>,
    /// The lines around the main content, and its first lines. A look finds them only when they are needed.
    pub left_out: HashSet<Key>,
    pub content_start: HashSet<Key>,
    /// The ref of the focused control.
    pub focus: Option<String>,
    pub focus_was_aimed_at: bool,
    pub aim_is_in_sight: bool,
}

struct Document {
    version: LinesVersion,
    /// The upper 32 bits of the keys of its lines.
    number: Key,
    /// The document's own lines, without the content of its iframes.
    own: Arc<Node>,
}

#[derive(Default)]
pub(super) struct Mirror {
    /// The keys are frame ids.
    documents: HashMap<String, Document>,
    count: Key,
    /// The last joined tree, and the documents' trees that it was made from.
    joined: Option<(Arc<Node>, Vec<Arc<Node>>)>,
}

impl Mirror {
    pub fn known(&self) -> HashMap<String, LinesVersion> {
        self.documents.iter().map(|(frame, document)| (frame.clone(), document.version.clone())).collect()
    }

    /// Forgets the lines, so that the next look brings all of them.
    pub fn clear(&mut self) {
        self.documents.clear();
        self.joined = None;
    }

    /// The frame whose document has this line.
    pub fn frame_of(&self, key: Key) -> Option<&str> {
        let found = self.documents.iter().find(|(_, document)| document.number >> 32 == key >> 32);
        found.map(|(frame, _)| frame.as_str())
    }

    pub fn frames(&self) -> impl Iterator<Item = &String> {
        self.documents.keys()
    }

    /// The upper half of the keys in a frame.
    pub fn number_of(&self, frame: &str) -> Key {
        self.documents.get(frame).map_or(0, |document| document.number)
    }

    /// Updates the lines from a look at the whole page.
    pub fn follow(&mut self, look: &FrameLook, options: &LineOptions) -> Result<PageState> {
        let mut sources = Vec::new();
        let mut state = self.state(look, options, &mut sources).inspect_err(|_| self.clear())?;
        self.documents.retain(|_, document| sources.iter().any(|own| Arc::ptr_eq(own, &document.own)));
        match &self.joined {
            Some((root, old)) if old.iter().map(Arc::as_ptr).eq(sources.iter().map(Arc::as_ptr)) => {
                state.root = root.clone();
            }
            _ => self.joined = Some((state.root.clone(), sources)),
        }
        Ok(state)
    }

    /// Builds the lines of one element from a look at it.
    pub fn state_of_element(&mut self, look: &FrameLook, options: &LineOptions) -> Result<PageState> {
        let number = self.number_for(look);
        let own = options.apply(None, look.patch.as_deref().unwrap_or("{}"), number)?;
        self.with_frames(look, own, options, &mut Vec::new()).inspect_err(|_| self.clear())
    }

    fn number_for(&mut self, look: &FrameLook) -> Key {
        let known = self.documents.get(&look.frame).filter(|known| known.version.document == look.version.document);
        known.map(|known| known.number).unwrap_or_else(|| {
            self.count += 1;
            self.count << 32
        })
    }

    fn state(&mut self, look: &FrameLook, options: &LineOptions, sources: &mut Vec<Arc<Node>>) -> Result<PageState> {
        let number = self.number_for(look);
        let old = self.documents.remove(&look.frame).filter(|old| old.number == number).map(|old| old.own);
        let own = match (&look.patch, old) {
            _ if look.pdf.is_some() => pdf_notice(look.pdf, &*options.apply(None, "{}", number)?),
            (None, Some(old)) => old,
            (patch, old) => options.apply(old.as_deref(), patch.as_deref().unwrap_or("{}"), number)?,
        };
        self.documents.insert(look.frame.clone(), Document { version: look.version.clone(), number, own: own.clone() });
        sources.push(own.clone());
        self.with_frames(look, own, options, sources)
    }

    fn with_frames(
        &mut self,
        look: &FrameLook,
        own: Arc<Node>,
        options: &LineOptions,
        sources: &mut Vec<Arc<Node>>,
    ) -> Result<PageState> {
        let number = own.key >> 32 << 32;
        let key = |key: u32| number | Key::from(key);
        let mut state = PageState {
            root: own.clone(),
            on_screen: look.on_screen.iter().copied().map(key).collect(),
            popups: look.popups.iter().map(|popup| key(popup.key)).collect(),
            modals: look.popups.iter().filter(|popup| popup.is_modal).map(|popup| key(popup.key)).collect(),
            restyled: look.restyled.iter().map(|it| (it.key.map(key), it.aspect)).collect(),
            left_out: look.left_out.iter().copied().map(key).collect(),
            content_start: look.content_start.iter().copied().map(key).collect(),
            focus: look.focus.clone(),
            focus_was_aimed_at: look.focus_was_aimed_at,
            aim_is_in_sight: look.aim_is_in_sight,
        };
        let mut contents = HashMap::new();
        for (iframe, inner) in &look.children {
            let iframe = key(*iframe);
            let Some(inner) = inner else {
                contents.insert(iframe, vec![Node::remark(iframe, UNANSWERED.into())]);
                continue;
            };
            let inner = self.state(inner, options, sources)?;
            contents.insert(iframe, inner.root.children.clone());
            // A frame's modal blocks only that frame.
            if state.on_screen.contains(&iframe) {
                state.on_screen.extend(inner.on_screen);
                state.popups.extend(inner.popups);
                state.restyled.extend(inner.restyled);
            }
            if inner.focus.is_some() {
                state.focus = inner.focus;
                state.focus_was_aimed_at = inner.focus_was_aimed_at;
            }
            state.aim_is_in_sight |= inner.aim_is_in_sight;
        }
        state.root = spliced(&own, &contents);
        Ok(state)
    }
}

/// The one line of a frame that shows a PDF.
fn pdf_notice(state: Option<PdfState>, empty: &Node) -> Arc<Node> {
    let words = match state {
        Some(PdfState::Pages(1)) => "A PDF of 1 page. browser_read gives its text".to_owned(),
        Some(PdfState::Pages(count)) => format!("A PDF of {count} pages. browser_read gives its text"),
        Some(PdfState::Locked) => "A PDF that is locked with a password".to_owned(),
        Some(PdfState::Damaged) => "A PDF that is damaged".to_owned(),
        Some(PdfState::Loading) | None => "A PDF that is still loading. browser_read gives its text".to_owned(),
    };
    let head = Head { pieces: vec![Piece::Text(format!("({words}.)"))], ..Head::of_role("text") };
    empty.with_children(vec![Node::new(empty.key | Key::from(u32::MAX), head, Vec::new(), usize::MAX)])
}

fn spliced(node: &Arc<Node>, contents: &HashMap<Key, Vec<Arc<Node>>>) -> Arc<Node> {
    if !node.holds_frame {
        return node.clone();
    }
    let own = || node.children.iter().map(|child| spliced(child, contents)).collect();
    node.with_children(contents.get(&node.key).cloned().unwrap_or_else(own))
}
