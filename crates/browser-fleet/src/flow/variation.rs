//! Takes out of a flow's steps what was true only of the record that it was recorded with.

use serde_json::json;

use super::{
    ElementDescription, ExpectedOutcome, Recorded, Step, Values,
    binding::opens_by_value,
    table::column_key,
    template::{self, has_placeholder},
};

const LEAST_LINE_LETTERS: usize = 4;

/// `steps` have their placeholders, and `values` are what those stood for. No path keeps one of the `credentials`.
pub(super) fn forget_what_varies(steps: &mut [Step], recorded: &[Recorded], values: &Values, credentials: Vec<String>) {
    let mut words = Vec::from_iter(values.values().cloned());
    // Once a parameter or a position has chosen the page, its headings differ from run to run.
    let mut is_picked = false;
    for (step, recorded) in steps.iter_mut().zip(recorded) {
        for element in step.targets() {
            let Ok(mut description) = serde_json::from_value::<ElementDescription>(element.clone()) else { continue };
            if description.by_position == Some(true) {
                let last_part = description.href.as_ref().and_then(|it| it.trim_end_matches('/').rsplit('/').next());
                words.extend(description.name.iter().map(String::as_str).chain(last_part).map(str::to_owned));
                is_picked = true;
            }
            description.loosen(recorded.reads);
            *element = description.to_json();
            is_picked |= has_placeholder(&element.to_string());
        }
        step.on.iter_mut().for_each(|description| description.loosen(false));
        is_picked |= opens_by_value(step);
        if is_picked && !step.then.has_required_writes() {
            step.then.heading.take_if(|heading| !has_placeholder(heading));
            step.after.take_if(|text| !has_placeholder(text));
        }
        let not_in_paths = [&words[..], &credentials].concat();
        step.tab = recorded.step.tab.as_ref().map(|address| without_words(address, &not_in_paths));
        loosen_addresses(&mut step.then, &recorded.step.then, &not_in_paths);
        let repeats_word = |text: &str| words.iter().any(|word| holds_word(text, word));
        step.after.take_if(|text| repeats_word(text));
        step.then.drop_words(repeats_word);
        keep_telling_lines(&mut step.then);
    }
    settle_dismissals(steps, recorded);
}

/// Gives `then` the addresses of `recorded`, without the parts that are made of these words.
pub(super) fn loosen_addresses(then: &mut ExpectedOutcome, recorded: &ExpectedOutcome, words: &[String]) {
    then.address = recorded.address.as_ref().map(|address| without_words(address, words));
    for write in &mut then.writes {
        let (method, pattern) = write.method_and_pattern();
        write.request = format!("{method} {}", without_words(pattern, words));
        write.redirects_to = write.redirects_to.as_ref().map(|address| without_words(address, words));
    }
}

/// A site makes its own word of a value, as `ash-elm` of "Ash & Elm".
fn without_words(address: &str, words: &[String]) -> String {
    let holds_value = |part: &str| {
        let part = column_key(&percent_encoding::percent_decode_str(part).decode_utf8_lossy());
        let mut keys = words.iter().map(|word| column_key(word));
        keys.any(|word| !word.is_empty() && (part == word || word.len() > 3 && part.contains(&word)))
    };
    let origin_parts = if address.starts_with('/') { 0 } else { 3 };
    let parts = address.split('/').enumerate();
    Vec::from_iter(parts.map(|(at, part)| if at >= origin_parts && holds_value(part) { "*" } else { part })).join("/")
}

/// True if a text still has a value that no placeholder has replaced, in any letter case. Numbers match anyway.
fn holds_word(text: &str, word: &str) -> bool {
    let mut json = json!({ "heading": template::without_placeholders(text) });
    template::generalise(&mut json, &Values::from([("word".into(), word.into())]));
    word.contains(char::is_alphabetic) && !template::placeholders(json).is_empty()
}

/// A line with a value or a number in it is likely to be data, and is kept only if no other says how the step went.
fn keep_telling_lines(then: &mut ExpectedOutcome) {
    let letters = |line: &str| template::without_placeholders(line).chars().filter(|it| it.is_alphabetic()).count();
    let is_constant = |line: &String| !has_placeholder(line) && !line.contains(char::is_numeric);
    then.says.retain(|line| letters(line) >= LEAST_LINE_LETTERS && Some(line) != then.heading.as_ref());
    if then.says.iter().any(is_constant) {
        then.says.retain(is_constant);
    } else {
        then.says = then.says.iter().max_by_key(|line| letters(line)).into_iter().cloned().collect();
    }
}

/// A step may be skipped only if its notice came by itself. A dialog that the flow opened or filled in is part of the work.
fn settle_dismissals(steps: &mut [Step], recorded: &[Recorded]) {
    for index in 1..steps.len() {
        let (before, [step, ..]) = steps.split_at_mut(index) else { continue };
        let previous = &mut before[index - 1];
        let has_prepared_it = recorded[index - 1].gives_input
            && !recorded[index - 1].reads
            && !previous.then.dismisses
            && previous.then.address.is_none()
            && !previous.then.has_required_writes()
            && (previous.is_press() || recorded[index - 1].is_in_notice);
        step.then.dismisses &= !has_prepared_it;
        if step.then.dismisses {
            step.after = None;
            // The heading that was seen before was the notice's own.
            previous.then.heading.take_if(|_| step.then.heading.is_some());
        }
    }
}
