//! `handoff`: the person's side of a hand-off, for the daemon and for standalone servers alike.

use anyhow::{Context, Result};
use browser_fleet::{Approval, HandOff};
use forge_primitives::HandOffEnding;
use serde_json::json;

use super::say;
use crate::{
    cli::{Answer, HandOffCommand},
    daemon::{link::ask, wire::Greeting},
    home::Home,
};

pub async fn run(home: &Home, command: &HandOffCommand) -> Result<()> {
    let mut waiting: Vec<(Home, HandOff)> = Vec::new();
    for home in home.with_standalones() {
        if let Some(mut status) = ask(&home, &Greeting::Status).await? {
            let hand_offs: Vec<HandOff> = serde_json::from_value(status["handOffs"].take())?;
            waiting.extend(hand_offs.into_iter().map(|hand_off| (home.clone(), hand_off)));
        }
    }
    match command {
        HandOffCommand::List { json: true } => {
            say(format_args!("{:#}", json!(waiting.iter().map(|(_, hand_off)| hand_off).collect::<Vec<_>>())))
        }
        HandOffCommand::List { .. } if waiting.is_empty() => say("No hand-off is waiting."),
        HandOffCommand::List { .. } => {
            for (_, HandOff { id, slot, reason, url, link, approval, .. }) in &waiting {
                say(format_args!("{id}  {slot} asks: {}\n        at {url}", json!(reason)));
                if let Some(Approval { method, address, fields }) = approval {
                    say(format_args!("        {method} {address}"));
                    fields.iter().for_each(|field| say(format_args!("          {field}")));
                }
                link.iter().for_each(|link| say(format_args!("        open {link}")));
            }
        }
        HandOffCommand::Answer { id, answer, text } => {
            let found = waiting.iter().find(|(_, hand_off)| hand_off.id == *id);
            let (home, _) = found
                .with_context(|| format!("no hand-off {id:?} is waiting; it may have been answered or abandoned"))?;
            let (ending, words) = match answer {
                Answer::Done => (HandOffEnding::Done, text.join(" ")),
                Answer::Always => (HandOffEnding::Always, text.join(" ")),
                Answer::NotNow => (HandOffEnding::NotNow, text.join(" ")),
                Answer::Feedback => (HandOffEnding::Feedback(text.join(" ")), String::new()),
            };
            let greeting = Greeting::AnswerHandOff { id: id.clone(), ending, words };
            ask(home, &greeting).await?.context("the daemon has ended")?;
            say("The agent has your answer.");
        }
    }
    Ok(())
}
