//! Summaries by a model, against loopback services and stand-in commands.

mod commands;
mod failures;
mod large_input;
mod large_replies;
mod replies;
mod secrets;
mod services;

use serde_json::Value;

use crate::support::Home;
use crate::support::diaries::{diary, lesson};
use crate::support::model::{Answer, Call, MockModel, Wire};

const FILE: &str = "memory.md";

/// A home with a diary of 100 entries and a model as its default engine.
struct Setup {
    home: Home,
    model: MockModel,
}

impl Setup {
    /// `keys` go into the engine's table. Unless they say otherwise, there is no fallback.
    fn new(wire: Wire, keys: &str, answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let (home, model) = (Home::new(), MockModel::start(wire, answer));
        let fallback = if keys.contains("fallback") { "" } else { "fallback = \"none\"\n" };
        home.configure(&format!("engine = \"mock\"\n{}{fallback}{keys}", model.table()));
        home.write(FILE, diary(100));
        Self { home, model }
    }

    fn saying(text: impl Into<String>) -> Self {
        let text = text.into();
        Self::new(Wire::OpenAi, "", move |_| Answer::Text(text.clone()))
    }

    /// A manual pass. One that does not condense must leave the file as it was.
    #[track_caller]
    fn condense(&self, outcome: &str, flags: &[&str]) -> Value {
        let before = self.home.read(FILE);
        let report = self.home.expect(outcome, &[&["condense", FILE], flags].concat());
        if outcome == "condensed" {
            // An earlier summary is laid out afresh, so only what the agent wrote is compared.
            let ours = before.find("## 🗜").zip(before.find("-->")).map_or("", |(start, end)| &before[start..end + 3]);
            self.home.assert_nothing_lost(&before.replacen(ours, "", 1), FILE);
        } else {
            assert_eq!(self.home.read(FILE), before);
        }
        report
    }

    fn calls(&self) -> usize {
        self.model.calls().len()
    }

    fn file(&self) -> String {
        self.home.read(FILE)
    }
}

/// A budget that puts a diary of 100 entries past the trigger, and one that it is over.
const NEARLY_FULL: [&str; 3] = ["--if-needed", "--budget", "20000"];
const OVER: [&str; 3] = ["--if-needed", "--budget", "8000"];

/// The first lessons, marked as a model's.
fn bullets(count: usize) -> String {
    (0..count).map(|number| format!("- Noted: {}\n", lesson(number))).collect()
}

/// The condensed section's bullets.
fn summary(file: &str) -> String {
    let lines = file.split_once("Condensed history").unwrap().1.split_inclusive('\n').skip(1);
    lines.take_while(|line| !line.contains("archive.md")).filter(|line| !line.trim().is_empty()).collect()
}
